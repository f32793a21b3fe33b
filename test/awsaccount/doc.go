// Package awsaccount tries Berth on a real AWS account, which it costs a few cents.
// Its test needs the awsaccount build tag, and CI never runs it. docs/aws.md has the command.
package awsaccount
