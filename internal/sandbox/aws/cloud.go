// Package aws simulates EC2, Elastic Load Balancing v2 and STS on one endpoint,
// at the level of their query protocols, so that the real SDK runs against it.
//
// It is modelled on documentation, and hack/recordings compares it with recorded replies of real AWS.
// Where the documentation is silent it takes the reading that is hardest on a client.
//
// There is one account, and every region shows the same resources. The access
// key is checked and the signature is not. An action, filter or parameter that
// is not simulated is an error, so nothing is dropped silently.
package aws

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/time/rate"

	"github.com/berth/berth/internal/sandbox/wire"
)

// The simulated account and what it starts with.
const (
	AccountID       = "123456789012"
	AccessKeyID     = "SANDBOXACCESSKEY"
	SecretAccessKey = "sandbox"
	Region          = "eu-west-1"
	ImageID         = "ami-0123456789abcdef0"
	SecondImageID   = "ami-0123456789abcdef1"
	PoolID          = "ipv4pool-ec2-0123456789abcdef0"
)

// Cloud is a simulated AWS account. It is safe for concurrent use.
type Cloud struct {
	mutex   sync.Mutex
	options Options
	state   *state
	buckets map[string]*rate.Limiter
}

// New returns an account with two images, one IPv4 pool and no default VPC.
func New(options Options) *Cloud {
	cloud := &Cloud{options: options, state: newState(), buckets: map[string]*rate.Limiter{}}
	publishImages(cloud.state)
	return cloud
}

// Configure changes the options for the requests that follow.
func (cloud *Cloud) Configure(change func(*Options)) {
	cloud.mutex.Lock()
	defer cloud.mutex.Unlock()
	change(&cloud.options)
}

// AmazonAddressesEver counts the public addresses, automatic or Elastic, that
// came from Amazon's pool at any moment.
func (cloud *Cloud) AmazonAddressesEver() int {
	cloud.mutex.Lock()
	defer cloud.mutex.Unlock()
	cloud.catchUp()
	return cloud.state.AmazonAddresses
}

// Records returns the account's resources without lag, sorted by kind and ID.
// Terminated instances and deleted NAT gateways, which EC2 goes on listing, are left out.
func (cloud *Cloud) Records() []wire.Record {
	cloud.mutex.Lock()
	defer cloud.mutex.Unlock()
	c := cloud.catchUp()
	var records []wire.Record
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if kinds[name].unrecorded {
			continue
		}
		rows := cloud.state.Tables[name].rows
		for _, id := range slices.Sorted(maps.Keys(rows)) {
			if mortal, ok := rows[id].(interface{ gone() bool }); ok && mortal.gone() {
				continue
			}
			records = append(records, wire.Record{Kind: name, ID: id, Fields: fieldsOf(c.show(rows[id]))})
		}
	}
	return records
}

// Edit changes a stored resource at once, to reach a state that the API cannot
// produce. Kind, ID and fields are those of Records, less the fields that are
// derived from other resources. Nothing that depends on the change is updated,
// and reads stop lagging behind all that came before.
func (cloud *Cloud) Edit(kind, id string, change func(fields map[string]any)) error {
	cloud.mutex.Lock()
	defer cloud.mutex.Unlock()
	cloud.catchUp()
	stored := cloud.state.Tables[kind]
	if stored == nil || stored.rows[id] == nil {
		return fmt.Errorf("the sandbox has no %s %s", kind, id)
	}
	fields := fieldsOf(stored.rows[id])
	change(fields)
	data, err := json.Marshal(fields)
	row := kinds[kind].blank()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := cmp.Or(err, decoder.Decode(row)); err != nil {
		return fmt.Errorf("edit %s %s: %w", kind, id, err)
	}
	stored.rows[id] = row
	for _, t := range cloud.state.Tables {
		t.past = nil // A lagging read must not see the edited row beside older ones.
	}
	return nil
}

// MarshalJSON returns the whole state. Options and throttling buckets are not part of it.
func (cloud *Cloud) MarshalJSON() ([]byte, error) {
	cloud.mutex.Lock()
	defer cloud.mutex.Unlock()
	return json.Marshal(cloud.state)
}

// UnmarshalJSON replaces the state with one from MarshalJSON.
func (cloud *Cloud) UnmarshalJSON(data []byte) error {
	loaded, err := loadState(data)
	if err != nil {
		return fmt.Errorf("read the AWS sandbox's state: %w", err)
	}
	cloud.mutex.Lock()
	defer cloud.mutex.Unlock()
	cloud.state, cloud.buckets = loaded, map[string]*rate.Limiter{}
	return nil
}

func fieldsOf(row any) map[string]any {
	var fields map[string]any
	must(json.Unmarshal(encode(row), &fields))
	return fields
}
