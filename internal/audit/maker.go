package audit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
)

// Maker is the tool whose mark a resource has.
type Maker string

// The makers.
const (
	Berth    Maker = "berth"
	CAPO     Maker = "capo"
	CAPA     Maker = "capa"
	OCCM     Maker = "occm"
	Kuryr    Maker = "kuryr"
	VPCCNI   Maker = "vpc-cni"
	Gardener Maker = "gardener"
	Unknown  Maker = "unknown"
)

var makers = []Maker{Berth, CAPO, CAPA, OCCM, Kuryr, VPCCNI, Gardener, Unknown}

var titles = map[Maker]string{
	Berth: "Berth", CAPO: "Cluster API for OpenStack", CAPA: "Cluster API for AWS", OCCM: "OpenStack cloud controller",
	Kuryr: "Kuryr", VPCCNI: "Amazon VPC CNI", Gardener: "Gardener", Unknown: "Unknown maker",
}

// Title is the maker's name for people.
func (m Maker) Title() string { return titles[m] }

// origin is what a resource's marks tell.
type origin struct {
	maker           Maker
	cluster, object string
	// pool is set on a member of a pool, which is idle by design.
	pool string
	// server is the ID of the server that it was made for.
	server string
	// services are all the Services that it serves.
	services []serviceName
	// machinePart is set when its name is a Machine's, with a suffix.
	machinePart bool
}

type serviceName struct{ cluster, name string }

// originOf asks the CNI before CAPA, which copies an instance's tags onto any interface that is attached to it.
func originOf(item *inventory.Item) origin {
	for _, read := range []func(*inventory.Item) origin{byBerth, byCAPO, byOCCM, byKuryr, byVPCCNI, byCAPA, byGardener} {
		if made := read(item); made.maker != "" {
			return made
		}
	}
	return origin{maker: Unknown}
}

// tagAfter returns the rest of the first tag that has the prefix.
func tagAfter(item *inventory.Item, prefix string) string {
	for _, tag := range item.Tags {
		if rest, found := strings.CutPrefix(tag, prefix); found {
			return rest
		}
	}
	return ""
}

func byBerth(item *inventory.Item) origin {
	if item.Mark == nil {
		return origin{}
	}
	key := item.Mark.Key
	made := origin{maker: Berth, cluster: item.Mark.Stack, object: string(key)}
	if key.Kind() == cloud.KindPortPool || key.Kind() == cloud.KindPublicIPPool {
		made.pool = key.Name()
	}
	return made
}

var capoGroup = regexp.MustCompile(`^k8s-cluster-(.+)-secgroup-(controlplane|worker|bastion)$`)

func byCAPO(item *inventory.Item) origin {
	const createdBy = "Created by cluster-api-provider-openstack "
	if pool, found := strings.CutPrefix(item.Description, createdBy+"OpenStackFloatingIPPool "); found {
		return origin{maker: CAPO, object: "OpenStackFloatingIPPool " + pool, pool: pool}
	}
	if pool := tagAfter(item, "cluster-api-provider-openstack-fip-pool-"); pool != "" {
		return origin{maker: CAPO, object: "OpenStackFloatingIPPool " + pool, pool: pool}
	}
	if cluster, found := strings.CutPrefix(item.Description, createdBy+"cluster"); found {
		made := origin{maker: CAPO, cluster: strings.TrimSpace(cluster)}
		if dash := strings.LastIndexByte(item.Name, '-'); dash > 0 && (item.Type == cloud.TypePort || item.Type == cloud.TypeTrunk) {
			made.object, made.machinePart = "Machine "+item.Name[:dash], true
		}
		return made
	}
	if item.Description == "Cluster API managed group" {
		if match := capoGroup.FindStringSubmatch(item.Name); match != nil {
			return origin{maker: CAPO, cluster: match[1]}
		}
	}
	return origin{}
}

var (
	occmDescription = regexp.MustCompile(`^(?:(?:Floating IP for )?Kubernetes external service (\S+/\S+) from|Security Group for (\S+/\S+) Service LoadBalancer in) cluster (.+)$`)
	// A cluster's name may hold underscores, and a namespace's or a Service's may not.
	occmName = regexp.MustCompile(`^kube_service_(.+)_([^_]+)_([^_]+)$`)
)

const (
	occmPrefix = "kube_service_"
	// occmCut is the length at which names, tags and descriptions are cut short.
	occmCut = 255
)

func byOCCM(item *inventory.Item) origin {
	var services []serviceName
	if match := occmDescription.FindStringSubmatch(item.Description); match != nil {
		services = append(services, serviceName{match[3], match[1] + match[2]})
	}
	// A tag alone is on a balancer that somebody made by hand and a Service only shares.
	if item.Type == cloud.TypeLoadBalancer && (services != nil || strings.HasPrefix(item.Name, occmPrefix)) {
		for _, text := range append([]string{item.Name}, item.Tags...) {
			var service serviceName
			if match := occmName.FindStringSubmatch(text); match != nil && len(text) < occmCut {
				service = serviceName{match[1], match[2] + "/" + match[3]}
			}
			if strings.HasPrefix(text, occmPrefix) && !slices.Contains(services, service) {
				services = append(services, service)
			}
		}
	}
	if services == nil {
		return origin{}
	}
	return origin{maker: OCCM, cluster: services[0].cluster, object: "Service " + cmp.Or(services[0].name, "unknown"), services: services}
}

var podName = regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9.-]+$`)

func byKuryr(item *inventory.Item) origin {
	switch {
	case item.Type != cloud.TypePort:
	case item.Name == "kuryr-pool-port" && item.DeviceOwner == inventory.KuryrOwner:
		return origin{maker: Kuryr, pool: "kuryr-pool-port"}
	case (item.DeviceOwner == inventory.KuryrOwner || item.DeviceOwner == inventory.SubportOwner) && podName.MatchString(item.Name):
		return origin{maker: Kuryr, object: "Pod " + item.Name}
	case item.Name == "kuryr-pool-port" || item.DeviceOwner == inventory.KuryrOwner:
		return origin{maker: Kuryr}
	}
	return origin{}
}

var instanceID = regexp.MustCompile(`^i-[0-9a-f]{8,17}$`)

func byVPCCNI(item *inventory.Item) origin {
	instance, found := strings.CutPrefix(item.Description, "aws-K8S-")
	if !found || item.Type != cloud.TypePort {
		return origin{}
	}
	made := origin{maker: VPCCNI, cluster: tagAfter(item, "cluster.k8s.amazonaws.com/name=")}
	// Where the tag and the description disagree, somebody has reused it.
	if instanceID.MatchString(instance) && cmp.Or(tagAfter(item, "node.k8s.amazonaws.com/instance_id="), instance) == instance {
		made.object, made.server = "instance "+instance, instance
	}
	return made
}

func byCAPA(item *inventory.Item) origin {
	const prefix = "sigs.k8s.io/cluster-api-provider-aws/"
	cluster, owned := strings.CutSuffix(tagAfter(item, prefix+"cluster/"), "=owned")
	if !owned {
		return origin{}
	}
	made := origin{maker: CAPA, cluster: cluster}
	if machine := tagAfter(item, "MachineName="); machine != "" {
		made.object = "Machine " + machine
	}
	if instance := tagAfter(item, prefix+"role=ec2-"); item.Type == cloud.TypePublicIP && instanceID.MatchString(instance) {
		made.object, made.server = "instance "+instance, instance
	}
	return made
}

func byGardener(item *inventory.Item) origin {
	cluster := tagAfter(item, "kubernetes.io-cluster-")
	if cluster == "" {
		return origin{}
	}
	made := origin{maker: Gardener, cluster: cluster}
	if item.Type == cloud.TypePort && item.Name != "" {
		made.object = "Machine " + item.Name
	}
	return made
}
