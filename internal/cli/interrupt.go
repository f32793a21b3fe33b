package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

var errInterrupted = errors.New("it was interrupted")

// untilInterrupted returns a context that the first SIGINT, SIGTERM or SIGHUP ends. A SIGINT or SIGTERM after it ends the process.
func untilInterrupted(parent context.Context, announce func()) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	// A reader that goes away, as head does, must not kill a run that holds a lease.
	signal.Ignore(syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// Listening for it would undo nohup.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	announced := make(chan struct{})
	go func() {
		if _, open := <-signals; !open {
			close(announced)
			return
		}
		cancel(errInterrupted)
		// A screen that is stuck must not hold up the second signal.
		go func() {
			defer close(announced)
			announce()
		}()
		for next := range signals {
			// When a terminal closes, both the shell and the kernel send SIGHUP.
			if next != syscall.SIGHUP {
				os.Exit(exitFailure)
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		<-announced
		cancel(nil)
	}
}
