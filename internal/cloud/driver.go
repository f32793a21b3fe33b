package cloud

import "context"

// Driver translates between the vocabulary and one cloud project. It holds no
// safety rule: it says what exists, and makes one change at a time when told to.
// It never resends a create, never waits for the cloud, and is safe for concurrent use.
type Driver interface {
	Traits() Traits

	// Expand turns valid objects into desired resources, without calling the cloud. It refuses,
	// all at once, whatever this cloud cannot do.
	Expand(objects *Objects) (*Expansion, error)
	// Check refuses objects that need what this very deployment lacks, such as an extension.
	Check(ctx context.Context, objects *Objects, expansion *Expansion) error

	// List returns every resource of the project that has the type, or a type
	// ListedWith it, whoever owns it. Of servers it may leave out those of no stack
	// and, unless stack is empty, those of other stacks. A list that fails is never given as empty.
	List(ctx context.Context, t Type, stack string) ([]*Resource, error)
	// Get reads one resource, and fails with NotFound if there is none.
	Get(ctx context.Context, t Type, id string) (*Resource, error)
	// Find returns what the selector may match, other projects' shared resources included.
	Find(ctx context.Context, selector Selector) ([]*Resource, error)
	// Uses returns what the resource stands on, apart from a port's Holder. It leaves
	// out uses by what the cloud itself makes and removes, such as DHCP ports. The caller keeps the slice.
	Uses(r *Resource, index Index) []Use

	// Create makes the resource, with the mark in the very request. It may leave
	// InPlace fields, and the rest of an incomplete mark, for the engine to follow up.
	Create(ctx context.Context, creation Creation) (*Resource, error)
	// Update sets only the changed fields.
	//
	// Update, SetMark and SetClaim return the resource as it now is. Unless reads
	// lag, they may return nil instead, and the engine reads it.
	Update(ctx context.Context, live *Resource, changed []Field) (*Resource, error)
	// SetMark stores the mark and changes nothing else. Nil removes it. A mark
	// without a key is stored in its short form only.
	SetMark(ctx context.Context, live *Resource, mark *Mark) (*Resource, error)
	// SetClaim adds or withdraws a claim, in place of any with its stack and digest. It does not read back.
	SetClaim(ctx context.Context, live *Resource, claim Mark, held bool) (*Resource, error)
	// Delete deletes the resource, or starts to.
	Delete(ctx context.Context, live *Resource) error

	// Attach binds a port to a running server.
	Attach(ctx context.Context, server, port *Resource) error
	// Detach undoes a loose use, or unbinds a port from a server. For a port whose
	// server is proved gone, the server's State is Gone.
	Detach(ctx context.Context, user, used *Resource) error
	// CheckReplacement refuses a replacement whose creation is bound to fail, as for want of quota.
	CheckReplacement(ctx context.Context, live *Resource, spec Spec) error
}

// Creation is a request to make one resource.
type Creation struct {
	Type Type
	Mark Mark
	Spec Spec
	// Predecessors are the IDs, in order, of the Gone resources that had this mark.
	Predecessors []string
}

// Traits are the facts about a cloud that the engine's rules depend on.
type Traits struct {
	// Project is where the driver works.
	Project Project
	// Types lists every type that the driver makes, or that can stand on one.
	Types []TypeInfo
	// ReadsLag is set when a read may miss a write until the settle time has passed.
	ReadsLag bool
	// Leaser is nil for a cloud that takes no lease.
	Leaser Leaser
	// Batcher is nil for a cloud that has no Batched type.
	Batcher Batcher
	// Keeper is nil for a cloud where a server's ports are free only once it is gone.
	Keeper Keeper
	// Mover is nil for a cloud whose specs have no Moves.
	Mover Mover
}

// Keeper keeps a server while its successor boots. Each call goes one step further, and is safe to repeat.
type Keeper interface {
	// StandBy records the server's ports and volumes, which sets Standby, then stops it, and then detaches its volumes.
	StandBy(ctx context.Context, server *Resource, ports []string) error
	// Restore gives the volumes back, starts the server if it ran, and then removes the record.
	Restore(ctx context.Context, server *Resource) error
	// Start only starts it.
	Start(ctx context.Context, server *Resource) error
}

// Mover passes what was attached to a server by hand on to its successor. Both methods return the port as it now is.
type Mover interface {
	// NoteMoves keeps a spec's Moves from going with the server, and records them on a port that the successor will have.
	NoteMoves(ctx context.Context, server, port *Resource, spec Spec) (*Resource, error)
	// Move attaches to the server what the port records and is free, and then removes the record.
	Move(ctx context.Context, server, port *Resource) (*Resource, error)
}

// Project is an OpenStack project or an AWS account, in one region.
type Project struct {
	ID string `json:"id"`
	// Name is empty on AWS.
	Name   string `json:"name,omitempty"`
	Region string `json:"region,omitempty"`
}

func (p Project) String() string {
	text := "account " + p.ID
	if p.Name != "" {
		text = "project " + p.Name + " (" + p.ID + ")"
	}
	if p.Region != "" {
		text += ", region " + p.Region
	}
	return text
}

// Info returns the zero value for a type that Types lacks.
func (t Traits) Info(of Type) TypeInfo {
	for _, info := range t.Types {
		if info.Type == of {
			return info
		}
	}
	return TypeInfo{}
}

// Batcher makes the updates and deletes of Batched types, in place of the driver's Update and Delete.
type Batcher interface {
	// WriteBatch makes edits that share a Queue. It returns each resource as it now is, or nil if it is gone.
	// The same edits are safe to send again, together or apart.
	WriteBatch(ctx context.Context, edits []Edit) ([]*Resource, error)
	// CreateBulk is Create for resources that share a Spec.Bulk. It makes all of them or none.
	CreateBulk(ctx context.Context, creations []Creation) ([]*Resource, error)
}

// Edit is an update or, without Changed, a delete.
type Edit struct {
	Live    *Resource
	Changed []Field
}

// TypeInfo describes one type.
type TypeInfo struct {
	Type Type
	// ListedWith names the type whose list holds this one too.
	ListedWith Type
	// SlowDelete is set when a resource is still there after Delete returns.
	SlowDelete bool
	// Cascades lists the types that a delete would silently take along. They are read afresh before it.
	Cascades []Type
	// OneAtATime is set for the types of which one object may have only one write in flight.
	OneAtATime bool
	// Batched is set when all the updates and deletes that wait in one Queue go out together.
	Batched bool
	// FixedMark is set when the mark cannot be rewritten, so that it holds no manager or flag.
	FixedMark bool
	// Supports is set when it works for whatever is on the resources that it uses, as a router's interface does for its subnet.
	Supports bool
	// LockLookup is set where no list shows Lock. It names the type that, selected by the same ID, does.
	LockLookup Type
	// Incidental is set for a part that is worth keeping only along with its
	// object, so that retain does not keep one that was dropped from the spec.
	// It is adopted along with its object, by its Identity.
	Incidental bool
}

// Lease is a stack's writer's lease.
type Lease struct {
	ID string
	// Holder is the text that CreateLease was given.
	Holder string
	// Revision moves with every renewal.
	Revision int
}

// Leaser stores leases. The protocol is the engine's.
type Leaser interface {
	Leases(ctx context.Context, stack string) ([]Lease, error)
	CreateLease(ctx context.Context, stack, holder string) (Lease, error)
	// RenewLease moves the revision, and fails with NotFound if the lease is gone.
	RenewLease(ctx context.Context, lease Lease) error
	// DeleteLease deletes the lease. With ifUnchanged it fails with Stale if the revision has moved.
	DeleteLease(ctx context.Context, lease Lease, ifUnchanged bool) error
}
