package terraform

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// creation is one Create under way.
type creation struct {
	*objectResource
	key    cloud.Key
	config values
	// request is for the whole configuration.
	request engine.Request
	// first is the first plan that had something to write, and last the latest.
	first, last *engine.Plan
	admitted    bool
	// empty is set when a port was made without its address.
	empty bool
}

// Create makes the object, or finishes what a run that died or failed has made of it.
func (r *objectResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	c := &creation{objectResource: r, config: valuesOf(req.Config.Raw)}
	c.key = r.key(c.config)
	if former := c.config.text(attrRenamedFrom); former != "" && r.ledger.wasRemoved(c.key.Kind().Key(former)) {
		// It is being replaced by request, and takes what its former self has retained.
		c.config[mayRename] = true
	}
	ctx, cancel := within(ctx, c.config, "create")
	defer cancel()
	r.journal.watch(ctx)

	unlock := r.ledger.lock(c.key)
	defer func() { unlock() }()
	err := c.make(ctx)
	if _, held := errors.AsType[*heldError](err); held {
		unlock()
		again := r.awaitRemoval(ctx, c.key)
		if unlock = r.ledger.lock(c.key); again {
			c.first = nil
			err = c.make(ctx)
		}
	}
	if err == nil {
		// A failure here saves nothing, so the next apply recovers the object instead of replacing it.
		if err := c.completeEarlier(ctx); err != nil {
			r.report(&resp.Diagnostics, "Cannot create "+string(c.key), err)
			return
		}
	}
	r.report(&resp.Diagnostics, "Cannot create "+string(c.key), err)
	if err != nil && !c.isWorthTainting(err) {
		return
	}
	r.journal.settle(c.key)
	r.ledger.noteCreated(c.key, c.request.Objects.Servers())
	state := r.complete(valuesOf(req.Plan.Raw), c.last, &resp.Diagnostics)
	if c.empty {
		// An expression fails on null, where an empty list would pass for the answer.
		delete(state, "all_fixed_ips")
		delete(state, "addresses")
		resp.Diagnostics.AddWarning("A port's address is not in the state yet", string(c.key)+" gave up its slot so that its subnet could start, and gets its "+
			"address as soon as that exists. all_fixed_ips is null until the next refresh. To use the address in this apply, name the subnet in fixed_ips.")
	}
	resp.State.Raw = state.typed(req.Plan.Raw.Type())
	r.remember(ctx, memo{Chosen: r.chosen(c.config)}, resp.Private, &resp.Diagnostics)
}

// isWorthTainting reports whether a failed create is saved, to be replaced by the next apply. That must not befall what it only found.
// A run that was cut short may have made what its last plan does not show, which a refresh will tell.
func (c *creation) isWorthTainting(err error) bool {
	if c.last == nil || !c.admitted {
		return false
	}
	if obstaclesOf(err) != nil && !exists(c.last, c.key) {
		c.journal.settle(c.key)
		return false
	}
	return c.first != nil && isNew(c.first, c.key)
}

func (c *creation) make(ctx context.Context) (err error) {
	if c.request, err = c.requestFor(c.config); err != nil {
		return err
	}
	if c.main == cloud.TypeSubnet {
		defer c.subnets.begin(c.config.text(attrNetworkID))()
		return c.attempt(ctx, c.request, false)
	}
	amend(&c.request, c.subnets.growing())
	bare, networks := c.withoutAddress(c.config), textsUnder(c.config, attrNetworkID)
	for {
		began := time.Now()
		c.empty = false
		if err = c.attempt(ctx, c.request, bare != nil); errors.Is(err, errJammed) && bare != nil && !exists(c.last, c.key) {
			err = c.makeEmpty(ctx, bare)
		}
		if err != nil || c.subnets.noteMade(c.key, c.request, networks, began) {
			return err
		}
		c.subnets.noteEmpty(c.key, "")
	}
}

func (c *creation) makeEmpty(ctx context.Context, bare values) error {
	request, err := c.requestFor(bare)
	if err == nil {
		err = c.attempt(ctx, request, false)
	}
	if c.empty = err == nil; c.empty {
		_, main := stepsOf(c.last, c.key)
		c.subnets.noteEmpty(c.key, main.ID)
	}
	return err
}

func (c *creation) attempt(ctx context.Context, request engine.Request, mayYield bool) error {
	request.Confirm = func(shown *engine.Plan) (bool, error) {
		c.first = cmp.Or(c.first, shown)
		// The engine would go on with the parts of a server that it may not replace, and so change the one that has to stay.
		return !slices.ContainsFunc(c.first.Steps, isServerInTheWay), nil
	}
	request.BeforeWriting = func(plan *engine.Plan) (err error) {
		if !c.admitted {
			err = c.admit(ctx, c.key, plan)
		}
		c.admitted = err == nil
		return err
	}
	plan, err := c.apply(ctx, request, mayYield)
	c.last = cmp.Or(plan, c.last)
	if plan != nil && !c.admitted && exists(plan, c.key) && (obstaclesOf(err) != nil || err == nil || errors.Is(err, engine.ErrDeclined)) {
		// It found the object and wrote nothing.
		if held := request.BeforeWriting(plan); held != nil {
			return held
		}
	}
	if errors.Is(err, engine.ErrDeclined) {
		err = &engine.IncompleteError{Obstacles: plan.Obstacles()}
	}
	if obstaclesOf(err) != nil && needsAnother(plan, c.key) && needsAnother(cmp.Or(c.first, plan), c.key) {
		err = errors.Join(err, c.nameTaken())
	}
	return err
}

// completeEarlier gives addresses to what this apply made too soon. Any other create that has succeeded on the network shows that it has a subnet.
func (c *creation) completeEarlier(ctx context.Context) (err error) {
	if isSubnet := c.main == cloud.TypeSubnet; isSubnet || !c.empty && c.main != cloud.TypeSecurityGroup {
		own := c.slots.take(false)
		defer own.leave(false)
		for _, network := range textsUnder(c.config, attrNetworkID) {
			err = errors.Join(err, c.giveAddresses(ctx, c.subnets.earlier(network, isSubnet)))
		}
	}
	return err
}

func (k *kind) nameTaken() error {
	wayOut := "apply the settings that the resource has first"
	if k.isSet() {
		wayOut = "import the set by its name"
	}
	return errors.New("the stack has a resource of this name already, which stays as it is. A name stands for one resource, " +
		"so create_before_destroy needs a new name with each replacement. If the state was lost, " + wayOut)
}
