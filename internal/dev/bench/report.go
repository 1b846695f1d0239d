//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Targets hold at targetSize sessions, and limits on growth from there to grownSize.
const targetSize, grownSize = 10_000, 100_000

// The limits on growth.
const (
	flat   = 1.5
	linear = grownSize / targetSize
)

const (
	rowFirstFrame   = "Launch to first frame"
	rowEcho         = "Launch until typing echoes"
	rowListed       = "Launch until the tasks are listed too"
	rowKey          = "A key press"
	rowNewTask      = "New Task"
	rowOpen         = "Opening a task"
	rowOpenLong     = "Opening the task of 10,000 messages"
	rowRSS          = "Idle memory, host and renderer, RSS"
	rowPSS          = "Idle memory, host and renderer, PSS"
	rowCPU          = "Idle CPU, host and renderer"
	rowPageUsable   = "Web: the page is usable"
	rowPageWeight   = "Web: its weight"
	rowPageOpenLong = "Web: opening the task of 10,000 messages"
	rowPageKey      = "Web: a key, during 1,000 deltas a second"
	rowRun          = "`berth run`, launch to exit"
	rowPeakSeeding  = "Host's peak RSS, importing every session"
	rowPeakCalls    = "Host's peak RSS, answering calls"
	rowStartRSS     = "Host's RSS after the handshake"
	rowFirstStart   = "First start, empty store"
	rowHandshake    = "Start to handshake"
	rowList         = "`session.list`, all"
	rowGetShort     = "`session.get`, 20 messages"
	rowGetLong      = "`session.get`, 10,000 messages"
	rowGetWindow    = "`session.get`, newest 50 of them"
	rowSync         = "A bare fsync"
	rowAppend       = "`session.appendMessage`"
	rowCreate       = "`session.create`"
	rowImport       = "`session.import`, 20 messages"
	rowCommon       = "`search.query`, commonest word"
	rowRare         = "`search.query`, rare word"
	rowAbsent       = "`search.query`, absent word"
	rowTwoLetters   = "`search.query`, two letters"
	rowText         = "Text stored"
	rowDisk         = "Disk"
	rowDiskPer90    = "Disk, for each 90 MB of text"
	rowSetupLaunch  = "Launch"
	rowSetupTurn    = "A short turn"
)

// These end the names of the rows that compare a setup with none.
const withNone, withSetup = ", with no setup", ", with ten servers and a hundred skills"

// A row is a line of the table. A target or a limit of zero is none.
type row struct {
	name, unit string
	target     float64
	syncs      float64 // the target, as a number of bare fsyncs
	growth     float64
}

func rows() []row {
	const tick = 1000.0 / 120 // of the terminal renderer
	return []row{
		{name: rowFirstFrame, unit: "ms", growth: flat},
		{name: rowEcho, unit: "ms", target: 90, growth: linear},
		{name: rowListed, unit: "ms", growth: linear},
		{name: rowKey, unit: "ms", growth: flat},
		{name: rowNewTask, unit: "ms", target: 2 + tick, growth: flat},
		{name: rowOpen, unit: "ms", growth: flat},
		{name: rowOpenLong, unit: "ms", growth: flat},
		{name: rowSetupLaunch + withNone, unit: "ms"},
		{name: rowSetupLaunch + withSetup, unit: "ms"},
		{name: rowNewTask + withNone, unit: "ms"},
		{name: rowNewTask + withSetup, unit: "ms"},
		{name: rowSetupTurn + withNone, unit: "ms"},
		{name: rowSetupTurn + withSetup, unit: "ms"},
		{name: rowRSS, unit: "MiB", target: 80, growth: linear},
		{name: rowPSS, unit: "MiB", growth: linear},
		{name: rowCPU, unit: "% of a core", target: 1, growth: linear},
		{name: rowPageUsable, unit: "ms", target: 300, growth: linear},
		{name: rowPageWeight, unit: "KB", target: 200, growth: linear},
		{name: rowPageOpenLong, unit: "ms", target: 100, growth: flat},
		{name: rowPageKey, unit: "ms", target: 16, growth: flat},
		{name: rowRun, unit: "ms"},
		{name: rowPeakSeeding, unit: "MiB", target: 150, growth: linear},
		{name: rowPeakCalls, unit: "MiB", target: 120, growth: linear},
		{name: rowStartRSS, unit: "MiB", target: 30, growth: linear},
		{name: rowFirstStart, unit: "ms", target: 25},
		{name: rowHandshake, unit: "ms", target: 30, growth: linear},
		{name: rowList, unit: "ms", target: 22, growth: linear},
		{name: rowGetShort, unit: "ms", growth: linear},
		{name: rowGetLong, unit: "ms", target: 60, growth: linear},
		{name: rowGetWindow, unit: "ms", target: 1, growth: linear},
		{name: rowSync, unit: "ms"},
		{name: rowAppend, unit: "ms", syncs: 2.8, growth: flat},
		{name: rowCreate, unit: "ms", syncs: 2.3, growth: flat},
		{name: rowImport, unit: "ms", target: 2, growth: linear},
		{name: rowCommon, unit: "ms", target: 10, growth: linear},
		{name: rowRare, unit: "ms", target: 3, growth: linear},
		{name: rowAbsent, unit: "ms", target: 10, growth: linear},
		{name: rowTwoLetters, unit: "ms", target: 10, growth: linear},
		{name: rowText, unit: "MB"},
		{name: rowDisk, unit: "MB", growth: linear},
		{name: rowDiskPer90, unit: "MB", target: 180},
	}
}

// median reports false for a row that was not measured, or a size that was not.
func (t *trial) median(name string) (float64, bool) {
	if t == nil || len(t.values[name]) == 0 {
		return 0, false
	}
	return slices.Sorted(slices.Values(t.values[name]))[len(t.values[name])/2], true
}

func report(out io.Writer, trials []*trial) {
	bySize := map[int]*trial{}
	head := []string{"Median", "Unit", "Target at " + thousands(targetSize)}
	for _, t := range trials {
		bySize[t.size], head = t, append(head, thousands(t.size))
	}
	head = append(head, "Growth to "+thousands(grownSize), "Limit")
	var body [][]string
	for _, r := range rows() {
		if slices.ContainsFunc(trials, func(t *trial) bool { return len(t.values[r.name]) > 0 }) {
			body = append(body, r.cells(trials, bySize[targetSize], bySize[grownSize]))
		}
	}
	table(out, head, body)
	for _, t := range trials {
		t.reportStreams(out)
	}
}

func (r row) cells(trials []*trial, base, grown *trial) []string {
	target := figure(r.target)
	if r.syncs > 0 {
		target = fmt.Sprint(r.syncs, " fsyncs")
		if sync, ok := base.median(rowSync); ok {
			r.target = r.syncs * sync
			target += ": " + figure(r.target)
		}
	}
	cells := []string{r.name, r.unit, target}
	for _, t := range trials {
		value, _ := t.median(r.name)
		cells = append(cells, marked(figure(value), t == base && r.target > 0 && value > r.target))
	}
	growth := 0.0
	if from, ok := base.median(r.name); ok {
		to, _ := grown.median(r.name)
		growth = to / from
	}
	return append(cells, marked(figure(growth), r.growth > 0 && growth > r.growth), figure(r.growth))
}

func (t *trial) reportStreams(out io.Writer) {
	var body [][]string
	for i, r := range t.memory {
		cpu := 0.0
		if i > 0 {
			cpu = r.cpuSince(t.memory[i-1])
		}
		body = append(body, []string{
			fmt.Sprintf("%.0f s", r.at.Sub(t.memory[0].at).Seconds()), figure(r.host.rss), figure(r.renderer.rss),
			figure(r.host.rss + r.renderer.rss), figure(r.host.pss + r.renderer.pss),
			figure(r.host.anonymous + r.renderer.anonymous), figure(cpu),
		})
	}
	table(out, []string{
		fmt.Sprintf("%d turns, %s sessions", turns, thousands(t.size)),
		"Host RSS, MiB", "Renderer RSS", "Both, RSS", "Both, PSS", "Both, anonymous", "CPU, % of a core",
	}, body)
}

func table(out io.Writer, head []string, body [][]string) {
	if len(body) == 0 {
		return
	}
	fmt.Fprintf(out, "| %s |\n|---|%s\n", strings.Join(head, " | "), strings.Repeat("--:|", len(head)-1))
	for _, cells := range body {
		fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Fprintln(out)
}

// figure keeps about three digits, and is empty for zero.
func figure(value float64) string {
	switch {
	case value == 0:
		return ""
	case value >= 100:
		return thousands(int(value + 0.5))
	}
	digits := 3
	if value < 1 {
		digits = 2
	}
	return strconv.FormatFloat(value, 'g', digits, 64)
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

func marked(cell string, missed bool) string {
	if missed {
		return "**" + cell + " missed**"
	}
	return cell
}
