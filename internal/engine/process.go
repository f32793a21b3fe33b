package engine

import (
	"fmt"
	"os"
	"os/user"
)

// ThisProcess returns an Options.Holder that tells another writer where to look for this one.
func ThisProcess() string {
	name := "unknown"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return fmt.Sprintf("%s@%s (%d)", name, host, os.Getpid())
}
