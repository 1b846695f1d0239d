package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/pkg/contract"
)

// A choiceFlag takes one of a few words.
type choiceFlag[T ~string] struct {
	value   T
	options []T
}

func (f *choiceFlag[T]) define(cmd *cobra.Command, name, usage string) {
	cmd.Flags().Var(f, name, usage+": "+strings.Join(f.words(), ", "))
	completeWith(cmd, name, f.words()...)
}

func (f *choiceFlag[T]) words() (words []string) {
	for _, option := range f.options {
		words = append(words, string(option))
	}
	return words
}

func (f *choiceFlag[T]) Type() string   { return "WORD" }
func (f *choiceFlag[T]) String() string { return string(f.value) }

func (f *choiceFlag[T]) Set(text string) error {
	if f.value = T(strings.ToLower(strings.TrimSpace(text))); !slices.Contains(f.options, f.value) {
		return fmt.Errorf("use one of %s", strings.Join(f.words(), ", "))
	}
	return nil
}

// A ruleFlag adds a rule each time it is given.
type ruleFlag struct {
	rules *[]contract.Rule
	deny  bool
}

func (f ruleFlag) Type() string   { return "RULE" }
func (f ruleFlag) String() string { return "" }

func (f ruleFlag) Set(pattern string) error {
	*f.rules = append(*f.rules, contract.Rule{Pattern: pattern, Deny: f.deny})
	return permission.CheckRule(pattern)
}

// A timeoutFlag is the value of --timeout.
type timeoutFlag time.Duration

var errTimeUp = errors.New("the time is up")

func (f *timeoutFlag) Type() string { return "DURATION" }

func (f *timeoutFlag) String() string {
	if *f == 0 {
		return ""
	}
	return time.Duration(*f).String()
}

func (f *timeoutFlag) Set(text string) error {
	text = strings.TrimSpace(text)
	limit, err := time.ParseDuration(text)
	if strings.Trim(text, "0123456789.") == "" { // seconds, as for timeout(1)
		limit, err = time.ParseDuration(text + "s")
	}
	if err != nil || limit <= 0 {
		return errors.New("give a time above zero, such as 90s or 10m")
	}
	*f = timeoutFlag(limit)
	return nil
}

func (f *timeoutFlag) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if *f == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, time.Duration(*f), fmt.Errorf("%w: stopped after the --timeout of %s", errTimeUp, f))
}

// readAttachments reads the files of --attach. One may be a pipe, as in --attach <(git diff).
func readAttachments(paths []string) (files []contract.File, err error) {
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("--attach: %w", err)
		}
		data, err := io.ReadAll(io.LimitReader(f, contract.MaxAttachment+1))
		if err = errors.Join(err, f.Close()); err != nil {
			return nil, fmt.Errorf("--attach: %w", err)
		}
		if len(data) > contract.MaxAttachment {
			return nil, fmt.Errorf("--attach: %s is over the limit of %d MiB; name its path in the prompt instead", path, contract.MaxAttachment>>20)
		}
		files = append(files, contract.File{Name: filepath.Base(path), Data: data})
	}
	return files, nil
}
