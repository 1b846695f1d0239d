package testscripts

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// This file has the words that script the model, and look at what it was sent.

func (sc *scene) reply(_ context.Context, lines []string) error {
	return sc.model.Add(strings.Join(lines, "\n"))
}

func (sc *scene) replies(_ context.Context, args []string) error {
	return sc.model.Add(sc.ts.ReadFile(args[0]))
}

func (sc *scene) held(ctx context.Context, args []string) error {
	if err := sc.model.AwaitHold(ctx, optional(args, 0)); err != nil {
		return fmt.Errorf("no reply has come to that hold, after %d requests: %w", len(sc.model.Requests()), err)
	}
	return nil
}

func (sc *scene) release(_ context.Context, args []string) error {
	sc.model.Release(optional(args, 0))
	return nil
}

// request prints the nth request, for "stdout" to search.
func (sc *scene) request(ctx context.Context, args []string) error {
	n, err := strconv.Atoi(args[0])
	if err != nil || n < 1 {
		return errUsage
	}
	r, err := sc.model.AwaitRequest(ctx, n)
	if err != nil {
		return fmt.Errorf("the model has had %d requests: %w", len(sc.model.Requests()), err)
	}
	out := sc.ts.Stdout()
	fmt.Fprintf(out, "model: %s\nthinking: %s\ntools: %s\nsystem: %s\n", r.Model, r.Thinking, strings.Join(r.Tools, " "), r.System)
	for _, m := range r.Messages {
		fmt.Fprintf(out, "%s: %s\n", m.Role, m.Text)
		for _, image := range m.Images {
			fmt.Fprintf(out, "image: %s\n", image)
		}
		for _, call := range m.Calls {
			fmt.Fprintf(out, "call: %s %s\n", call.Name, call.Args)
		}
	}
	return nil
}

func (sc *scene) requests(_ context.Context, args []string) error {
	if n := strconv.Itoa(len(sc.model.Requests())); n != args[0] {
		return fmt.Errorf("the model has had %s requests, not %s", n, args[0])
	}
	return nil
}
