package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Limit bounds what a stack expands to, where a few lines can stand for thousands of servers or pool members.
// A field that is zero stands for MaxResources or MaxExpandedBytes.
type Limit struct{ Resources, Bytes int }

// Oversized yields an error for each object that does not fit beside those before it. It expands
// nothing, so call it before adding the objects to their stack, which makes every server of a set.
func (l Limit) Oversized(objects []v1alpha1.Object, secrets map[string]map[string][]byte) iter.Seq[*cloud.SpecError] {
	return func(yield func(*cloud.SpecError) bool) {
		total := tally{limit: l, secrets: secrets, replicas: map[string]int{}}
		// A balancer has a member for each server of a set, so it is counted after the sets.
		for _, balancers := range []bool{false, true} {
			for _, object := range objects {
				if _, isBalancer := object.(*v1alpha1.LoadBalancer); isBalancer != balancers {
					continue
				}
				next := total
				if err := next.addObject(object); err == nil {
					total = next
				} else if err.Object = cloud.KeyOf(object); !yield(err) {
					return
				}
			}
		}
	}
}

// tally is the size of the objects that fit. It is 64 bits wide, as a count is multiplied before it is checked.
type tally struct {
	limit   Limit
	secrets map[string]map[string][]byte
	// replicas are by the set's name.
	replicas                  map[string]int
	servers, resources, bytes int64
}

func (t *tally) addObject(object v1alpha1.Object) *cloud.SpecError {
	switch object := object.(type) {
	case *v1alpha1.Server:
		return t.addServers(1, object.Spec.ServerTemplate, "")
	case *v1alpha1.ServerSet:
		return t.addSet(object)
	case *v1alpha1.PortPool:
		return t.addPool(object.Spec.PoolMembers, jsonSize(object.Spec.SecurityGroups, object.Spec.Network, object.Spec.Subnet))
	case *v1alpha1.PublicIPPool:
		return t.addPool(object.Spec.PoolMembers, jsonSize(object.Spec.Network, object.Spec.AWS))
	case *v1alpha1.Port:
		return t.add(1, portResources(object.Spec.PublicIP, object.Spec.Trunk), 0, "")
	case *v1alpha1.Network:
		return t.add(1, 1+len(object.Spec.Subnets), 0, "")
	case *v1alpha1.LoadBalancer:
		return t.addBalancer(object.Spec)
	}
	return t.add(1, 1, 0, "")
}

// add counts like things, each with that many resources and bytes. The field is the one to blame.
func (t *tally) add(count, resources int, bytes int64, field string) *cloud.SpecError {
	t.resources += int64(count) * int64(resources)
	t.bytes += int64(count) * bytes
	if most := cmp.Or(t.limit.Resources, MaxResources); t.resources > int64(most) {
		return tooLarge(field, "the stack has more than %d resources, counting each server, port, address and member. Lower replicas or size, or split the stack", most)
	}
	if most := cmp.Or(t.limit.Bytes, MaxExpandedBytes); t.bytes > int64(most) {
		return tooLarge(field, "the settings and user data of all servers and pool members come to more than %d MiB. Shorten them, or split the stack", most>>20)
	}
	return nil
}

func tooLarge(field, format string, args ...any) *cloud.SpecError {
	return &cloud.SpecError{Field: field, Message: fmt.Sprintf(format, args...)}
}

func (t *tally) addSet(set *v1alpha1.ServerSet) *cloud.SpecError {
	most := len(set.Spec.Template.Ports)
	for _, instance := range set.Spec.Instances {
		most = max(most, len(instance.Ports))
	}
	if most > MaxPorts {
		return tooLarge("", "%s", tooManyPorts)
	}
	for _, instance := range set.Spec.Instances {
		if max(len(instance.DataVolumes), len(set.Spec.Template.DataVolumes)) > MaxPorts {
			return tooLarge("", "there are more than %d dataVolumes, which no server takes. Use fewer and larger ones", MaxPorts)
		}
	}
	replicas := max(cloud.Replicas(set), 0)
	overridden := overriddenIndexes(set, replicas)
	if err := t.addServers(replicas-len(overridden), set.Spec.Template, "replicas"); err != nil {
		return err
	}
	for _, i := range overridden {
		if err := t.addServers(1, cloud.SetServer(set, i).ServerTemplate, "replicas"); err != nil {
			return err
		}
	}
	t.replicas[set.Name] = replicas
	return nil
}

func (t *tally) addServers(count int, spec v1alpha1.ServerTemplate, field string) *cloud.SpecError {
	if t.servers += int64(count); t.servers > MaxServers {
		return tooLarge(field, "the stack has more than %d servers. Lower replicas, or split the stack", MaxServers)
	}
	data := cloud.OrZero(spec.UserData)
	filled := filledSize(data, t.secrets)
	if filled > MaxUserData {
		return tooLarge("userData", "with its vars filled in it has more than %d MiB, which no cloud takes. Shorten it, or have it fetch the rest", MaxUserData>>20)
	}
	resources := 1 + len(spec.DataVolumes)
	for _, port := range spec.Ports {
		resources += portResources(port.PublicIP, port.Trunk)
	}
	spec.UserData = &v1alpha1.UserData{Vars: data.Vars}
	return t.add(count, resources, filled+jsonSize(spec), field)
}

func portResources(publicIP *v1alpha1.PublicIPRequest, trunk *v1alpha1.Trunk) int {
	count := 1
	if publicIP != nil {
		count++
	}
	if trunk != nil {
		count += 1 + len(trunk.Subports)
	}
	return count
}

func (t *tally) addPool(members v1alpha1.PoolMembers, bytesEach int64) *cloud.SpecError {
	if size := cloud.OrZero(members.Size); size > 0 && size <= MaxPoolSize {
		return t.add(int(size), 1, bytesEach, "size")
	}
	// Validate refuses any other size, and names the range.
	return t.add(len(members.Addresses), 1, bytesEach, "addresses")
}

func (t *tally) addBalancer(spec v1alpha1.LoadBalancerSpec) *cloud.SpecError {
	for _, listener := range spec.Listeners {
		for _, member := range listener.Members {
			if err := t.add(max(t.replicas[refOf(member.ServerSet)], 1), 1, 0, "listeners"); err != nil {
				return err
			}
		}
	}
	return t.add(1, 1+len(spec.Listeners), 0, "")
}

func jsonSize(settings ...any) int64 {
	// The API's types always encode.
	data, _ := json.Marshal(settings)
	return int64(len(data))
}
