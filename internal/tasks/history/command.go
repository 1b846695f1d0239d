package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// offered has one record, once a data folder's first window has had the offer.
const offered storage.Table[bool] = "importOffered"

// Offer implements [contract.HistoryOffer].
func (s *Service) Offer(ctx context.Context, _ contract.None) (contract.Outcome, error) {
	first, err := storage.Write(s.store, func(tx *storage.Tx) (bool, error) {
		if _, found, err := offered.Get(tx, ""); found || err != nil {
			return false, err
		}
		return true, offered.Put(tx, "", true)
	})
	if !first || err != nil {
		return contract.Outcome{}, err
	}
	var agents []string
	count := 0
	for _, found := range findAll(ctx) {
		agents, count = append(agents, found.agent), count+len(found.files)
	}
	if count == 0 {
		return contract.Outcome{}, nil
	}
	return contract.Outcome{Note: fmt.Sprintf("/import brings in your %s from %s.", english.Plural(count, "session", ""), english.WordSeries(agents, "and"))}, nil
}

// findAll returns the agents that have sessions in their usual folders.
func findAll(ctx context.Context) (all []*finding) {
	for _, f := range formats() {
		if found, err := f.locate(ctx, "", rpc.PeerOf(ctx).Getenv); err == nil && len(found.files) > 0 {
			all = append(all, found)
		}
	}
	return all
}

// A Dialog is /import. Its imports run in the background, so every window shows the same one,
// and closing the dialog does not stop it.
type Dialog struct {
	service  *Service
	lifetime context.Context
	changed  func()
	work     sync.WaitGroup

	mu sync.Mutex
	// stop is not nil while an import runs, and then doing says how far it is.
	stop  context.CancelFunc
	doing contract.Item
	// results are the reports of the last import.
	results []contract.Item
}

// NewDialog returns the dialog of a service. Its imports end with lifetime.
func NewDialog(lifetime context.Context, service *Service, registry *commands.Registry) *Dialog {
	return &Dialog{service: service, lifetime: lifetime, changed: func() { registry.DialogChanged("import", "") }}
}

// Close waits for the import that is ending with the dialog's lifetime.
func (d *Dialog) Close() error {
	d.work.Wait()
	return nil
}

// Command returns /import.
func (d *Dialog) Command() commands.Command {
	return commands.Command{
		CommandInfo: contract.CommandInfo{Name: "import", Help: "Bring in your sessions from Claude Code, Codex or pi"},
		Run:         d.run,
	}
}

func (d *Dialog) run(ctx context.Context, call commands.Call) (contract.Outcome, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	dialog := &contract.Dialog{Kind: contract.DialogList, ID: "import", Title: "Import sessions", Live: true}
	switch {
	case call.Button == "stop" && d.stop != nil:
		d.stop()
	case (call.Item != "" || call.Button == "all") && d.stop == nil:
		d.start(slices.DeleteFunc(findAll(ctx), func(found *finding) bool { return call.Item != "" && found.name != call.Item }))
	}
	if d.stop != nil {
		dialog.Text = "You can close this and keep working. If Berth ends first, the next import goes on from there."
		dialog.Items, dialog.Buttons = []contract.Item{d.doing}, []contract.Button{{ID: "stop", Key: "s", Label: "Stop"}}
		return contract.Outcome{Dialog: dialog}, nil
	}
	dialog.Text = "Each session becomes a task in its project. Their files are only read, and a repeat adds only what is new. " +
		"For opencode or another folder, see berth import --help."
	dialog.Empty = "No sessions of Claude Code, Codex or pi were found."
	for _, found := range findAll(ctx) {
		dialog.Items = append(dialog.Items, contract.Item{
			ID: found.name, Label: "Import from " + found.agent, Detail: found.path,
			State: english.Plural(len(found.files), "session", "") + ", " + humanize.Bytes(uint64(found.size)),
		})
	}
	if len(dialog.Items) > 1 {
		dialog.Buttons = []contract.Button{{ID: "all", Key: "a", Label: "Import all"}}
	}
	dialog.Items = append(dialog.Items, d.results...)
	return contract.Outcome{Dialog: dialog}, nil
}

// start needs d.mu.
func (d *Dialog) start(all []*finding) {
	if len(all) == 0 {
		return
	}
	ctx, stop := context.WithCancel(d.lifetime)
	d.stop, d.results, d.doing = stop, nil, progressItem(all[0], contract.ImportProgress{})
	d.work.Go(func() {
		defer stop()
		var results []contract.Item
		for _, found := range all {
			report, err := d.service.importAll(ctx, found, func(done contract.ImportProgress) {
				d.update(func() { d.doing = progressItem(found, done) })
			})
			if results = append(results, resultItems(report, err)...); err != nil {
				break
			}
		}
		results[0].Section = "Last import"
		d.update(func() { d.stop, d.results = nil, results })
	})
}

func (d *Dialog) update(change func()) {
	d.mu.Lock()
	change()
	d.mu.Unlock()
	d.changed()
}

func progressItem(found *finding, p contract.ImportProgress) contract.Item {
	return contract.Item{Label: "Importing from " + found.agent, Detail: found.path, State: fmt.Sprintf("%d%%", 100*p.Done/cmp.Or(p.Total, 1))}
}

func resultItems(report contract.HistoryReport, err error) (items []contract.Item) {
	if report.Agent != "" {
		for sentence := range strings.SplitAfterSeq(Summary(report), ". ") {
			items = append(items, contract.Item{Label: strings.TrimSpace(sentence)})
		}
	}
	for _, skip := range report.Skipped {
		item := contract.Item{Label: "Skipped " + skip.What, Detail: skip.Where[0]}
		if skip.Failed {
			item.State, item.Tone = "failed", contract.ToneBad
		}
		items = append(items, item)
	}
	if errors.Is(err, context.Canceled) {
		items = append(items, contract.Item{Label: "The next import goes on from there.", State: "stopped", Tone: contract.ToneWarning})
	} else if err != nil {
		items = append(items, contract.Item{Label: err.Error(), State: "failed", Tone: contract.ToneBad})
	}
	return items
}
