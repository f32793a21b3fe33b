package terraform

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// report adds an error, and points each fault of a spec at its attribute. What is not known yet is no fault.
func (k *kind) report(diags *diag.Diagnostics, summary string, err error) {
	var lines []string
	for _, fault := range leaves(err) {
		spec, ok := errors.AsType[*cloud.SpecError](fault)
		switch {
		case errors.Is(fault, errNotKnown):
		case ok && spec.Object.Kind() == cloud.KeyOf(k.blank).Kind() && len(k.pathTo(spec.Field).Steps()) > 0:
			at := k.pathTo(spec.Field)
			diags.AddAttributeError(at, summary, at.String()+": "+inOwnWords(spec.Message))
		default:
			lines = append(lines, inOwnWords(fault.Error()))
		}
	}
	if len(lines) > 0 {
		diags.AddError(summary, strings.Join(lines, "\n"))
	}
}

// leaves undoes errors.Join. Unlike cloud.Unjoin it keeps a wrapped join whole, since the wrapper says what failed.
func leaves(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if err == nil {
		return nil
	} else if !ok {
		return []error{err}
	}
	var all []error
	for _, inner := range joined.Unwrap() {
		all = append(all, leaves(inner)...)
	}
	return all
}

// pathTo follows a path below spec, such as ports[1].trunk, as far as attributes stand for it.
func (k *kind) pathTo(field string) path.Path {
	steps := strings.FieldsFunc(field, func(c rune) bool { return strings.ContainsRune(".[]", c) })
	at, candidates, least := path.Empty(), k.attributes, 2
	if !strings.HasPrefix(field, "metadata.name") {
		steps = append([]string{"spec"}, steps...)
	}
	for ; ; least = 1 {
		var best *attribute
		for _, a := range candidates {
			if shared := sharedLength(a.path, steps); a.input && shared >= least {
				best, least = a, shared+1
			}
		}
		if best == nil {
			return at
		}
		at, candidates, steps = at.AtName(best.name), best.fields, steps[least-1:]
		if best.shape == list && len(steps) > 0 {
			index, _ := strconv.Atoi(steps[0])
			at, candidates, steps = at.AtListIndex(index), best.element.fields, steps[1:]
		}
	}
}

func sharedLength(a, b []string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

var advice = engine.Advice{
	TakeOver:     "take_over = true in the provider's settings",
	AllowReplace: func(cloud.Key) string { return "a plan that shows it" },
	Replace:      func(cloud.Key) string { return "a higher generation" },
}

// spellings turns the fields of a manifest, where a message names some, into attributes.
var spellings = []struct {
	pattern *regexp.Regexp
	words   string
}{
	{regexp.MustCompile(`adopt: \{id: ("[^"]*")\}`), "adopt = { id = $1 }"},
	{regexp.MustCompile(`adopt\.acceptLoss(: true)?`), "accept_loss = true in adopt"},
	{regexp.MustCompile(`aws: \{cidrs: \[([^]]*)\]\}`), `aws = { cidrs = ["$1"] }`},
	// The name is a part of a sensitive value.
	{regexp.MustCompile(`(?s)\$\{berth\..* is not defined\..*`), "it has a $${berth.NAME}, which only a manifest can define; build the text with templatefile"},
	{regexp.MustCompile(`ref, id, name (or|and) tags`), "the ID or the name"},
	{regexp.MustCompile(`add a Router with gateway: \{\} for its public subnets|and Berth adds none to a VPC that it only refers to; attach one`),
		"so attach one, as internet_gateway = {} on a berth_network does"},
}

func inOwnWords(message string) string {
	for _, a := range spellings {
		message = a.pattern.ReplaceAllString(message, a.words)
	}
	return message
}
