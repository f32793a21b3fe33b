package cli

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// savedPlanVersion is the version of the file that plan --out writes.
const savedPlanVersion = 2

// digestIterations makes it slow to guess a password in user data from the digest.
const digestIterations = 600_000

// savedPlan is the file of plan --out. Manifests can hold secrets, so it has only their names and a digest.
type savedPlan struct {
	Version int           `json:"berthPlan"`
	Project cloud.Project `json:"project"`
	Sandbox bool          `json:"sandbox,omitempty"`
	Files   []string      `json:"files"`
	Stack   string        `json:"stack,omitempty"`
	Cloud   string        `json:"cloud,omitempty"`
	Region  string        `json:"region,omitempty"`
	Flags   requestFlags  `json:"flags"`
	Salt    string        `json:"salt"`
	Digest  string        `json:"digest"`
	engine.Review
}

func (a *app) savePlan(path string, s selection, flags requestFlags, objects *cloud.Objects, plan *engine.Plan) (err error) {
	saved := &savedPlan{
		Version: savedPlanVersion, Project: plan.Project, Sandbox: a.sandbox,
		Files: s.files, Stack: s.stack, Cloud: s.cloud, Region: s.region, Flags: flags,
		Salt: rand.Text(), Review: *plan.Details().Review(),
	}
	if saved.Digest, err = saved.digestOf(objects); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err == nil {
		err = errors.Join(display.JSON(file, saved), file.Close())
	}
	if err != nil {
		return fmt.Errorf("the plan was not saved: %w", err)
	}
	return nil
}

// removeOldPlan keeps an earlier plan from passing for one that fails, and a slip such as --out stack.yaml from costing the file.
func removeOldPlan(path string) error {
	if path == "-" {
		return errors.New("--out needs the name of a file; to print the plan, use -o json")
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	if _, err := readSavedPlan(path); err != nil {
		return fmt.Errorf("%s exists and is not a saved plan; remove it, or give --out another name", path)
	}
	return os.Remove(path)
}

func readSavedPlan(path string) (*savedPlan, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the saved plan: %w", err)
	}
	defer func() { _ = file.Close() }()
	saved := &savedPlan{}
	switch err := json.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop))).Decode(saved); {
	case saved.Version != 0 && saved.Version != savedPlanVersion:
		return nil, fmt.Errorf("%s is a plan of version %d, and this build knows only version %d; make the plan with the build that applies it", path, saved.Version, savedPlanVersion)
	case err != nil || saved.Version == 0:
		return nil, fmt.Errorf("%s is not a whole plan as `berth plan --out` saves it; to apply manifests, put -f before each file", path)
	}
	return saved, nil
}

// digestOf covers the Stack, and each object that has a step with its user data, since a step does not show all that it writes.
func (p *savedPlan) digestOf(objects *cloud.Objects) (string, error) {
	covered, userData := map[cloud.Key]any{}, map[cloud.Key][]byte{}
	for _, step := range p.Steps {
		key := step.Key.Object()
		if server := objects.Server(key.Name()); key.Kind() == cloud.KindServer && server != nil {
			if secret := cloud.OrZero(server.UserData).SecretRef; secret != nil {
				hash := sha256.Sum256(objects.Secrets[secret.Name][secret.Key])
				userData[key] = hash[:]
			}
			if server.Set != nil {
				key = cloud.KeyOf(server.Set)
			}
		}
		covered[key] = objects.Get(key)
	}
	text, err := json.Marshal([]any{objects.Stack, covered, userData})
	if err != nil {
		return "", err
	}
	digest, err := pbkdf2.Key(sha256.New, string(text), []byte(p.Salt), digestIterations, sha256.Size)
	return hex.EncodeToString(digest), err
}

func (p *savedPlan) checkProject(project cloud.Project) error {
	if project.ID != p.Project.ID || project.Region != p.Project.Region {
		return fmt.Errorf("the plan was made for %s, and the credentials lead to %s", p.Project, project)
	}
	return nil
}

func (p *savedPlan) checkManifests(objects *cloud.Objects) error {
	digest, err := p.digestOf(objects)
	if err == nil && digest != p.Digest {
		return errors.New("the manifests of these steps have changed since the reviewed plan, perhaps only in user data; make a new plan")
	}
	return err
}
