package aws

import (
	"slices"
	"strings"
	"time"
)

// Role is what a role's trust policy asks of those who assume it.
type Role struct{ ExternalID, MFACode, WebIdentityToken string }

// RoleAccessKeyID is the access key of every assumed role.
const RoleAccessKeyID = "SANDBOXROLEKEY"

const assumeWithWebIdentity = "AssumeRoleWithWebIdentity"

var stsActions = map[string]func(*call) object{
	"GetCallerIdentity":   getCallerIdentity,
	"AssumeRole":          assumeRole,
	assumeWithWebIdentity: assumeRole,
}

func getCallerIdentity(*call) object {
	return object{"Account": AccountID, "Arn": "arn:aws:iam::" + AccountID + ":user/sandbox", "UserId": "SANDBOXUSER"}
}

func assumeRole(c *call) object {
	arn, offered := c.required("RoleArn"), Role{c.text("ExternalId"), c.text("TokenCode"), c.text("WebIdentityToken")}
	if name := c.required("RoleSessionName"); len(name) < 2 || len(name) > 64 {
		refuseValue("RoleSessionName", name)
	}
	if c.given("TokenCode") {
		c.required("SerialNumber")
	}
	if asked, exists := c.options.Roles[arn]; c.options.Roles != nil && (!exists || asked != offered) {
		refuse("AccessDenied", "User is not authorized to perform: sts:%s on resource: %s", c.action, arn)
	}
	lifetime := time.Duration(c.number("DurationSeconds", 3600, 900, 3600)) * time.Second
	return object{"Credentials": object{
		"AccessKeyId": RoleAccessKeyID, "SecretAccessKey": SecretAccessKey, "SessionToken": "sandbox", "Expiration": c.now.Add(lifetime),
	}}
}

func (c *call) authenticate(authorization string) {
	if c.action == assumeWithWebIdentity { // The token stands for the signature.
		return
	}
	_, credential, _ := strings.Cut(authorization, "Credential=")
	scope := strings.Split(credential, "/") // key, date, region, service
	if len(scope) < 4 || scope[0] != AccessKeyID && scope[0] != RoleAccessKeyID {
		refuse("AuthFailure", "AWS was not able to validate the provided access credentials")
	}
	c.region = scope[2]
}

// may reports whether the caller may use all of the actions, each written as service:Action.
func (c *call) may(actions ...string) bool {
	return !slices.ContainsFunc(actions, func(action string) bool {
		_, name, _ := strings.Cut(action, ":")
		return anyPattern(c.options.Denied)(name) || c.options.Allowed != nil && !anyPattern(c.options.Allowed)(action)
	})
}

func (c *call) authorize(actions ...string) {
	for _, action := range actions {
		if !c.may(action) {
			refuse("UnauthorizedOperation", "You are not authorized to perform: %s", action)
		}
	}
}
