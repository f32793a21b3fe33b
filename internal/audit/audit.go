package audit

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
	"github.com/berth/berth/internal/pace"
)

const (
	// DefaultMinAge is longer than any tool takes between making a resource and using it.
	DefaultMinAge = time.Hour
	// DefaultAddressPrice is AWS's list price in USD: 0.005 an hour, for 730 hours.
	DefaultAddressPrice = 3.65

	parallelReads = 8
	// settleTime is how long a cloud whose reads lag may deny a server that exists.
	settleTime = 10 * time.Second
)

// Options are an audit's settings.
type Options struct {
	// MinAge hides what was made or changed more recently.
	MinAge time.Duration
	// AddressPrice is what one billed address costs in a month.
	AddressPrice float64
	// KeepTags are the tags of what is idle on purpose.
	KeepTags []string
	Clusters []Cluster
}

// Run audits a project. It writes nothing.
func Run(ctx context.Context, d Driver, options Options) (*Report, error) {
	p, err := observe(ctx, d, options)
	if err != nil {
		return nil, err
	}
	return p.report(), nil
}

// project is all that has been read, indexed for the rules.
type project struct {
	Options
	*inventory.Survey
	began time.Time

	byID  map[string]*inventory.Item
	users map[string][]*inventory.Item
	// taken, paired and routed tell which addresses a port has, a port may answer at, and a route leads to.
	taken          map[place]bool
	paired, routed map[place]*inventory.Item
	// twins holds what has each mark, and objects the objects that marks name.
	twins   map[markID][]*inventory.Item
	objects map[markID]bool
	// ownPool holds, by server, a public address of it that is from the owner's pool.
	ownPool     map[string]*inventory.Item
	serverNames map[string]bool
	// inhabited holds the networks that something is on or routed to, routers each network's routers, and served each router's networks.
	inhabited       map[string]bool
	routers, served map[string][]string
	// gone holds the servers that are proved gone.
	gone   map[string]bool
	owners []*clusterOwners
	gaps   []string
}

type place struct {
	network string
	address netip.Addr
}

type markID struct{ stack, digest string }

// observe reads owners after the cloud, so that the owner of anything in the survey is older than their lists.
func observe(ctx context.Context, d Driver, options Options) (*project, error) {
	p := &project{
		Options: options, began: time.Now(),
		byID: map[string]*inventory.Item{}, users: map[string][]*inventory.Item{}, taken: map[place]bool{}, paired: map[place]*inventory.Item{}, routed: map[place]*inventory.Item{},
		twins: map[markID][]*inventory.Item{}, objects: map[markID]bool{}, ownPool: map[string]*inventory.Item{}, serverNames: map[string]bool{}, gone: map[string]bool{},
		inhabited: map[string]bool{}, routers: map[string][]string{}, served: map[string][]string{},
	}
	var err error
	if p.Survey, err = pace.Read(ctx, func() (*inventory.Survey, error) { return d.Survey(ctx) }); err != nil {
		return nil, fmt.Errorf("the project could not be read in full, so nothing is judged: %w", err)
	}
	slices.SortFunc(p.Items, func(a, b *inventory.Item) int { return cloud.CompareIDs(a.Resource, b.Resource) })
	// A list that moves between two pages can repeat an item, which would pass for a twin.
	p.Items = slices.CompactFunc(p.Items, func(a, b *inventory.Item) bool { return a.ID == b.ID })
	for _, item := range p.Items {
		p.index(item)
	}
	for _, item := range p.Items {
		if port := p.byID[item.Port]; item.Type == cloud.TypePublicIP && !item.Billed && port != nil && port.Server != "" {
			p.ownPool[port.Server] = item
		}
	}
	p.askForServers(ctx, d)
	p.readOwners(ctx)
	return p, ctx.Err()
}

func (p *project) index(item *inventory.Item) {
	if item.State == cloud.Gone {
		p.gone[item.ID] = true
		return
	}
	p.byID[item.ID] = item
	for _, id := range item.Uses {
		if id != "" && id != item.ID {
			p.users[id] = append(p.users[id], item)
		}
	}
	for _, move := range item.Moves {
		if id, ok := strings.CutPrefix(move, string(cloud.TypeVolume)+" "); ok {
			p.users[id] = append(p.users[id], item)
		}
	}
	p.indexNetworkUse(item)
	for _, address := range item.Addresses {
		p.taken[place{item.Network, address.IP}] = true
	}
	for _, pair := range item.Pairs {
		// A port may list its own address, which makes it nobody's VIP.
		if pair.IsSingleIP() && !slices.ContainsFunc(item.Addresses, func(a cloud.Address) bool { return a.IP == pair.Addr() }) {
			p.paired[place{item.Network, pair.Addr()}] = item
		}
	}
	if item.NextHop.IsValid() {
		p.routed[place{item.Network, item.NextHop}] = item
	}
	if item.Type == cloud.TypeServer {
		p.serverNames[item.Name] = true
	}
	if mark := item.Mark; mark != nil && mark.Digest != "" && !item.Foreign && item.Standby == nil {
		id := markID{mark.Stack, mark.Digest}
		p.twins[id] = append(p.twins[id], item)
		p.objects[markID{mark.Stack, mark.Key.ObjectDigest()}] = true
	}
}

// askForServers asks by ID for each server that something names and the list lacks.
// Lists omit some, such as those of a cell that is down and those that can still be restored.
func (p *project) askForServers(ctx context.Context, d Driver) {
	missing := map[string]bool{}
	for _, item := range p.Items {
		for _, id := range []string{item.Server, originOf(item).server} {
			if id != "" && p.byID[id] == nil && !p.gone[id] && !item.Foreign && !item.Managed {
				missing[id] = true
			}
		}
	}
	if len(missing) > 0 && d.Traits().ReadsLag {
		_ = pace.Sleep(ctx, settleTime)
	}
	ids := slices.Sorted(maps.Keys(missing))
	gone := make([]bool, len(ids))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, id := range ids {
		group.Go(func() error {
			server, err := pace.Read(groupCtx, func() (*cloud.Resource, error) { return d.Get(groupCtx, cloud.TypeServer, id) })
			if err != nil && cloud.ClassOf(err) != cloud.NotFound {
				return fmt.Errorf("server %s could not be read: %w", id, err)
			}
			gone[i] = err != nil || server.State == cloud.Gone
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		p.gaps = append(p.gaps, err.Error())
		return
	}
	for i, id := range ids {
		p.gone[id] = gone[i]
	}
}

// usersOf returns what stands on an item and has the type.
func (p *project) usersOf(item *inventory.Item, t cloud.Type) []*inventory.Item {
	return cloud.Where(p.users[item.ID], func(user *inventory.Item) bool { return user.Type == t })
}
