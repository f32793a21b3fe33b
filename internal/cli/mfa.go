package cli

import (
	"context"
	"fmt"

	"github.com/charmbracelet/x/term"
)

// askMFACode reads from a pipe as well as from a terminal, and no further than its line.
func (a *app) askMFACode(ctx context.Context, device string) (string, error) {
	if term.IsTerminal(a.stdin.Fd()) {
		a.errScreen.Ask("MFA code for " + device + ":")
	}
	answer := make(chan string, 1)
	go func() {
		var code string
		_, _ = fmt.Fscanln(a.stdin, &code) // Without a code, the driver says what to do.
		answer <- code
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case code := <-answer:
		return code, nil
	}
}
