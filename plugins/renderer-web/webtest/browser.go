// Package webtest works the web renderer in a real Chromium, for tests and benchmarks.
//
// The browser is the one that BERTH_CHROMIUM names, or else one on PATH. All tabs of a
// process share it; call [Stop] from TestMain to end it and remove its profile.
package webtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/chromedp/chromedp"
)

// browser is started by the first tab. Starting one costs more than most tests do.
var browser struct {
	sync.Mutex
	ctx  context.Context
	stop func()
}

func find() (string, error) {
	if path := os.Getenv("BERTH_CHROMIUM"); path != "" {
		return exec.LookPath(path)
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no Chromium is on PATH: install one, or name it in BERTH_CHROMIUM")
}

// Missing returns an error if there is no browser to drive.
func Missing() error {
	_, err := find()
	return err
}

func start() (context.Context, error) {
	browser.Lock()
	defer browser.Unlock()
	if browser.ctx != nil {
		return browser.ctx, nil
	}
	path, err := find()
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
	)
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	stop := func() {
		cancel()
		release()
	}
	if err := chromedp.Do(ctx); err != nil {
		stop()
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	browser.ctx, browser.stop = ctx, stop
	return ctx, nil
}

// Stop ends the browser, if one was started.
func Stop() {
	browser.Lock()
	defer browser.Unlock()
	if browser.ctx != nil {
		browser.stop()
		browser.ctx = nil
	}
}
