package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/manifest"
)

// selection is the flags that say which stack, in which cloud project, a command is about.
type selection struct {
	files                []string
	stack, cloud, region string
	// prunes is set when what the files lack is removed.
	prunes bool
}

func (s *selection) addProjectFlags(cmd *cobra.Command) {
	nameFlag(cmd, &s.cloud, "cloud", "the OpenStack cloud, an entry of clouds.yaml")
	nameFlag(cmd, &s.region, "region", "the region; without files or --cloud, an AWS region")
}

func (s *selection) addFlags(cmd *cobra.Command) {
	listFlag(cmd, &s.files, "filename", "f", "FILE", "a manifest, a folder of them, or - for stdin")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	stackFlag(cmd, &s.stack, "the stack's name; it overrides the files")
	s.addProjectFlags(cmd)
}

// readFiles returns the objects of the files, which are valid and possible on their cloud.
func (a *app) readFiles(s selection) (*cloud.Objects, error) {
	if len(s.files) == 0 {
		return nil, errors.New("no manifest given; name a file, a folder or - with -f")
	}
	return manifest.Read(s.files, a.stdin, manifest.Options{
		Stack: s.stack, Cloud: s.cloud, Region: s.region, NoEmptyFiles: s.prunes,
		Check: connect.Check,
	})
}

// findStack returns the Stack of the files with their objects or, without files, a Stack made from the flags.
func (a *app) findStack(s selection) (*v1alpha1.Stack, *cloud.Objects, error) {
	if len(s.files) > 0 {
		objects, err := a.readFiles(s)
		if err != nil {
			return nil, nil, err
		}
		return objects.Stack, objects, nil
	}
	if s.stack == "" {
		return nil, nil, errors.New("no stack given; name it with --stack, or its manifests with -f")
	}
	stack, err := a.stackFromFlags(s)
	return stack, nil, err
}

func (a *app) stackFromFlags(s selection) (*v1alpha1.Stack, error) {
	stack := &v1alpha1.Stack{}
	stack.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Stack"))
	stack.Name = s.stack
	switch {
	case s.cloud == "" && s.region != "":
		stack.Spec.AWS = &v1alpha1.AWSCloud{Region: s.region}
	case s.cloud != "" || a.sandbox || os.Getenv("OS_CLOUD") != "" || os.Getenv("OS_AUTH_URL") != "":
		stack.Spec.OpenStack = &v1alpha1.OpenStackCloud{Cloud: s.cloud, Region: s.region}
	default:
		return nil, errors.New("no cloud given; use --cloud NAME (or OS_CLOUD) for OpenStack, --region NAME for AWS, or --sandbox")
	}
	return stack, nil
}

// projectFlags returns the flags that lead another command to the Stack's cloud project, each after a space.
func (a *app) projectFlags(stack *v1alpha1.Stack) (flags string) {
	if aws, openStack := stack.Spec.AWS, stack.Spec.OpenStack; aws != nil {
		flags = " --region " + aws.Region
	} else if openStack.Cloud != "" {
		flags = " --cloud " + openStack.Cloud
		if openStack.Region != "" {
			flags += " --region " + openStack.Region
		}
	}
	if a.sandbox {
		flags += " --sandbox"
	}
	return flags
}

// hintAtAWS follows the news that nothing was found, where only --sandbox chose the cloud.
func (a *app) hintAtAWS(screen *display.Screen, s selection) {
	if a.sandbox && len(s.files) == 0 && s.cloud == "" && s.region == "" {
		screen.Say("To look on the sandbox's AWS, add --region NAME.")
	}
}
