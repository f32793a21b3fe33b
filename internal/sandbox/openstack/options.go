package openstack

import (
	"cmp"
	"slices"
	"time"
)

// Options shape the cloud. The zero value is a healthy one. For a duration, zero means the default
// and a negative value means at once.
type Options struct {
	// Release is OVN by default. Set it before New. A state that is loaded brings its own.
	Release Release
	// Seed drives IDs, the order of replies and random faults. Set it before New.
	Seed uint64
	// Bare leaves out the network "provider" and its four ports tagged "approved". Only New reads it.
	Bare bool
	// PageSize caps every page of a list. The default is 100.
	PageSize int
	// TokenLifetime is an hour by default.
	TokenLifetime time.Duration
	// Quotas limits each project, by the services' own names: network, subnet, port, router,
	// floatingip, security_group, security_group_rule, trunk, instances, cores, ram, server_groups,
	// volumes, load_balancer, listener, pool, member and health_monitor. A missing name has no limit.
	Quotas map[string]int
	// MissingServices are catalog types that the cloud lacks, such as load-balancer or volumev3.
	MissingServices []string

	// MissingExtensions are Neutron aliases that the cloud lacks, with their attributes and paths.
	MissingExtensions []string
	// AtomicRoutes makes OVN list extraroute-atomic, as it does from 2026.1. The calls work without.
	AtomicRoutes bool
	// TagPortsAtCreation is the ML2 extension tag_ports_during_bulk_creation. Without it, a new port's tags are accepted and dropped.
	TagPortsAtCreation bool
	// RouteWriteTime is how long OVN takes to answer a write of routes, 100 ms by default.
	// Of the writes to one router that overlap, only the last reaches the data plane.
	RouteWriteTime time.Duration
	// PortForwarding loads the plugin for port forwardings of floating IPs.
	PortForwarding bool
	// NoDHCPPorts is a cloud with no DHCP agent or OVN metadata, where Neutron keeps no port for either.
	NoDHCPPorts bool
	// AllowAdminAttributes lets members read and write what default policy keeps for administrators,
	// such as binding:profile, binding:host_id and floating_ip_address.
	AllowAdminAttributes bool
	// ForbidFloatingIPRelease answers a member's DELETE of a floating IP with 403.
	ForbidFloatingIPRelease bool
	// ForbidSubnetPools answers a member's POST of a subnet pool with 403.
	ForbidSubnetPools bool
	// IfMatchRace is how long after an update with If-Match another with the same revision passes
	// too, as overlapping requests do in Neutron. The default is no time.
	IfMatchRace time.Duration
	// TagDeadlockRate is the share, from 0 to 1, of Neutron tag writes that fail with 500.
	TagDeadlockRate float64

	// MaxMicroversion is the minor part of Nova's newest microversion. The default is 100, or 93 on Zed.
	MaxMicroversion int
	// BootTime is how long a server stays in BUILD, 500 ms by default. Its ports are bound halfway.
	BootTime time.Duration
	// DeleteTime is how long a delete, stop or detach takes, 500 ms by default.
	DeleteTime time.Duration
	// UnbindTime is how long ports stay bound after their server has gone. The default is no time.
	UnbindTime time.Duration
	// FailBoots ends every boot in ERROR with "No valid host was found".
	FailBoots bool
	// FailImage does the same for the image of this name or ID alone.
	FailImage string
	// FailResize accepts every resize, and later leaves the server as it was, as for want of a host.
	FailResize bool
	// SoftDelete makes a deleted server keep its ports, unlisted, until it is force-deleted.
	SoftDelete bool
	// HideServers is a cell that is down: lists omit every server, while a GET by ID works.
	HideServers bool
	// UnifiedLimits makes Nova report 0 for each limit that Quotas lacks, and not enforce it.
	UnifiedLimits bool

	// VolumeTime is how long a volume takes to be created, attached or deleted, 500 ms by default.
	VolumeTime time.Duration
	// FailVolumeAttach accepts an attach to a running server, and later drops the attachment.
	FailVolumeAttach bool
	// FailVolumeDetach is a guest that keeps its disks: a detach is accepted, and later rolled back.
	FailVolumeDetach bool

	// Providers are Octavia's enabled providers, the default first. Each release has its lab's by default.
	Providers []string
	// VIPOwner makes the ovn provider give its VIP ports an owner and a device, as it does from 2026.
	VIPOwner bool
	// ProvisionTime is how long a load balancer stays pending after a change, 500 ms by default.
	// The ovn provider takes as long for each member of a batch.
	ProvisionTime time.Duration
	// FailLoadBalancers ends the creation of every load balancer in ERROR.
	FailLoadBalancers bool
	// HealthTime is how long a monitor takes to judge a new member, 500 ms by default.
	HealthTime time.Duration
	// UnhealthyMembers are the addresses that fail their health checks.
	UnhealthyMembers []string
}

func (o *Options) pageSize() int { return cmp.Or(max(o.PageSize, 0), 100) }

func (o *Options) lacks(extension string) bool {
	return slices.Contains(o.MissingExtensions, extension) ||
		!o.PortForwarding && slices.Contains(forwardingExtensions, extension)
}

func delay(option time.Duration) time.Duration { return max(cmp.Or(option, 500*time.Millisecond), 0) }
