//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
)

const serverCount, skillCount = 10, 100

// setups measures with no setup and with one, in pairs, so that both meet the same load. The order in a pair
// is random, because a launch also pays for what the run before it left in the store.
func (t *trial) setups(ctx context.Context) error {
	aside, inForce := filepath.Join(t.scratch, "setup"), filepath.Join(t.scratch, ".config", "berth")
	if err := errors.Join(writeSetup(aside), os.MkdirAll(filepath.Dir(inForce), 0o700)); err != nil {
		return err
	}
	ways := []func() error{
		func() error { return t.work(ctx, withNone) },
		func() error {
			if err := os.Rename(aside, inForce); err != nil {
				return err
			}
			return errors.Join(t.work(ctx, withSetup), t.checkSetup(), os.Rename(inForce, aside))
		},
	}
	for range t.few() {
		for _, i := range rand.Perm(len(ways)) {
			if err := ways[i](); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkSetup fails unless the model was last offered the skills and a server's tools.
func (t *trial) checkSetup() error {
	var tools []string
	if requests := t.model.Requests(); len(requests) > 0 {
		tools = requests[len(requests)-1].Tools
	}
	if !slices.Contains(tools, "Skill") || !slices.Contains(tools, "mcp__server0__echo") {
		return fmt.Errorf("the setup was not in force: the model's tools were %q", tools)
	}
	return nil
}

// work launches, and then has three turns, each followed by New Task. The first turn starts the servers, and is not timed.
func (t *trial) work(ctx context.Context, with string) error {
	return t.withTerminal(ctx, func(term *terminal) error {
		if _, err := term.press("x", shows(composer+"x")); err != nil {
			return err
		}
		t.record(rowSetupLaunch+with, milliseconds(term.drawn.Sub(term.launched)))
		for n := range 3 {
			turn, err := term.pressLater("go\r", replied)
			if err != nil {
				return err
			}
			newTask, err := term.pressLater(ctrlN, lacks(replyMark))
			if err != nil {
				return err
			}
			if t.record(rowNewTask+with, milliseconds(newTask)); n > 0 {
				t.record(rowSetupTurn+with, milliseconds(turn))
			}
		}
		return nil
	})
}

// writeSetup fills a config folder with skills of 4 KB, and with servers that are this program.
func writeSetup(dir string) error {
	for n := range skillCount {
		folder := filepath.Join(dir, "skills", fmt.Sprint("skill", n))
		text := "---\ndescription: " + strings.Repeat("Use it for such work. ", 10) + "\n---\n" + strings.Repeat("Take the next step.\n", 190)
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(text), 0o600)); err != nil {
			return err
		}
	}
	var config []byte
	server := mcptest.Command("small")
	for n := range serverCount {
		config = fmt.Appendf(config, "[mcp.server%d]\ncommand = %q\nargs = %s\n", n, server.Command, plainjson.Raw(server.Args))
	}
	return os.WriteFile(filepath.Join(dir, "config.toml"), config, 0o600)
}
