// Package aws is the driver for EC2 and Network Load Balancers.
//
// Each type of resource has one file, which registers a kind: how objects expand
// to it, and how it is listed, made, changed and deleted. To add one, copy
// placementgroup.go, and add its actions to docs/aws-policy.json.
//
// EC2's reads lag its writes, so every write returns the resource as built from
// the reply or from what was known before, and never from a fresh read.
package aws
