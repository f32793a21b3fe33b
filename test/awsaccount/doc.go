// Package awsaccount runs the own-pool example on a real AWS account, which AWS bills for.
// Its test needs the awsaccount build tag, and CI never runs it. docs/aws.md has the command.
package awsaccount
