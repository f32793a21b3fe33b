package manifest

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// reportAtFields reports each of the joined errors at the field that it names.
func (r *reader) reportAtFields(a *assembly, err error) {
	type report struct {
		at             Position
		field, message string
	}
	// A mistake in a set's template comes back from every one of its servers.
	seen, unreadable := map[report]bool{}, len(r.problems) > 0
	for _, err := range cloud.Unjoin(err) {
		specError, ok := errors.AsType[*cloud.SpecError](err)
		if !ok {
			r.problems = append(r.problems, &Problem{Err: err})
			continue
		}
		found := a.locate(specError)
		this := report{found.at, specError.Field, specError.Message}
		if isConsequence := found.refused && unreadable; !isConsequence && !seen[this] {
			seen[this] = true
			r.problems = append(r.problems, &Problem{found.at, specError})
		}
	}
}

// location is the position in a file that a field's path leads to, or that of its nearest parent.
type location struct {
	at Position
	// refused is set when what is there has been reported already.
	refused bool
	// steps counts those that were followed.
	steps int
}

var pathStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

func splitPath(path string) []string {
	return cloud.Each(pathStep.FindAllString(path, -1), func(step string) string { return strings.Trim(step, `[]"`) })
}

func (a *assembly) locate(e *cloud.SpecError) location {
	key, steps := e.Object, splitPath(e.Field)
	// A name with a slash makes an object's key look like a part's.
	if a.documents[key] == nil {
		key = key.Object()
	}
	if d := a.documents[key]; d != nil {
		found := d.locate(steps)
		if key.Kind() == cloud.KindServerSet && found.steps == 0 {
			if inTemplate := d.locate(slices.Concat([]string{"template"}, steps)); inTemplate.steps > 1 {
				return inTemplate
			}
		}
		return found
	}
	if set, index, ok := key.SetMember(); ok && a.documents[set] != nil {
		return a.documents[set].locateInSet(strconv.Itoa(index), steps)
	}
	return location{}
}

// locate follows a path below spec. It ends at a scalar itself, and at the key of anything larger.
func (d *document) locate(steps []string) location {
	n, found := d.root.get("spec"), location{at: d.name().at}
	if n.shape == null {
		n.refused = n.refused || d.root.refused || d.root.unknownKey
	}
	for _, step := range steps {
		if e, ok := n.find(step); ok {
			n, found.at = e.value, e.at
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.items) {
			n, found.at = n.items[i], n.items[i].at
		} else {
			break
		}
		if found.steps++; n.shape == scalar {
			found.at = n.at
		}
	}
	found.refused = n.refused || n.unknownKey || n.invalidField && found.steps == len(steps)
	return found
}

// locateInSet finds a field of a set's server in its instance if that sets it, and else in the template.
func (d *document) locateInSet(index string, steps []string) location {
	spec := d.root.get("spec")
	inTemplate, inInstance := slices.Concat([]string{"template"}, steps), slices.Concat([]string{"instances", index}, steps)
	instance := spec.get("instances").get(index)
	if len(steps) < 2 || steps[0] != "ports" {
		if len(steps) > 0 && instance.get(steps[0]).shape != null {
			return d.locate(inInstance)
		}
		return d.locate(inTemplate)
	}

	// The path counts the merged ports: the template's, then those that the instance adds.
	var names []string
	for _, port := range spec.get("template").get("ports").items {
		names = append(names, port.get("name").text)
	}
	templatePorts := len(names)
	merged, _ := strconv.Atoi(steps[1])
	for i, port := range instance.get("ports").items {
		name := port.get("name").text
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		if slices.Index(names, name) == merged && (merged >= templatePorts || len(steps) == 2 || port.get(steps[2]).shape != null) {
			inInstance[3] = strconv.Itoa(i)
			return d.locate(inInstance)
		}
	}
	return d.locate(inTemplate)
}
