package rig

import (
	"fmt"
	"os"
	"strings"
)

// PeakKiB returns the most resident memory that a running process has had, by Linux's high-water mark, or 0 once it has ended.
// The figure that wait gives would include what this process held when it forked.
func PeakKiB(pid int) (peak int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &peak)
	return peak
}
