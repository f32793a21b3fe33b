package terraform

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/berth/berth/internal/cloud"
)

// Terraform replaces a resource by a delete and a create, and tells the delete nothing of the create. But it hands the
// delete the private state that the plan of the create wrote, so that is where a successor announces itself.

// successor names the block that a replacement creates. Key is empty while its name is not known.
type successor struct {
	Key         cloud.Key `json:"key,omitempty"`
	RenamedFrom string    `json:"renamedFrom,omitempty"`
}

func (k *kind) successorOf(config values) *successor {
	return &successor{k.key(config), config.text(attrRenamedFrom)}
}

// mayInherit reports whether the successor can take what the object with that key leaves.
func (s *successor) mayInherit(key cloud.Key) bool {
	return s != nil && (s.Key == "" || s.Key == key || s.RenamedFrom == key.Name())
}

// checkReplacement refuses a replacement that would miss a rename, and warns of the data that one under a new name loses.
func (r *objectResource) checkReplacement(state, config values, diags *diag.Diagnostics) {
	if state[mayRename] != nil {
		diags.AddError("Cannot rename and replace at once", "The old resource would be deleted under its old name. Apply the rename first, and then the other changes.")
	}
	if r.successorOf(config).mayInherit(r.key(state)) {
		r.warnOfUnknownZone(state, config, diags)
		return
	}
	volumes, err := r.unretainedVolumes(state)
	r.report(diags, "Cannot plan "+string(r.key(state)), err)
	for _, volume := range volumes {
		diags.AddWarning("A data volume will be lost", string(volume)+" has retain = false, and a new name is a new resource. To keep it, set renamed_from.")
	}
}

// warnOfUnknownZone is for a refusal that checkSuccessor cannot rule out.
func (r *objectResource) warnOfUnknownZone(state, config values, diags *diag.Diagnostics) {
	if !r.onAWS() || config["zone"] != nil || isKnown(config[attrPorts]) {
		return
	}
	for _, name := range itemNames(state[attrDataVolumes]) {
		if itemNamed(config[attrDataVolumes], name) != nil {
			diags.AddWarning("The successor's zone is not known yet", fmt.Sprintf("%s/volume/%s cannot leave %s. If the ports turn out to be in another zone, "+
				"the server is deleted and its successor refused. Apply what the ports refer to first.", r.key(state), name, state["zone"]))
		}
	}
}

// unretainedVolumes returns the keys of the data volumes that go when their server is destroyed.
func (r *objectResource) unretainedVolumes(state values) (keys []cloud.Key, err error) {
	if r.main != cloud.TypeServer && !r.isSet() {
		return nil, nil
	}
	objects, err := r.objects(r.stack, state)
	if err != nil {
		return nil, err
	}
	for _, server := range objects.Servers() {
		for _, volume := range server.DataVolumes {
			if volume.Retain != nil && !*volume.Retain {
				keys = append(keys, server.VolumeKey(volume))
			}
		}
	}
	return keys, nil
}

// passingOn has a destroy leave these volumes. Their marks stay as they are, so the create deletes any that it does not want.
func passingOn(volumes []cloud.Key) amendment {
	return func(expansion *cloud.Expansion) error {
		for _, key := range volumes {
			volume := &cloud.Desired{Key: key, Type: cloud.TypeVolume}
			volume.Retain = new(true)
			expansion.Resources = append(expansion.Resources, volume)
		}
		return nil
	}
}
