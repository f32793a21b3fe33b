// Package contract holds the OpenStack sandbox to the real thing. One suite of raw requests, with the
// results of hack/lab/OBSERVED.md, runs on the sandbox under plain "go test", and on the lab under
// "go test -tags e2e" with OS_CLIENT_CONFIG_FILE set.
//
// On the lab it works in project "other", deletes what it made, and restores the quotas that it lowers.
package contract
