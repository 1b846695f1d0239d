//go:build linux

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
)

const (
	composer  = "❯ "
	replyMark = "endofreply"
	turns     = 20
	wordRate  = 50 // a second, in each of the turns
)

// script answers the prompt "stream" for a duration, "flood" for longer than it is watched,
// and any other with a screenful at once.
func script(d time.Duration) string {
	return fmt.Sprintf("when stream\nalways\nusage 1 1\nwords %d %d\ntext %s\n\n", int(d.Seconds()*wordRate), wordRate, replyMark) +
		fmt.Sprintf("when flood\nalways\nusage 1 1\nwords %d %d\n\n", 120*floodRate, floodRate) +
		fmt.Sprintf("always\nwords 400\ntext %s\n", replyMark)
}

func replied(screen string) bool {
	return strings.Contains(screen, replyMark) && !strings.Contains(screen, "Esc Stop")
}

// listed looks for the project that follows the open one in the sidebar.
func (t *trial) listed(screen string) bool {
	next := t.size - 1
	if next%projectCount == 0 {
		next--
	}
	return strings.Contains(screen, filepath.Base(t.store.project(next)))
}

// launches also opens the long task, so that each time the renderer has not seen it before.
func (t *trial) launches(ctx context.Context) error {
	for range t.few() {
		err := t.withTerminal(ctx, func(term *terminal) error {
			t.record(rowFirstFrame, milliseconds(term.drawn.Sub(term.launched)))
			if _, err := term.press("x", shows(composer+"x")); err != nil {
				return err
			}
			t.record(rowEcho, milliseconds(term.drawn.Sub(term.launched)))
			if err := term.await(t.listed); err != nil {
				return err
			}
			t.record(rowListed, milliseconds(term.drawn.Sub(term.launched)))
			took, err := term.pressLater(altDown, shows(fmt.Sprint(endMark, t.size)))
			t.record(rowOpenLong, milliseconds(took))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) rest(ctx context.Context) error {
	return t.withTerminal(ctx, func(term *terminal) error {
		before, err := term.readAfter(t.idle / 2)
		if err != nil {
			return err
		}
		after, err := term.readAfter(t.idle)
		t.record(rowRSS, after.host.rss+after.renderer.rss)
		t.record(rowPSS, after.host.pss+after.renderer.pss)
		t.record(rowCPU, after.cpuSince(before))
		return err
	})
}

func (t *trial) keys(ctx context.Context) error {
	marks := regexp.MustCompile(endMark + `\d+`)
	return t.withTerminal(ctx, func(term *terminal) error {
		if err := term.await(t.listed); err != nil {
			return err
		}
		if _, err := term.pressLater(altDown, marks.MatchString); err != nil {
			return err
		}
		// Each step opens a task that this renderer has not seen, of which there are only so many.
		err := t.sample(rowOpen, min(t.samples/4, t.size/2), func() (time.Duration, error) {
			left := marks.FindString(term.screen.String())
			return term.pressLater(altDown, func(screen string) bool {
				mark := marks.FindString(screen)
				return mark != "" && mark != left
			})
		})
		if err != nil {
			return err
		}
		typed := ""
		err = t.sample(rowKey, min(t.samples/4, columns/2), func() (time.Duration, error) {
			typed += "x"
			return term.pressLater("x", shows(composer+typed))
		})
		if err != nil {
			return err
		}
		// After a turn the project has no empty task, so each press has to create one.
		return t.sample(rowNewTask, t.samples/4, func() (time.Duration, error) {
			if _, err := term.press("go\r", replied); err != nil {
				return 0, err
			}
			return term.pressLater(ctrlN, lacks(replyMark))
		})
	})
}

// streams watches the last of twenty turns, and reads the memory at each tenth of their time.
func (t *trial) streams(ctx context.Context) error {
	return t.withTerminal(ctx, func(term *terminal) error {
		for range turns {
			if _, err := term.press(ctrlN, lacks(" word")); err != nil {
				return err
			}
			if _, err := term.press("stream\r", shows(" word")); err != nil {
				return err
			}
		}
		for pause := time.Duration(0); len(t.memory) <= 10; pause = t.streaming / 10 {
			r, err := term.readAfter(pause)
			if err != nil {
				return err
			}
			t.memory = append(t.memory, r)
		}
		// The end of so long a reply is not on the screen.
		if err := term.await(lacks("Esc Stop")); err != nil {
			return err
		}
		return t.withHost(ctx, func(c *client) error { return checkReplies(ctx, c) })
	})
}

// checkReplies fails unless each of the latest tasks ends with a whole reply.
func checkReplies(ctx context.Context, c *client) error {
	list, err := contract.SessionList.Call(ctx, c, contract.ListParams{Limit: turns})
	for _, session := range list.Sessions {
		got, err := contract.SessionGet.Call(ctx, c, contract.GetParams{ID: session.ID})
		if err != nil {
			return err
		}
		if m := got.Session.Messages; len(m) != 2 || !strings.HasSuffix(m[1].Content, replyMark) {
			return fmt.Errorf("the turn in %s did not finish", session.ID)
		}
	}
	return err
}
