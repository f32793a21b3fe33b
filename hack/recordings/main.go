// Recordings checks the AWS driver and sandbox against replies of real AWS that other projects have recorded.
//
//	go run ./hack/recordings FOLDER...
//
// A folder holds placebo files or VCR cassettes, at any depth. Nothing is sent anywhere. It exits 1 if the
// driver misreads a reply or the sandbox gives another error. Other differences are notes, for a person to judge.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "recordings:", err)
		os.Exit(1)
	}
}

// findings holds the recordings that show each finding.
type findings map[string][]string

func (f findings) add(r *recording, format string, args ...any) {
	text := r.action + ": " + fmt.Sprintf(format, args...)
	if !slices.Contains(f[text], r.source) {
		f[text] = append(f[text], r.source)
	}
}

func (f findings) print(out io.Writer, label string) {
	for _, text := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(out, "%s: %s (%d, as in %s)\n", label, text, len(f[text]), f[text][0])
	}
}

func run(ctx context.Context, folders []string, out io.Writer) error {
	recordings, err := load(folders)
	if err != nil {
		return err
	}
	if len(recordings) == 0 {
		return errors.New("found no reply of EC2 or Elastic Load Balancing; name a folder of placebo files or VCR cassettes")
	}
	sample, err := sampleSandbox(ctx)
	if err != nil {
		return fmt.Errorf("sampling the sandbox: %w", err)
	}
	c := &comparison{sample: sample, faults: findings{}, notes: findings{}, matters: map[string]bool{}}
	if c.replayer, err = newReplayer(ctx, sample); err != nil {
		return err
	}
	counts, compared := map[string]int{}, 0
	for _, r := range recordings {
		if sample.outputs[r.action] != nil {
			c.compare(ctx, r)
			counts[r.action]++
			compared++
		}
	}
	for _, action := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(out, "%4d %s\n", counts[action], action)
	}
	c.notes.print(out, "note")
	c.faults.print(out, "fault")
	fmt.Fprintf(out, "read %d replies, and compared the %d that answer Berth's calls\n", len(recordings), compared)
	if len(c.faults) > 0 {
		return fmt.Errorf("%d faults", len(c.faults))
	}
	return nil
}
