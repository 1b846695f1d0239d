package testscripts

import (
	"context"
	"fmt"
	"strings"
)

// This file has the words that wait until a window shows something.

func (sc *scene) see(ctx context.Context, texts []string) error {
	once := texts[0] == "-once"
	if once {
		texts = texts[1:]
	}
	return sc.watch(ctx, texts, func(text string, n int) error {
		switch {
		case n == 0:
			return fmt.Errorf("%q is not in sight", text)
		case once && n > 1:
			return fmt.Errorf("%q is in sight %d times", text, n)
		}
		return nil
	})
}

func (sc *scene) seeNo(ctx context.Context, texts []string) error {
	sc.unseen = append(sc.unseen, texts...)
	return sc.watch(ctx, texts, func(text string, n int) error {
		if n == 0 {
			return nil
		}
		if appender, ok := sc.front.driver.(Appender); ok {
			if withdrawn, err := appender.Withdrawn(ctx, text); withdrawn || err != nil {
				return err
			}
		}
		return fmt.Errorf("%q is in sight", text)
	})
}

// watch waits for one screen on which every text occurs as often as check wants it to.
func (sc *scene) watch(ctx context.Context, texts []string, check func(text string, n int) error) error {
	if sc.front == nil {
		return errNoWindow
	}
	if len(texts) == 0 {
		return errUsage
	}
	return poll(ctx, func() error {
		screen, err := sc.front.screen(ctx)
		for i := 0; i < len(texts) && err == nil; i++ {
			err = check(texts[i], occurrences(screen, texts[i]))
		}
		return err
	})
}

// occurrences counts text on a screen. White space is the renderer's business.
func occurrences(screen, text string) int { return strings.Count(squeeze(screen), squeeze(text)) }

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func (sc *scene) draft(ctx context.Context, args []string) error {
	composer := ability[Composer](sc)
	return poll(ctx, func() error {
		draft, err := composer.Draft(ctx)
		if err == nil && squeeze(draft) != squeeze(args[0]) {
			return fmt.Errorf("the composer holds %q, not %q", draft, args[0])
		}
		return err
	})
}

func (sc *scene) rows(ctx context.Context, args []string) error {
	want, err := parseTasks(rowMarks(), args...)
	if err != nil {
		return err
	}
	sidebar := ability[Sidebar](sc)
	return poll(ctx, func() error {
		rows, err := sidebar.Rows(ctx)
		if err != nil {
			return err
		}
		var shown []task
		for _, row := range rows {
			shown = append(shown, taskOfRow(row))
		}
		return compareTasks("the sidebar", shown, want)
	})
}

func (sc *scene) offers(ctx context.Context, args []string) error {
	if args[0] != "send" && args[0] != "stop" {
		return errUsage
	}
	stopper := ability[Stopper](sc)
	return poll(ctx, func() error {
		canStop, err := stopper.CanStop(ctx)
		if err == nil && canStop != (args[0] == "stop") {
			return fmt.Errorf("the window does not offer %s", args[0])
		}
		return err
	})
}
