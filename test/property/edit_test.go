package property

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
)

// The values that an edit may write. The stored inputs count into these lists, so add only at the end.
var (
	names     = strings.Fields("a main lan lan/main edge web web-0 vpc vpc/public vpc/private lan.main lan/a 0 1 k=v Name=x é /a no " + strings.Repeat("n", 24))
	addresses = strings.Fields("10.0.0.5 10.0.0.6 10.0.0.1 10.0.10.5 fd00::5 ::1 0.0.0.0 203.0.113.5 10.0.0.0/24 None")
	ranges    = strings.Fields("10.0.0.0/24 10.0.1.0/24 10.0.0.0/16 10.9.0.0/16 fd00::/64 0.0.0.0/0 ::/0 10.0.0.5/32")
	textsFor  = map[string][]string{
		"Address": addresses, "Addresses": addresses, "Start": addresses, "End": addresses, "Gateway": addresses, "DNSServers": addresses,
		"CIDR": ranges, "CIDRs": ranges, "AllowedCIDRs": ranges, "Destination": ranges,
		"Protocol": strings.Fields("TCP UDP HTTP HTTPS SCTP ICMP ICMPv6 0 112"), "PortRange": {"80", "1-65535"}, "MAC": {"fa:16:3e:00:00:01"},
		"Family": {"IPv4", "IPv6"}, "Algorithm": {"RoundRobin", "SourceIP", "SourceIPPort"}, "SessionPersistence": {"None", "ClientIP"},
		"ReplacePolicy": {"Never", "Allow"}, "ProxyProtocol": {"None", "V1", "V2"}, "IPv6Mode": {"SLAAC", "DHCPv6Stateful", "DHCPv6Stateless"},
		"Fallback": {"None", "Amazon"}, "Policy": {"Affinity", "SoftAffinity", "SoftAntiAffinity"}, "Provider": {"ovn", "amphora"},
		"Value": {"text", "${berth.a}", "a\n b\n"}, "Stack": {""},
	}
	numbers = []int64{1, 2, 0, 3, 80, -1}
)

// editor draws each choice from the fuzzer's bytes, and zero once they are used up.
type editor struct{ choices []byte }

func (e *editor) choose(n int) int {
	if len(e.choices) == 0 {
		return 0
	}
	choice := int(e.choices[0]) % n
	e.choices = e.choices[1:]
	return choice
}

func pick[T any](e *editor, from []T) T { return from[e.choose(len(from))] }

// edited returns a changed copy of a stack, or nil if two of its objects come to have one name.
func edited(stack []v1alpha1.Object, choices []byte) *cloud.Objects {
	stack = slices.Clone(stack)
	for i, object := range stack {
		stack[i] = object.DeepCopyObject().(v1alpha1.Object)
	}
	for e := (&editor{choices[:min(len(choices), 200)]}); len(e.choices) > 0; {
		object := pick(e, stack)
		if e.choose(8) == 7 && object != stack[0] {
			object = object.DeepCopyObject().(v1alpha1.Object)
			object.SetName(pick(e, names))
			stack = append(stack, object)
		}
		e.edit(reflect.ValueOf(object).Elem().FieldByName("Spec"), "")
	}
	objects := cloud.NewObjects(stack[0].(*v1alpha1.Stack))
	for i, object := range stack {
		if manifest.Normalize(object); i > 0 && objects.Add(object) != nil {
			return nil
		}
	}
	return objects
}

// edit sets or clears one value below v, which is in the field with that name.
func (e *editor) edit(v reflect.Value, field string) {
	texts := names
	if special := textsFor[field]; special != nil {
		texts = special
	}
	switch v.Interface().(type) {
	case intstr.IntOrString:
		v.Set(reflect.ValueOf(intstr.Parse(pick(e, texts))))
		return
	case time.Duration:
		v.SetInt(pick(e, numbers) * int64(time.Minute))
		return
	case v1alpha1.Reference:
		// One with two fields would never validate.
		v.SetZero()
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(pick(e, texts))
	case reflect.Bool:
		v.SetBool(!v.Bool())
	case reflect.Int32, reflect.Int64:
		v.SetInt(pick(e, numbers))
	case reflect.Struct:
		i := e.choose(v.NumField())
		if e.choose(8) == 7 {
			v.Field(i).SetZero()
		} else {
			e.edit(v.Field(i), v.Type().Field(i).Name)
		}
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
			if v.Elem().Kind() == reflect.Struct && e.choose(4) == 3 {
				return
			}
		}
		e.edit(v.Elem(), field)
	case reflect.Slice:
		i := e.choose(v.Len() + 2)
		if i > v.Len() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
			return
		} else if i == v.Len() {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		}
		e.edit(v.Index(i), field)
	case reflect.Map:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		key, value := reflect.ValueOf(pick(e, names)), reflect.New(v.Type().Elem()).Elem()
		if old := v.MapIndex(key); old.IsValid() {
			value.Set(old)
		}
		e.edit(value, field)
		v.SetMapIndex(key, value)
	}
}
