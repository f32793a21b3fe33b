package behaviour

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

const (
	memberOptions = "address weight backup admin_state_up"
	// Both lists have the same members. Neither gives the last one an option.
	membersWithOptions = "members: [{address: 10.0.0.7, weight: 5}, {address: 10.0.0.8, backup: true, disabled: true}, {address: 10.0.0.9}]"
	bareMembers        = "members: [{address: 10.0.0.7}, {address: 10.0.0.8}, {address: 10.0.0.9}]"
	optionsKept        = "10.0.0.7 5 false true; 10.0.0.8 1 true false; 10.0.0.9 5 false true"
	optionsReset       = "10.0.0.7 1 false true; 10.0.0.8 1 false true; 10.0.0.9 5 false true"
)

var onAmphora = sandbox.Options{Release: sandbox.Zed}

func (p *project) weighByHand(address string, weight int) {
	for _, member := range p.made("member") {
		if field(member, "address") == address {
			p.user.Do(http.MethodPut, "lbaas/pools/"+p.shown("pool", "id")+"/members/"+member.ID, `{"member": {"weight": %d}}`, weight)
			time.Sleep(time.Minute)
		}
	}
}

// disownBalancer returns an edit that makes a manifest adopt it.
func (p *project) disownBalancer() func(manifest string) string {
	p.Must(rig.Job{Stack: "s", Request: engine.Request{Disown: true, Targets: []cloud.Key{"loadbalancer/lb"}}})
	return strings.NewReplacer("listeners:", "adopt: {id: "+p.shown("loadbalancer", "id")+"}, listeners:").Replace
}

// unownedBalancer has members whose options are optionsKept.
func (p *project) unownedBalancer() (adopting func(members string) rig.Job) {
	p.Apply(listening(membersWithOptions))
	p.weighByHand("10.0.0.9", 5)
	adopt := p.disownBalancer()
	return func(members string) rig.Job { return strict(adopt(listening(members))) }
}

func TestAnAdoptedMemberLosesTheOptionsThatItsManifestDrops(t *testing.T) {
	onSandbox(t, onAmphora, func(p *project) {
		adopting := p.unownedBalancer()
		// An adoption that is refused must record nothing.
		refused := adopting(strings.Replace(membersWithOptions, "10.0.0.9}", "10.0.0.9, weight: 2}", 1))
		refused.AllOrNothing = false
		p.fails(refused, "cannot adopt")
		rig.Equal(p.t, "the writes beyond marks", rig.BeyondMarks(p.Must(adopting(membersWithOptions)).Line.Writes()), "[]")
		p.MustBeQuiet(adopting(membersWithOptions))
		p.Must(adopting(strings.Replace(membersWithOptions, "backup: true, ", "", 1)))
		rig.Equal(p.t, "the members after one drop", p.shown("member", memberOptions), strings.Replace(optionsKept, "1 true false", "1 false false", 1))
		p.Must(adopting(bareMembers))
		rig.Equal(p.t, "the members", p.shown("member", memberOptions), optionsReset)

		// What has been reset is no longer Berth's.
		p.weighByHand("10.0.0.7", 3)
		p.MustBeQuiet(adopting(bareMembers))
		p.disownBalancer()
		rig.Equal(p.t, "the tags", p.shown("pool", "tags")+p.shown("member", "tags"), "[][]; []; []")
	})
}

func TestAMemberLosesADroppedOptionThatWasFirstSetByHand(t *testing.T) {
	t.Run("adopted", func(t *testing.T) {
		onSandbox(t, onAmphora, func(p *project) {
			adopting := p.unownedBalancer()
			for _, step := range [][2]string{{bareMembers, optionsKept}, {membersWithOptions, optionsKept}, {bareMembers, optionsReset}} {
				p.Must(adopting(step[0]))
				rig.Equal(p.t, "the members", p.shown("member", memberOptions), step[1])
				p.MustBeQuiet(adopting(step[0]))
			}
		})
	})
	t.Run("made", func(t *testing.T) {
		onSandbox(t, onAmphora, func(p *project) {
			p.Apply(listening("members: [{address: 10.0.0.7}]"))
			p.weighByHand("10.0.0.7", 0)
			p.Apply(listening("members: [{address: 10.0.0.7, weight: 0}]"))
			p.Apply(listening("members: [{address: 10.0.0.7}]"))
			rig.Equal(p.t, "the weight", p.shown("member", "weight"), "1")
		})
	})
}

// The Service controller adopts in this way.
func TestAnAdoptionWithoutRecordsLeavesTheMembersAsTheyAre(t *testing.T) {
	onSandbox(t, onAmphora, func(p *project) {
		adopting := p.unownedBalancer()
		for _, members := range []string{membersWithOptions, membersWithOptions, bareMembers} {
			job := adopting(members)
			job.Amend = cloud.AdoptAsFound
			rig.Equal(p.t, "the writes beyond marks", rig.BeyondMarks(p.Must(job).Line.Writes()), "[]")
		}
		rig.Equal(p.t, "the members", p.shown("member", memberOptions), optionsKept)
	})
}

func TestAKilledAdoptionStillRecordsTheMembersOptions(t *testing.T) {
	for last, killed := 1, true; killed; last++ {
		onSandbox(t, onAmphora, func(p *project) {
			adopting, writes := p.unownedBalancer(), 0
			killed = false
			for _, members := range []string{membersWithOptions, bareMembers} {
				job := adopting(members)
				job.Inject = func(call wire.Call) wire.Fault {
					if call.Method == http.MethodPut && strings.Contains(call.Path, "/lbaas/") {
						if writes++; writes == last {
							killed = true
							return wire.KilledAfter
						}
					}
					return wire.NoFault
				}
				p.Run(job)
				p.Must(adopting(members))
			}
			rig.Equal(p.t, fmt.Sprint("the members after a kill at write ", last), p.shown("member", memberOptions), optionsReset)
		})
	}
}

func TestABalancerIsAdoptedWhileItsWeightedServersRoll(t *testing.T) {
	onSandbox(t, onAmphora, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, "ServerSet web: replicas: 2, template: {"+rig.Tiny+onePort+"}",
			"LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: l, port: 80, members: [{serverSet: {ref: web}, weight: 5}]}]")
		p.Apply(manifest)
		manifest = p.disownBalancer()(manifest)
		p.Must(rolling(nextImage(manifest)))
		rig.Equal(p.t, "the weights", p.shown("member", "weight"), "5; 5")

		p.disownBalancer()
		p.Apply(nextImage(manifest))
		p.Apply(strings.Replace(nextImage(manifest), ", weight: 5", "", 1))
		rig.Equal(p.t, "the dropped weights", p.shown("member", "weight"), "1; 1")
	})
}
