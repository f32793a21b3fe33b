package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/importer"
)

var importFlags = []struct {
	name string
	cloud.Type
}{
	{"server", cloud.TypeServer}, {"network", cloud.TypeNetwork}, {"router", cloud.TypeRouter},
	{"security-group", cloud.TypeSecurityGroup}, {"port", cloud.TypePort}, {"public-ip", cloud.TypePublicIP},
	{"load-balancer", cloud.TypeLoadBalancer}, {"volume", cloud.TypeVolume},
}

// named is a resource as the user named it: by its ID or by its name.
type named struct {
	cloud.Type
	text string
}

func (a *app) importCommand() *cobra.Command {
	var (
		s       selection
		wanted  []named
		all     bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:     "import (--all | --server ID|NAME ...) --stack NAME",
		Short:   "Print manifests that adopt what exists; it changes nothing",
		Example: "  berth import --all --stack old --cloud lab > old.yaml\n  berth import --server web --network lan --stack old --cloud lab > old.yaml\n  berth apply -f old.yaml",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if all && len(wanted) > 0 {
				return errors.New("--all takes the whole project; give it, or name resources")
			}
			if !all && len(wanted) == 0 {
				return errors.New("nothing to import; give --all, or name a resource with --server, --network or another flag of `berth import --help`")
			}
			if s.stack == "" {
				return errors.New("no stack given; name the one that is to adopt them with --stack")
			}
			stack, err := a.stackFromFlags(s)
			if err != nil {
				return err
			}
			return a.inspect(cmd.Context(), stack, timeout, func(ctx context.Context, d connect.Driver) error {
				imported, err := importNamed(ctx, d, stack, wanted)
				if err != nil {
					return err
				}
				if err := display.Omissions(a.stdout, imported.Omissions); err != nil {
					return err
				}
				return display.Manifests(a.stdout, append([]v1alpha1.Object{stack}, imported.Objects...))
			})
		},
	}
	for _, flag := range importFlags {
		cmd.Flags().Func(flag.name, fmt.Sprintf("a %s, by `ID|NAME` (repeatable)", flag.Type), func(text string) error {
			if text == "" {
				return errEmpty
			}
			wanted = append(wanted, named{flag.Type, text})
			return nil
		})
	}
	cmd.Flags().BoolVar(&all, "all", false, "all of the project that no stack or other controller has")
	stackFlag(cmd, &s.stack, "the name of the stack that is to adopt them")
	s.addProjectFlags(cmd)
	timeoutFlag(cmd, &timeout, readTimeout)
	return cmd
}

// importNamed takes the whole project if nothing is named.
func importNamed(ctx context.Context, d connect.Driver, stack *v1alpha1.Stack, wanted []named) (cloud.Imported, error) {
	if len(wanted) == 0 {
		return importer.Project(ctx, d, stack)
	}
	var selectors []cloud.Selector
	for _, resource := range wanted {
		id, err := resource.id(ctx, d)
		if err != nil {
			return cloud.Imported{}, err
		}
		if !slices.ContainsFunc(selectors, func(s cloud.Selector) bool { return s.ID == id }) {
			selectors = append(selectors, cloud.Selector{Type: resource.Type, ID: id})
		}
	}
	return importer.Selected(ctx, d, stack, selectors)
}

// id tries the text as an ID first, since anybody can give a resource another's ID for a name.
func (n named) id(ctx context.Context, d connect.Driver) (string, error) {
	for _, selector := range []cloud.Selector{{Type: n.Type, ID: n.text}, {Type: n.Type, Name: n.text}} {
		found, err := d.Find(ctx, selector)
		if err != nil {
			return "", fmt.Errorf("looking for %s %q: %w", n.Type, n.text, err)
		}
		var ids []string
		for _, resource := range found {
			if selector.Matches(resource) && resource.State != cloud.Gone {
				ids = append(ids, resource.ID)
			}
		}
		if slices.Sort(ids); len(ids) > 1 {
			return "", fmt.Errorf("more than one %s is named %q; give one of the IDs %s", n.Type, n.text, strings.Join(ids, ", "))
		} else if len(ids) == 1 {
			return ids[0], nil
		}
	}
	return "", fmt.Errorf("no %s has the ID or name %q; give its ID or its exact name in the cloud, and check --cloud and --region", n.Type, n.text)
}
