// Package contract holds the OpenStack sandbox to the real thing. One suite of raw requests, with the
// results of hack/lab/OBSERVED.md, runs on each release of the sandbox under plain "go test", and on a lab
// under "hack/lab/lab ovn|zed run go test -tags e2e". Tests named TestOVN or TestZed are for that one only.
//
// On a lab it works in project "other", deletes what it made, and restores the quotas that it lowers.
package contract
