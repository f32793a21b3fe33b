package terraform

import (
	"encoding/json"
	"strings"
	"sync"

	"github.com/berth/berth/internal/cloud"
	manifestschema "github.com/berth/berth/schema"
)

// descriptions holds what the manifests' JSON Schema says of each TYPE, and of each TYPE.FIELD of a spec.
var descriptions = sync.OnceValue(func() map[string]string {
	var document struct {
		Definitions map[string]struct {
			Description string
			Properties  map[string]any
		}
	}
	if err := json.Unmarshal(manifestschema.JSON, &document); err != nil {
		panic(err)
	}
	// A manifest has no such field, as its subnets are parts of their networks.
	all := map[string]string{"SubnetSpec.network": changeLabel + string(cloud.Refused)}
	for owner, definition := range document.Definitions {
		all[owner] = definition.Description
		for name, property := range definition.Properties {
			doc := fieldsOf(property).text("description")
			var choices []string
			for _, choice := range items(fieldsOf(property)["enum"]) {
				choices = append(choices, choice.(string))
			}
			if len(choices) > 0 {
				doc = strings.Replace(doc, changeLabel, " One of "+strings.Join(choices, ", ")+"."+changeLabel, 1)
			}
			all[owner+"."+name] = doc
		}
	}
	return all
})

const changeLabel = " Change: "

// describe returns a field's description, and its behaviour unless that is its parent's.
func describe(owners []string, field string) (string, cloud.Behaviour) {
	description, _ := lookUp(descriptions(), owners, field)
	doc, label, _ := strings.Cut(description, changeLabel)
	switch change := cloud.Behaviour(strings.TrimSuffix(label, ".")); change {
	case cloud.InPlace, cloud.Restart, cloud.Replace, cloud.NextCreation, cloud.Refused:
		return doc, change
	}
	return doc, ""
}

// describeKind turns "NAME is a thing." into "A thing.", unless the resource has words of its own.
func describeKind(name string) string {
	if own := wordings[name]; own != "" {
		return own
	}
	doc := strings.TrimPrefix(descriptions()[name], name+" is ")
	return strings.ToUpper(doc[:1]) + doc[1:]
}

// wordings is by KIND or TYPE.ATTRIBUTE. It describes what a status reports, and what the manifests' words do not fit.
var wordings = map[string]string{
	"Network":   "A Neutron network or a VPC.",
	"Subnet":    "One address range of a network, whoever made the network.",
	"Port":      "A Neutron port or a network interface. It is finished only when it has its address.",
	"ServerSet": "A number of like servers, named NAME-0, NAME-1 and so on, which an update replaces a few at a time.",

	"SubnetSpec.network_id":               "The network or VPC that it is in.",
	"Ownership.retain":                    "Keeps the resource in the cloud when it is destroyed here, until it is imported again.",
	"VolumeOptions.retain":                "True by default: the volume stays in the cloud when it is destroyed here, until it is imported again.",
	"Renaming.renamed_from":               "The name that the state has. With it, a new name keeps the resource.",
	"VolumeStatus.state":                  "The cloud's own word, such as in-use.",
	"VolumeStatus.server_id":              "The ID of the server that had it at the last refresh.",
	"ServerStatus.data_volume_ids":        "The cloud ID of each of its data_volumes, by name.",
	"PoolMembers.retain":                  "Keeps the members that the stack made when the pool is destroyed here.",
	"PortOptions.network_id":              "Its network. It may be left out when fixed_ips names a subnet.",
	"PublicIPRequest.pool":                "The handle of a berth_public_ip_pool to draw from.",
	"PublicIPRequest.public_ip_id":        "A berth_public_ip, or any other free address, to borrow. It is never released from here.",
	"ServerPort.pool":                     "The handle of a berth_port_pool to claim a port from. Another pool replaces a berth_server; a set's servers keep the ports that they have.",
	"ServerPort.port_id":                  "A berth_port, or any other free port, to borrow instead of making one. It goes back as found. Another port replaces a berth_server; a set's servers keep the ports that they have.",
	"ServerTemplate.image_id":             "The image. Set this or image_name.",
	"ServerTemplate.flavor_id":            "The flavor. Set this or flavor_name, which on AWS is the instance type.",
	"ServerTemplate.generation":           "A number that is kept on the server, to raise when it should be made anew.",
	"ServerTemplate.key_pair_id":          "The key pair to log in with. Set this or key_pair.",
	"ServerTemplate.key_pair":             "Names a key pair that the cloud has.",
	"ServerTemplate.user_data":            "What the server is given at first boot: text, or text that base64encode, base64gzip or cloudinit_config has encoded.",
	"ServerSetSpec.replicas":              "The number of servers, 1 by default. Lowering it deletes the last ones.",
	"ServerSetSpec.template":              "Describes every server. A display_name gets the server's index appended.",
	"ServerSetStatus.ready_replicas":      "How many servers were as configured at the last refresh.",
	"ServerSetStatus.servers":             "Its servers, in index order.",
	"SetServerStatus.name":                "NAME-INDEX.",
	"SetServerStatus.zone":                "Its availability zone.",
	"SetServerStatus.id":                  "The cloud ID.",
	"SecurityGroupSpec.network_id":        "The group's VPC. AWS requires it.",
	"RouterSpec.gateway":                  "The way out. On AWS, {} leads to the VPC's internet gateway.",
	"RouteSpec.next_hop":                  "The address that the traffic goes to. Set this, or one of the next_hop attributes that stand for an address.",
	"RouteSpec.next_hop_port_id":          "Stands for that port's address, and waits for a deferred one.",
	"RouteSpec.next_hop_port_name":        "Beside next_hop_server_id, picks one of that server's ports.",
	"Member.port_name":                    "Picks another of the server's ports.",
	"Status.id":                           "The cloud ID. A pool or a set has none, and gives its name.",
	"Address.type":                        "InternalIP, ExternalIP, InternalDNS or ExternalDNS.",
	"Address.address":                     "The address.",
	"Address.source":                      "The external network or pool that a public address came from.",
	"RouterStatus.addresses":              "The addresses that outgoing traffic comes from.",
	"RouteStatus.active_next_hop":         "The address (on AWS, the interface) in use.",
	"PortDetails.mac_address":             "The hardware address.",
	"PortDetails.network_id":              "The ID of its network.",
	"PortDetails.addresses":               "Its private addresses, then its public ones.",
	"PortDetails.deferred":                "Says that it is on a routed network, and gets its address when a server binds it.",
	"PortDetails.trunk_id":                "The ID of its trunk.",
	"PortDetails.subports":                "Its trunk's declared subports.",
	"SubportStatus.name":                  "The name in the configuration.",
	"SubportStatus.id":                    "The cloud ID.",
	"SubportStatus.mac_address":           "The hardware address.",
	"SubportStatus.addresses":             "Its addresses.",
	"PublicIPStatus.source":               "The external network or pool that it came from.",
	"PublicIPStatus.port_id":              "The ID of the port that it was on at the last refresh.",
	"PoolStatus.free":                     "The members that could be claimed at the last refresh.",
	"PoolStatus.claimed":                  "The members that this stack or another holds.",
	"PoolStatus.unfit":                    "The members that fail a check.",
	"PoolMember.id":                       "The cloud ID.",
	"PoolMember.address":                  "Its first address.",
	"PoolMember.reason":                   "Who claims it, or which check it fails.",
	"ServerStatus.state":                  "The cloud's own word, such as ACTIVE or stopped.",
	"ServerStatus.primary_address":        "The address on the port marked primary, or else on the primary subnet, or else on the first port.",
	"ServerStatus.addresses":              "The primary address, then the others in the order of the ports.",
	"ServerStatus.attached_ports":         "Its ports as they are, in the order of the configuration.",
	"ServerPortStatus.name":               "The name in the configuration.",
	"ServerPortStatus.id":                 "The cloud ID.",
	"LoadBalancerStatus.addresses":        "Its private addresses, then its public ones.",
	"LoadBalancerStatus.active_listeners": "The listeners as they are.",
	"ListenerStatus.name":                 "The name in the configuration.",
	"ListenerStatus.members":              "Its members, in address order.",
	"MemberStatus.address":                "The member's address.",
	"MemberStatus.port":                   "The member's port.",
}
