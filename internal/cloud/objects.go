package cloud

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/berth/berth/api/v1alpha1"
)

// Objects are the objects of one stack. Nothing changes an object once it is added.
type Objects struct {
	Stack *v1alpha1.Stack
	// Secrets holds each Secret's values by key.
	Secrets map[string]map[string][]byte

	byKey   map[Key]v1alpha1.Object
	servers map[Key]*Server
	// ordered holds the servers once they have been sorted.
	ordered atomic.Pointer[[]*Server]
}

// NewObjects returns a stack with no objects yet.
func NewObjects(stack *v1alpha1.Stack) *Objects {
	return &Objects{
		Stack: stack, Secrets: map[string]map[string][]byte{},
		byKey: map[Key]v1alpha1.Object{}, servers: map[Key]*Server{},
	}
}

// KindName returns an object's kind as manifests spell it.
func KindName(object v1alpha1.Object) string { return reflect.TypeOf(object).Elem().Name() }

// KeyOf returns an object's key.
func KeyOf(object v1alpha1.Object) Key { return KindOf(object).Key(object.GetName()) }

// Add adds an object other than a Stack, and fails if its name, or that of one of its servers, is taken.
func (o *Objects) Add(object v1alpha1.Object) error {
	key := KeyOf(object)
	if o.byKey[key] != nil {
		return fmt.Errorf("%s is declared twice", key)
	}
	servers := serversOf(object)
	for _, server := range servers {
		if o.servers[server.Key] != nil {
			return fmt.Errorf("%s is declared twice: as a Server and by a ServerSet", server.Key)
		}
	}
	o.byKey[key] = object
	o.ordered.Store(nil)
	for _, server := range servers {
		o.servers[server.Key] = server
	}
	return nil
}

// Get returns the object with that key, or nil.
func (o *Objects) Get(key Key) v1alpha1.Object { return o.byKey[key] }

// Has reports whether the key is that of an object or of a set's server.
func (o *Objects) Has(key Key) bool { return o.byKey[key] != nil || o.servers[key] != nil }

// HasServers reports whether the key is that of a server or of a set.
func (o *Objects) HasServers(key Key) bool {
	return o.servers[key] != nil || key.Kind() == KindServerSet && o.byKey[key] != nil
}

// Len counts the objects, the Stack apart.
func (o *Objects) Len() int { return len(o.byKey) }

// Keys returns the objects' keys in order.
func (o *Objects) Keys() []Key { return slices.SortedFunc(maps.Keys(o.byKey), CompareKeys) }

// Server returns the Server, or set's server, with that name, or nil.
func (o *Objects) Server(name string) *Server { return o.servers[KindServer.Key(name)] }

// Servers returns every Server and every set's servers, in order.
func (o *Objects) Servers() []*Server {
	if o.ordered.Load() == nil {
		o.ordered.Store(new(slices.SortedFunc(maps.Values(o.servers), func(a, b *Server) int { return CompareKeys(a.Key, b.Key) })))
	}
	return slices.Clone(*o.ordered.Load())
}

// SetServers returns the servers of the ServerSet with that name, in index order.
func (o *Objects) SetServers(name string) []*Server {
	var servers []*Server
	for {
		server := o.Server(name + "-" + strconv.Itoa(len(servers)))
		if server == nil || server.Set == nil {
			return servers
		}
		servers = append(servers, server)
	}
}

// SetMember returns the server that a set has under a key, or would have with more replicas. It is nil for any other key.
func (o *Objects) SetMember(key Key) *Server {
	name, index, isMember := key.SetMember()
	if set := Lookup[*v1alpha1.ServerSet](o, KindServerSet, name.Name()); isMember && set != nil {
		return SetServer(set, index)
	}
	return nil
}

// Lookup returns the object of type T with that name, or nil.
func Lookup[T v1alpha1.Object](o *Objects, kind Kind, name string) T {
	object, _ := o.byKey[kind.Key(name)].(T)
	return object
}

// All yields the objects of type T in order, each with its key.
func All[T v1alpha1.Object](o *Objects) iter.Seq2[Key, T] {
	var keys []Key
	for key, object := range o.byKey {
		if _, ok := object.(T); ok {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, CompareKeys)
	return func(yield func(Key, T) bool) {
		for _, key := range keys {
			if !yield(key, o.byKey[key].(T)) {
				return
			}
		}
	}
}

// CloudName returns the default name in the cloud of the resource with that key:
// STACK-NAME, and for a part the names along its key, as in shop-web-0-front.
func (o *Objects) CloudName(key Key) string {
	name := o.Stack.Name
	for i, segment := range strings.Split(string(key), "/") {
		if i%2 == 1 {
			name += "-" + segment
		}
	}
	return name
}
