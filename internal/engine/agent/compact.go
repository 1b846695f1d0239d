package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

const (
	summaryPrompt = `Summarise this conversation for a coding agent that will carry on with nothing else to go by. Give:
the user's requests and constraints, quoting the latest request; what has been done and decided, with the files concerned;
what was learned, failures included; and what remains. Keep paths, names, commands and errors exact. Write only the summary.`
)

// budget returns whether to compact unasked, the context's size at which to do so, and how
// much of the end to keep as it is. The settings are scaled down to fit a small window.
func (r *run) budget() (enabled bool, limit, keep int) {
	settings := cmp.Or(r.compaction, &contract.ContextCompaction{Enabled: true})
	window := r.history.window()
	reserve := min(cmp.Or(settings.ReserveTokens, 16_384), window/4)
	return settings.Enabled, window - reserve, min(cmp.Or(settings.KeepRecentTokens, 20_000), window/4)
}

func (r *run) contextSize() int {
	if r.history.measured > 0 {
		return r.history.measured
	}
	return r.briefing.tokens() + r.history.tokens()
}

// makeRoom compacts before the context overflows.
func (r *run) makeRoom() error {
	enabled, limit, keep := r.budget()
	if cut := r.history.cut(keep); enabled && cut > 0 && r.contextSize() > limit && !r.history.hopeless() {
		return r.compact(cut, r.summarise)
	}
	return nil
}

// recoverFrom makes room after the nth overflow of one request: by a summary, then by one
// of all but the prompt, then by trimming locally. It returns why it could not.
func (r *run) recoverFrom(overflow *provider.Error, n int) error {
	// The window is what the server says, or else about what it has just refused.
	h := r.history
	h.target.ContextWindow = min(h.window(), cmp.Or(overflow.Window, max(r.contextSize(), 4096)))
	enabled, _, keep := r.budget()
	if h.hopeless() {
		return overflow
	} else if !enabled {
		return &failure{string(overflow.Kind), overflow.Cause + ". Run /compact, or choose a model with a larger window."}
	}
	switch cut := h.cut(keep); {
	case n == 1 && cut > 0:
		return r.compact(cut, r.summarise)
	case n <= 2 && h.cut(0) > 0:
		return r.compact(h.cut(0), r.summarise)
	case n <= 3 && len(h.summary) > h.share()/2:
		return r.compact(h.cut(0), func(steps []step) (string, error) { return clip(h.extract(steps), h.share()/4), nil })
	}
	return overflow
}

// compactAll is the turn that the user's /compact starts.
func (r *run) compactAll() error {
	if err := r.load(); err != nil {
		return err
	}
	if cut := r.history.cut(0); cut > 0 {
		return r.compact(cut, r.summarise)
	}
	return nil
}

// hopeless reports whether the prompt alone overflows, so that a summary would be in vain.
func (h *history) hopeless() bool {
	n := len(h.steps)
	return n > 0 && h.steps[n-1].Role == contract.RoleUser && h.steps[n-1].tokens() > h.window()
}

// cut returns how many steps to summarise, so that the rest fit in keep tokens. A prompt
// that has no reply yet is always kept.
func (h *history) cut(keep int) int {
	last := true
	for i, s := range slices.Backward(h.steps) {
		keep -= s.tokens()
		if s.Role == contract.RoleAssistant && s.Text == "" && len(s.Calls) == 0 {
			continue
		}
		if keep < 0 && (!last || s.Role == contract.RoleAssistant) {
			return i + 1
		}
		last = false
	}
	return 0
}

// compact stores a summary that stands for the last one and for the first cut steps.
func (r *run) compact(cut int, summarise func([]step) (string, error)) error {
	r.turn.SetActivity(func(a *contract.Activity) { a.Compacting = true })
	defer r.turn.SetActivity(func(a *contract.Activity) { a.Compacting = false })
	h := r.history
	summary, err := summarise(h.steps[:cut])
	if err != nil {
		return err
	}
	compaction := contract.Compaction{
		ID:               uuid.NewString(),
		Summary:          summary,
		ThroughMessageID: h.lastID,
		TokensBefore:     int64(r.contextSize()),
		ProviderID:       r.target.ProviderID,
		ModelID:          r.target.Model,
	}
	if cut < len(h.steps) {
		compaction.FirstKeptMessageID = h.steps[cut].id
	}
	if err := r.turn.SaveCompaction(compaction); err != nil {
		return err
	}
	h.summary, h.steps, h.measured = summary, slices.Clone(h.steps[cut:]), 0
	return nil
}

// summarise asks the model for a summary, and makes an extract if it will not give a whole one.
func (r *run) summarise(steps []step) (string, error) {
	h, d := r.history, new(draft)
	text := clip(h.record(steps, 2000), h.window()*bytesPerToken*2/3)
	reply, err := r.ask(provider.Request{
		Model:     r.target.Model,
		System:    "You write summaries of conversations.",
		Messages:  []provider.Message{{Role: contract.RoleUser, Text: "<conversation>\n" + text + "</conversation>\n\n" + summaryPrompt}},
		MaxTokens: r.target.MaxTokens,
	}, d)
	if e, ok := errors.AsType[*provider.Error](err); ok && slices.Contains([]provider.Kind{provider.Overflow, provider.Refused, provider.Filtered}, e.Kind) {
		return h.extract(steps), nil
	}
	if reply.Truncated || unlessBlank(d.text) == "" {
		return h.extract(steps), err
	}
	return clip(d.text, h.share()), err
}

// extract stands in for a summary: the start and the end, then the latest prompt.
func (h *history) extract(steps []step) string {
	size, latest := min(h.share()/2, 32<<10), ""
	for _, s := range steps {
		if s.Role == contract.RoleUser {
			latest = "The user's latest message in it:\n" + clip(s.Text, size/2)
		}
	}
	return tools.Paragraphs(contract.ExtractHeading, clip(h.record(steps, 200), size), latest)
}

// record writes out the last summary and the steps, with at most size bytes of each call's
// arguments and of its result.
func (h *history) record(steps []step, size int) string {
	var b strings.Builder
	if h.summary != "" {
		fmt.Fprintf(&b, "Summary of what came before:\n%s\n\n", h.summary)
	}
	for _, s := range steps {
		if s.Text != "" {
			fmt.Fprintf(&b, "%s: %s\n\n", s.Role, clip(s.Text, 10*size))
		}
		for _, call := range s.Calls {
			fmt.Fprintf(&b, "%s %s\n=> %s\n\n", call.Name, clip(call.Args, size), clip(call.Result, size))
		}
	}
	return b.String()
}
