package cloud

import (
	"fmt"
	"strconv"
)

// Code names something that a message says, so that no front end has to read its words.
type Code string

// The codes of a SpecError.
const (
	// MissingObject: it refers to an object or Secret that may yet arrive.
	MissingObject Code = "MissingObject"
	// MalformedReference: a reference sets none of its fields, or several.
	MalformedReference Code = "MalformedReference"
	UndefinedVariable  Code = "UndefinedVariable"
	MissingRange       Code = "MissingRange"
)

// The codes of the ways out that a step's message offers.
const (
	TakeOver           Code = "TakeOver"
	AllowReplacement   Code = "AllowReplacement"
	ForceReplacement   Code = "ForceReplacement"
	TryAgain           Code = "TryAgain"
	ReplaceAgain       Code = "ReplaceAgain"
	AdoptByID          Code = "AdoptByID"
	AcceptLoss         Code = "AcceptLoss"
	AddInternetGateway Code = "AddInternetGateway"
	// AttachInternetGateway is for a VPC that is selected.
	AttachInternetGateway Code = "AttachInternetGateway"
)

// NoPortOnPrimarySubnet is the code of the warning that a server's primarySubnet picks no port.
const NoPortOnPrimarySubnet Code = "NoPortOnPrimarySubnet"

// Diagnostic is a part of a message, as a value. Pass it as an argument to View.Refuse, Warn or Wait.
type Diagnostic struct {
	Code Code
	// Subject is the key or ID that it is about, if any.
	Subject string
}

// Wording holds a front end's own words for some codes.
type Wording map[Code]func(subject string) string

// Words is the wording of a code that ignores its subject.
func Words(text string) func(string) string { return func(string) string { return text } }

// manifestWording serves where a front end has no words of its own. It has none for consent, which a manifest cannot give.
var manifestWording = Wording{
	AdoptByID:             func(id string) string { return "adopt: {id: " + strconv.Quote(id) + "}" },
	TryAgain:              Words("The next apply replaces it"),
	ReplaceAgain:          Words("The next apply tries again"),
	AcceptLoss:            Words("adopt.acceptLoss: true"),
	AddInternetGateway:    Words("add a Router with gateway: {} for its public subnets"),
	AttachInternetGateway: Words("and Berth adds none to a VPC that it only refers to; attach one"),
	NoPortOnPrimarySubnet: Words("no port is on the primarySubnet"),
}

// Of words a diagnostic. It returns "" for a way out that the front end does not have.
func (w Wording) Of(d Diagnostic) string {
	for _, wording := range []Wording{w, manifestWording} {
		if word := wording[d.Code]; word != nil {
			return word(d.Subject)
		}
	}
	return ""
}

// Sprintf formats a message, and returns the codes of the diagnostics among its arguments.
func (w Wording) Sprintf(format string, args ...any) (message string, codes []Code) {
	worded := Each(args, func(arg any) any {
		if d, ok := arg.(Diagnostic); ok {
			codes = append(codes, d.Code)
			return w.Of(d)
		}
		return arg
	})
	return fmt.Sprintf(format, worded...), codes
}

// String gives the manifest's words.
func (d Diagnostic) String() string { return manifestWording.Of(d) }
