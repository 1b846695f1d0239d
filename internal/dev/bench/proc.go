//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// usage is a process's memory in MiB, and its time on a CPU so far.
type usage struct {
	rss, pss, anonymous float64
	cpu                 time.Duration
}

// A reading is the usage of berth and of its renderer at one moment.
type reading struct {
	host, renderer usage
	at             time.Time
}

// cpuSince is in percent of one core.
func (r reading) cpuSince(earlier reading) float64 {
	used := r.host.cpu + r.renderer.cpu - earlier.host.cpu - earlier.renderer.cpu
	return 100 * used.Seconds() / r.at.Sub(earlier.at).Seconds()
}

func (term *terminal) readAfter(pause time.Duration) (reading, error) {
	if err := term.pause(pause); err != nil {
		return reading{}, err
	}
	pid := strconv.Itoa(term.pid)
	children := strings.Fields(proc(pid + "/task/*/children"))
	if len(children) != 1 {
		return reading{}, fmt.Errorf("/proc shows %d children of berth, and the renderer should be the only one", len(children))
	}
	host, hostErr := usageOf(pid)
	renderer, rendererErr := usageOf(children[0])
	return reading{host, renderer, time.Now()}, errors.Join(hostErr, rendererErr)
}

func usageOf(pid string) (u usage, err error) {
	// Unlike stat, which counts in steps of 10 ms, this can tell 0.1% from 0.3% in a few seconds.
	for thread := range strings.Lines(proc(pid + "/task/*/schedstat")) {
		var used time.Duration
		_, _ = fmt.Sscan(thread, &used)
		u.cpu += used
	}
	maps := proc(pid + "/smaps_rollup")
	u.rss, u.pss, u.anonymous = mebibytes(maps, "Rss"), mebibytes(maps, "Pss"), mebibytes(maps, "Anonymous")
	if u.cpu == 0 || u.rss == 0 {
		return u, fmt.Errorf("/proc/%s has no schedstat or no smaps_rollup", pid)
	}
	return u, nil
}

func hardware() string {
	return fmt.Sprintf("%d cores of %s, %.0f GiB, Linux %s, %s", runtime.NumCPU(), cmp.Or(field(proc("cpuinfo"), "model name"), runtime.GOARCH),
		mebibytes(proc("meminfo"), "MemTotal")/1024, strings.TrimSpace(proc("sys/kernel/osrelease")), runtime.Version())
}

func loadAverage() string {
	minute, _, _ := strings.Cut(proc("loadavg"), " ")
	return minute
}

// proc joins the files under /proc that match a pattern. A thread may end meanwhile, so
// those that cannot be read are left out.
func proc(pattern string) (text string) {
	paths, _ := filepath.Glob("/proc/" + pattern)
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		text += string(content)
	}
	return text
}

// field returns the value in the first line of the form "name: value".
func field(text, name string) string {
	if match := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*)`).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func mebibytes(text, name string) float64 {
	kibibytes, _ := strconv.ParseFloat(strings.TrimSuffix(field(text, name), " kB"), 64)
	return kibibytes / 1024
}
