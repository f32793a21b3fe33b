package bench

import (
	"bytes"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/examples"
	"github.com/berth/berth/test/rig"
)

// fleet returns examples/fleet.yaml with that many servers, on a subnet that has room for them.
func fleet(tb testing.TB, servers int) string {
	data, err := examples.Files.ReadFile("fleet.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	text := strings.Replace(string(data), "replicas: 20", fmt.Sprint("replicas: ", servers), 1)
	if servers > 8000 {
		text = strings.Replace(text, "10.77.0.0/18", "10.77.0.0/16", 1)
	}
	return text
}

type binary string

var otherBinary = flag.String("binary", "", "the absolute path of another berth to measure, such as the last release's")

func build(b *testing.B) binary {
	if *otherBinary != "" {
		return binary(*otherBinary)
	}
	path := filepath.Join(b.TempDir(), "berth")
	if output, err := exec.Command("go", "build", "-o", path, "../../cmd/berth").CombinedOutput(); err != nil {
		b.Fatalf("building berth: %v\n%s", err, output)
	}
	return binary(path)
}

// cost is what one process took.
type cost struct {
	wall, cpu time.Duration
	peakMiB   int
}

func (path binary) run(b *testing.B, cloudsYAMLPath, manifest string, args ...string) cost {
	var output bytes.Buffer
	command := exec.Command(string(path), args...)
	command.Env = []string{"OS_CLIENT_CONFIG_FILE=" + cloudsYAMLPath, "HOME=" + b.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(manifest), &output, &output
	began := time.Now()
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	var c cost
	for {
		select {
		case err := <-ended:
			if err != nil {
				b.Fatalf("berth %v: %v\n%s", args, err, output.Bytes()[max(0, output.Len()-4000):])
			}
			c.wall, c.cpu = time.Since(began), command.ProcessState.UserTime()+command.ProcessState.SystemTime()
			return c
		case <-time.After(10 * time.Millisecond):
			c.peakMiB = max(c.peakMiB, rig.PeakKiB(command.Process.Pid)>>10)
		}
	}
}
