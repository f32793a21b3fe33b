package cli

import (
	"bufio"
	"context"
	"errors"
	"strings"

	"github.com/charmbracelet/x/term"

	"github.com/berth/berth/internal/engine"
)

// ask returns nil if the user says yes.
func (a *app) ask(ctx context.Context, question string) error {
	if !term.IsTerminal(a.stdin.Fd()) {
		return errors.New("the plan needs confirmation, and stdin is not a terminal; run again with --yes")
	}
	a.errScreen.Ask(question + " [y/N]")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
	case text := <-answer:
		if text == "y" || text == "yes" {
			return nil
		}
	}
	return engine.ErrDeclined
}
