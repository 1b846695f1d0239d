package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/renderers/terminal"
)

const (
	maxInput = engine.MaxPrompt
	// idleInput is how long stdin may stay open before the user is told what berth waits for.
	idleInput = time.Second
)

// readPrompt joins the arguments and whatever is piped in.
func (a *app) readPrompt(ctx context.Context, args []string) (string, error) {
	prompt := strings.TrimSpace(strings.Join(args, " "))
	if !terminal.Is(a.stdin) {
		input, err := a.awaitInput(ctx)
		if err != nil {
			return "", err
		}
		if prompt == "" || prompt == "-" {
			prompt = input
		} else if input != "" {
			prompt += "\n\n" + input
		}
	}
	if strings.TrimSpace(prompt) == "" {
		return "", usagef("there is no prompt: give one as an argument, or pipe it in")
	}
	return prompt, nil
}

func (a *app) awaitInput(ctx context.Context) (string, error) {
	var input string
	read := make(chan error, 1)
	go func() {
		var err error
		input, err = readText(a.stdin)
		read <- err
	}()
	for idle := time.After(idleInput); ; {
		select {
		case err := <-read:
			return input, err
		case <-idle:
			a.warn("waiting for the end of standard input; if there is none to read, add < /dev/null")
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

// readText reads UTF-8, or the UTF-16 with a byte order mark that PowerShell writes.
func readText(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxInput+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("read standard input: %w", err)
	case len(text) > maxInput:
		return "", fmt.Errorf("standard input is over the limit of %d MiB: save it to a file, and name that in the prompt", maxInput>>20)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return "", errors.New("standard input is not UTF-8 text: convert it first, such as with iconv")
	}
	return strings.TrimRight(string(text), " \t\r\n"), nil
}
