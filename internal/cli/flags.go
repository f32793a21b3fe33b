package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/cloud"
)

// checked is a flag whose value is parsed, and so refused, as the command line is read.
type checked[T any] struct {
	value *T
	kind  string
	parse func(string) (T, error)
}

func (c checked[T]) Type() string { return c.kind }

func (c checked[T]) String() string {
	if duration, ok := any(*c.value).(time.Duration); ok {
		return short(duration)
	}
	if text := fmt.Sprint(*c.value); text != "[]" {
		return text
	}
	return ""
}

// short writes a duration as a user would: 1h, and not 1h0m0s.
func short(duration time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(duration.String())
}

func (c checked[T]) Set(text string) (err error) {
	*c.value, err = c.parse(text)
	return err
}

// errEmpty refuses an empty value, so that an unset shell variable cannot select the default.
var errEmpty = errors.New("it is empty")

func nameFlag(cmd *cobra.Command, value *string, name, usage string) {
	textFlag(cmd, value, name, "NAME", usage)
}

func textFlag(cmd *cobra.Command, value *string, name, kind, usage string) {
	cmd.Flags().Var(checked[string]{value, kind, func(text string) (string, error) {
		if text == "" {
			return "", errEmpty
		}
		return text, nil
	}}, name, usage)
}

func listFlag(cmd *cobra.Command, values *[]string, name, letter, kind, usage string) {
	cmd.Flags().VarP(checked[[]string]{values, kind, func(text string) ([]string, error) {
		if text == "" {
			return nil, errEmpty
		}
		return append(*values, text), nil
	}}, name, letter, usage+" (repeatable)")
}

func stackFlag(cmd *cobra.Command, value *string, usage string) {
	cmd.Flags().Var(checked[string]{value, "NAME", func(text string) (string, error) {
		if !cloud.IsLabel(text, cloud.MaxStackName) {
			return "", fmt.Errorf("a stack's name has up to %d lower-case letters, digits and inner hyphens", cloud.MaxStackName)
		}
		return text, nil
	}}, "stack", usage)
}

func keysFlag(cmd *cobra.Command, keys *[]cloud.Key, name, usage string) {
	cmd.Flags().Var(checked[[]cloud.Key]{keys, "KIND/NAME", func(text string) ([]cloud.Key, error) {
		key, err := cloud.ParseObjectKey(text)
		return append(*keys, key), err
	}}, name, usage+" (repeatable)")
}

func timeoutFlag(cmd *cobra.Command, value *time.Duration, initial time.Duration) {
	*value = initial
	cmd.Flags().Var(checked[time.Duration]{value, "DURATION", func(text string) (time.Duration, error) {
		if timeout, err := time.ParseDuration(text); err == nil && timeout > 0 {
			return timeout, nil
		}
		return 0, errors.New("it must be a positive duration, such as 90s or 2h")
	}}, "timeout", "give up after this long")
}

func durationFlag(cmd *cobra.Command, value *time.Duration, name, usage string) {
	cmd.Flags().Var(checked[time.Duration]{value, "DURATION", func(text string) (time.Duration, error) {
		if duration, err := time.ParseDuration(text); err == nil && duration >= 0 {
			return duration, nil
		}
		return 0, errors.New("it must be 0 or a duration in ms, s, m or h, such as 50ms or 48h")
	}}, name, usage)
}

func countFlag(cmd *cobra.Command, value *int, name, usage string) {
	cmd.Flags().Var(checked[int]{value, "N", func(text string) (int, error) {
		if count, err := strconv.Atoi(text); err == nil && count > 0 {
			return count, nil
		}
		return 0, errors.New("it must be a whole number, 1 or more")
	}}, name, usage)
}

func shareFlag(cmd *cobra.Command, value *float64, name, usage string) {
	cmd.Flags().Var(checked[float64]{value, "SHARE", func(text string) (float64, error) {
		if share, err := strconv.ParseFloat(text, 64); err == nil && share >= 0 && share <= 1 {
			return share, nil
		}
		return 0, errors.New("it must be a number from 0 to 1")
	}}, name, usage)
}

// The output formats.
const (
	formatText    = "text"
	formatJSON    = "json"
	formatYAML    = "yaml"
	formatWide    = "wide"
	formatAnsible = "ansible"
	formatDot     = "dot"
	formatMermaid = "mermaid"
)

// encoders holds the formats that can write any value.
var encoders = map[string]func(io.Writer, any) error{formatJSON: display.JSON, formatYAML: display.YAML}

func outputFlag(cmd *cobra.Command, value *string, further ...string) {
	formatFlag(cmd, value, append([]string{formatText, formatJSON, formatYAML}, further...))
}

func formatFlag(cmd *cobra.Command, value *string, formats []string) {
	*value = formatText
	cmd.Flags().VarP(checked[string]{value, "FORMAT", func(text string) (string, error) {
		if text = strings.ToLower(text); !slices.Contains(formats, text) {
			return "", fmt.Errorf("the formats are %s", strings.Join(formats, ", "))
		}
		return text, nil
	}}, "output", "o", "one of "+strings.Join(formats, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}
