package display

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/berth/berth/api/v1alpha1"
)

type ansibleGroup struct {
	Hosts    map[string]*ansibleHost  `yaml:"hosts,omitempty"`
	Children map[string]*ansibleGroup `yaml:"children,omitempty"`
}

// ansibleHost has plain strings only for names and addresses that Berth has parsed.
type ansibleHost struct {
	Host           string    `yaml:"ansible_host,omitempty"`
	Stack          string    `yaml:"berth_stack,omitempty"`
	Name           string    `yaml:"berth_name,omitempty"`
	ID             untrusted `yaml:"berth_id,omitempty"`
	State          untrusted `yaml:"berth_state,omitempty"`
	Zone           untrusted `yaml:"berth_zone,omitempty"`
	PrimaryAddress string    `yaml:"berth_primary_address,omitempty"`
	Private        []string  `yaml:"berth_private_addresses,omitempty"`
	Public         []string  `yaml:"berth_public_addresses,omitempty"`
}

// untrusted is the cloud's text, which Ansible must not take for a template.
type untrusted string

func (u untrusted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!unsafe", Style: yaml.DoubleQuotedStyle, Value: clean(string(u))}, nil
}

// Ansible writes an inventory of the servers that exist and have an address.
// Marks do not name a server's set, so setsByName takes NAME-N for one of the set NAME.
func Ansible(w io.Writer, stack string, objects []v1alpha1.Object, setsByName bool) error {
	all := &ansibleGroup{Children: map[string]*ansibleGroup{}}
	group := func(prefix, name string) *ansibleGroup {
		name = prefix + strings.ReplaceAll(name, "-", "_")
		all.Children[name] = cmp.Or(all.Children[name], &ansibleGroup{Hosts: map[string]*ansibleHost{}})
		return all.Children[name]
	}
	everyServer := group("stack_", stack)
	for _, e := range entriesOf(objects) {
		if e.ID == "" || e.PrimaryAddress == "" {
			continue
		}
		name := stack + "-" + e.key.Name()
		everyServer.Hosts[name] = &ansibleHost{
			Host: e.reachableAddress(), Stack: stack, Name: e.key.Name(),
			ID: untrusted(e.ID), State: untrusted(e.State), Zone: untrusted(e.Zone),
			PrimaryAddress: e.PrimaryAddress, Private: e.private(), Public: e.public(),
		}
		if set, _, isMember := e.key.SetMember(); isMember && (setsByName || e.set != "") {
			group("serverset_", set.Name()).Hosts[name] = &ansibleHost{}
		}
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string]*ansibleGroup{"all": all}); err != nil {
		return err
	}
	return encoder.Close()
}

// reachableAddress is the public address of the primary port, or else the primary address.
func (e entry) reachableAddress() string {
	for _, port := range e.Ports {
		public := addressesOfType(port.Addresses, v1alpha1.ExternalIP)
		if len(public) > 0 && slices.Contains(addressesOfType(port.Addresses, v1alpha1.InternalIP), e.PrimaryAddress) {
			return public[0]
		}
	}
	return e.PrimaryAddress
}
