package manifest

import (
	"regexp"
	"strconv"

	"github.com/berth/berth/api/v1alpha1"
)

var (
	accountID = regexp.MustCompile(`^[0-9]{12}$`)
	roleARN   = regexp.MustCompile(`^arn:[a-z-]+:iam::([0-9]{12}):role/\S+$`)
	kmsKey    = regexp.MustCompile(`^(arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:(key|alias)/\S+|alias/\S+|[0-9a-f-]{36}|mrk-[0-9a-f]{32})$`)
	price     = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)
)

// lowestSpotPrice is what EC2 wants a maximum price to be above.
const lowestSpotPrice = 0.001

func (c fieldCheck) awsCloud(spec *v1alpha1.AWSCloud) {
	if spec == nil {
		return
	}
	if spec.AccountID != "" && !accountID.MatchString(spec.AccountID) {
		c.in("accountID").fail("%q is not an account ID. Write its 12 digits", spec.AccountID)
	}
	switch role := roleARN.FindStringSubmatch(spec.RoleARN); {
	case spec.RoleARN == "":
		c.forbid("it is for assuming a role. Set roleARN, or remove it", choice{"externalID", spec.ExternalID != ""})
	case role == nil:
		c.in("roleARN").fail("%q is not a role's ARN. Write it as arn:aws:iam::ACCOUNT:role/NAME", spec.RoleARN)
	case spec.AccountID != "" && role[1] != spec.AccountID:
		c.in("roleARN").fail("the role is in account %s, and accountID is %s. Change one", role[1], spec.AccountID)
	}
}

func (c fieldCheck) awsServer(spec *v1alpha1.AWSServer) {
	if spec == nil {
		return
	}
	c.in("metadataHopLimit").between(spec.MetadataHopLimit, 1, 64)
	if root := spec.RootVolume; root != nil {
		c.in("rootVolume.kmsKey").kmsKey(root.KMSKey, root.Encrypted)
	}
	if spot := spec.Spot; spot != nil && spot.MaxPrice != "" {
		if amount, _ := strconv.ParseFloat(spot.MaxPrice, 64); !price.MatchString(spot.MaxPrice) || amount <= lowestSpotPrice {
			c.in("spot.maxPrice").fail("%q is not a price above %v. Write USD for an hour, as in \"0.05\"", spot.MaxPrice, lowestSpotPrice)
		}
	}
}

func (c fieldCheck) kmsKey(key string, encrypted *bool) {
	switch {
	case key == "":
	case !kmsKey.MatchString(key):
		c.fail("%q names no KMS key. Write its ID, its ARN or alias/NAME", key)
	case encrypted != nil && !*encrypted:
		c.fail("a key is for an encrypted volume. Remove it, or remove encrypted: false")
	}
}
