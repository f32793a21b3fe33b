package openstack

import (
	"maps"
	"slices"
)

// store holds the resources. A stored document is never changed in place, so undoing a request only
// takes putting the old ones back.
type store struct {
	tables map[string]*table
	index  map[indexKey]map[string]bool
	undo   []replaced
	// events are in order of time.
	events []event
}

type table struct {
	rows map[string]doc
	ids  []string // sorted
}

type indexKey struct{ kind, field, value string }

type replaced struct {
	kind, id string
	old      doc
}

// indexedFields can be given to where, as can the keys that indexKeys derives.
var indexedFields = []string{
	"project_id", "network_id", "device_id", "port_id", "router_id", "security_group_id",
	"remote_group_id", "qos_policy_id", "_server", "_group", "_loadbalancer", "_pool",
	"_floatingip", "internal_port_id", "volume_id",
}

func newStore() store {
	return store{tables: map[string]*table{}, index: map[indexKey]map[string]bool{}}
}

func indexKeys(d doc) []indexKey {
	var keys []indexKey
	add := func(field, value string) {
		if value != "" {
			keys = append(keys, indexKey{d.kind(), field, value})
		}
	}
	for _, field := range indexedFields {
		add(field, d.text(field))
	}
	switch d.kind() {
	case "port":
		add("mac", d.text("network_id")+d.text("mac_address"))
		for _, ip := range d.children("fixed_ips") {
			add("subnet", ip.text("subnet_id"))
			add("address", ip.text("subnet_id")+ip.text("ip_address"))
		}
		if d.text("device_owner") == ownerMonitor {
			add("monitor", ownerMonitor)
		}
		for _, pair := range d.children("allowed_address_pairs") {
			add("pair", d.text("network_id")+pair.text("ip_address"))
		}
		for _, group := range d.texts("security_groups") {
			add("security_group_id", group)
		}
	case "trunk":
		for _, subport := range d.children("sub_ports") {
			add("subport", subport.text("port_id"))
		}
	case "security_group":
		add("named", d.project()+d.text("name"))
	case "member":
		add("endpoint", d.text("_pool")+endpoint(d))
	case "server":
		add("sized", d.project()+d.text("_flavor"))
	}
	return keys
}

func (s *store) table(kind string) *table {
	if s.tables[kind] == nil {
		s.tables[kind] = &table{rows: map[string]doc{}}
	}
	return s.tables[kind]
}

func (s *store) get(kind, id string) doc { return s.table(kind).rows[id] }

func (s *store) load(kind string, ids []string) []doc {
	return collect(ids, func(id string) doc { return s.get(kind, id) })
}

func (s *store) all(kind string) []doc { return s.load(kind, s.table(kind).ids) }

func (s *store) idsWhere(kind, field, value string) []string {
	return slices.Sorted(maps.Keys(s.index[indexKey{kind, field, value}]))
}

func (s *store) where(kind, field, value string) []doc {
	return s.load(kind, s.idsWhere(kind, field, value))
}

func (s *store) count(kind, field, value string) int {
	return len(s.index[indexKey{kind, field, value}])
}

func (s *store) add(kind string, d doc) doc {
	stored := d.clone()
	stored["_kind"] = kind
	s.put(kind, d.id(), stored)
	return stored
}

// set changes the stored resource, which may be newer than d, and returns the result.
func (s *store) set(d, changes doc) doc {
	changed := s.get(d.kind(), d.id()).with(changes)
	s.put(d.kind(), d.id(), changed)
	return changed
}

func (s *store) drop(docs ...doc) {
	for _, d := range docs {
		s.put(d.kind(), d.id(), nil)
	}
}

func (s *store) put(kind, id string, d doc) {
	s.undo = append(s.undo, replaced{kind, id, s.get(kind, id)})
	s.write(kind, id, d)
}

func (s *store) write(kind, id string, d doc) {
	t := s.table(kind)
	for _, key := range indexKeys(t.rows[id]) {
		delete(s.index[key], id)
		if len(s.index[key]) == 0 {
			delete(s.index, key)
		}
	}
	at, found := slices.BinarySearch(t.ids, id)
	if d == nil {
		if found {
			t.ids = slices.Delete(t.ids, at, at+1)
		}
		delete(t.rows, id)
		return
	}
	if !found {
		t.ids = slices.Insert(t.ids, at, id)
	}
	t.rows[id] = d
	for _, key := range indexKeys(d) {
		if s.index[key] == nil {
			s.index[key] = map[string]bool{}
		}
		s.index[key][id] = true
	}
}

func (s *store) commit() { s.undo = nil }

// try runs work as a transaction: if it raises a fault, its changes to resources are undone.
func (s *store) try(work func()) (failure *fault) {
	savepoint := len(s.undo)
	defer func() {
		raised := recover()
		if raised == nil {
			return
		}
		for _, change := range slices.Backward(s.undo[savepoint:]) {
			s.write(change.kind, change.id, change.old)
		}
		s.undo = s.undo[:savepoint]
		var expected bool
		if failure, expected = raised.(*fault); !expected {
			panic(raised)
		}
	}()
	work()
	return nil
}
