package manifest

import "testing"

func TestAWSOptions(t *testing.T) {
	onAWS := func(settings string) string { return object("Stack", "s", "aws: {region: r, "+settings+"}") }
	server := func(settings string) string { return base + object("Server", "web", boot+nic+", aws: {"+settings+"}") }
	checkRefusals(t, "", map[string]refusal{
		"role":                    refuses(onAWS("roleARN: »admin"), `stack aws.roleARN: "admin" is not a role's ARN`),
		"role of another account": refuses(onAWS(`accountID: "111111111111", roleARN: »"arn:aws:iam::222222222222:role/x"`), "stack aws.roleARN: the role is in account 222222222222"),
		"external ID alone":       refuses(onAWS("externalID: »x"), "stack aws.externalID: it is for assuming a role"),
		"key":                     refuses(server("rootVolume: {kmsKey: »shop}"), `server/web aws.rootVolume.kmsKey: "shop" names no KMS key`),
		"key without encryption":  refuses(server("rootVolume: {encrypted: false, kmsKey: »alias/shop}"), "server/web aws.rootVolume.kmsKey: a key is for an encrypted volume"),
		"price":                   refuses(server(`spot: {maxPrice: »"0.001"}`), `server/web aws.spot.maxPrice: "0.001" is not a price above`),
	})
}
