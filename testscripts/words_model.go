package testscripts

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file has the words that script the model, and look at what it was sent.

// scripted is what a scenario has said about its model's replies.
type scripted struct {
	script string
	// counted is one more than the number in the last "requests", or 0.
	counted int
	// unseen has the texts of every "! see".
	unseen []string
}

func (sc *scene) addScript(text string) error {
	sc.script += text + "\n"
	return sc.model.Add(text)
}

// checkRepliesUsed fails for a reply that no request took, unless the scenario shows that it meant
// that: by counting all the requests, or by checking that the reply's text is not in sight.
func (sc *scene) checkRepliesUsed() error {
	const grace = 5 * time.Second // for a request that the last word set off
	ctx, cancel := context.WithTimeout(context.Background(), min(grace, sc.patience))
	defer cancel()
	if !slices.ContainsFunc(sc.windows, (*window).running) {
		cancel()
	}
	return poll(ctx, func() error {
		unused := slices.DeleteFunc(sc.model.Unused(), func(reply string) bool {
			return slices.ContainsFunc(sc.unseen, func(text string) bool { return occurrences(reply, text) > 0 })
		})
		if len(unused) == 0 || sc.counted == len(sc.model.Requests())+1 {
			return nil
		}
		return fmt.Errorf("no request took these replies: %q; if one may go unused, give it the line \"optional\"", unused)
	})
}

func (sc *scene) reply(_ context.Context, lines []string) error {
	return sc.addScript(strings.Join(lines, "\n"))
}

func (sc *scene) replies(_ context.Context, args []string) error {
	return sc.addScript(sc.ts.ReadFile(args[0]))
}

func (sc *scene) held(ctx context.Context, args []string) error {
	name := optional(args, 0)
	if !regexp.MustCompile(`(?m)^\s*hold *"?` + regexp.QuoteMeta(name) + `"?\s*$`).MatchString(sc.script) {
		return fmt.Errorf("no reply so far has the line %q", strings.TrimSpace("hold "+name))
	}
	if err := sc.model.AwaitHold(ctx, name); err != nil {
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
	n := len(sc.model.Requests())
	if strconv.Itoa(n) != args[0] {
		return fmt.Errorf("the model has had %d requests, not %s", n, args[0])
	}
	sc.counted = n + 1
	return nil
}
