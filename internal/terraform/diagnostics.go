package terraform

import (
	"errors"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/berth/berth/internal/cloud"
)

// report adds an error, and points each fault of a spec at its attribute. What is not known yet is no fault.
func (k *kind) report(diags *diag.Diagnostics, summary string, err error) {
	var lines []string
	for _, fault := range leaves(err) {
		spec, ok := errors.AsType[*cloud.SpecError](fault)
		if ok && wording[spec.Code] != nil {
			spec = &cloud.SpecError{Object: spec.Object, Field: spec.Field, Message: wording.Of(cloud.Diagnostic{Code: spec.Code})}
			fault = spec
		}
		switch {
		case errors.Is(fault, errNotKnown):
		case ok && spec.Object.Kind() == cloud.KeyOf(k.blank).Kind() && len(k.pathTo(spec.Field).Steps()) > 0:
			at := k.pathTo(spec.Field)
			diags.AddAttributeError(at, summary, at.String()+": "+spec.Message)
		default:
			lines = append(lines, fault.Error())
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

// wording gives the engine's ways out, and some faults of a spec, in terms of attributes.
var wording = cloud.Wording{
	cloud.TakeOver:              cloud.Words("take_over = true in the provider's settings"),
	cloud.AllowReplacement:      cloud.Words("a plan that shows it"),
	cloud.ForceReplacement:      cloud.Words("a higher generation"),
	cloud.AdoptByID:             func(id string) string { return "adopt = { id = " + strconv.Quote(id) + " }" },
	cloud.AcceptLoss:            cloud.Words("accept_loss = true in adopt"),
	cloud.AddInternetGateway:    cloud.Words("attach one, as internet_gateway = {} on a berth_network does"),
	cloud.AttachInternetGateway: cloud.Words("so attach one, as internet_gateway = {} on a berth_network does"),
	cloud.MissingRange:          cloud.Words(`a VPC needs a range; set aws = { cidrs = ["10.0.0.0/16"] } or the like`),
	cloud.MalformedReference:    cloud.Words("it needs one of the ID or the name. Set one"),
	// The variable's name is a part of a sensitive value, so it is left out.
	cloud.UndefinedVariable: cloud.Words("it has a ${berth.NAME}, which only a manifest can define; build the text with templatefile"),
}
