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
	"time"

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
			return errors.Join(t.work(ctx, withSetup), os.Rename(inForce, aside))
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

// offersSetup reports whether the model was last offered the skills and each server's tools.
func (t *trial) offersSetup() bool {
	requests := t.model.Requests()
	tools := requests[len(requests)-1].Tools
	for n := range serverCount {
		if !slices.Contains(tools, fmt.Sprintf("mcp__server%d__echo", n)) {
			return false
		}
	}
	return slices.Contains(tools, "Skill")
}

// work launches, and then has turns, each followed by New Task. Two are timed, after one that had all that is set up.
func (t *trial) work(ctx context.Context, with string) error {
	return t.withTerminal(ctx, func(term *terminal) error {
		if _, err := term.press("x", shows(composer+"x")); err != nil {
			return err
		}
		t.record(rowSetupLaunch+with, milliseconds(term.drawn.Sub(term.launched)))
		for warm, timed := false, 0; timed < 2; warm = warm || with == withNone || t.offersSetup() {
			if !warm && time.Since(term.launched) > patience {
				return errors.New("the model was never offered the skills and all the servers' tools")
			}
			turn, err := term.pressLater("go\r", replied)
			if err != nil {
				return err
			}
			newTask, err := term.pressLater(ctrlN, lacks(replyMark))
			if err != nil {
				return err
			}
			if t.record(rowNewTask+with, milliseconds(newTask)); warm {
				t.record(rowSetupTurn+with, milliseconds(turn))
				timed++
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
