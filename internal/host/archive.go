package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/archive"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireArchive() error {
	clearUnpacked(h.config.DataDir)
	h.onClose(h.transfers.Close)
	h.capabilities = append(h.capabilities, "archive")
	// The context of a call that waits is its connection's, and so is a transfer's.
	rpc.Handle(h.table, contract.ArchiveBegin, h.beginTransfer, rpc.Waits)
	rpc.Handle(h.table, contract.ArchiveRead, h.transfers.Read, rpc.Waits)
	rpc.Handle(h.table, contract.ArchiveWrite, h.transfers.Write, rpc.Waits)
	rpc.Handle(h.table, contract.ArchiveCheck, h.check, rpc.Waits)
	rpc.Handle(h.table, contract.SearchRebuild, func(ctx context.Context, _ contract.None) (contract.OK, error) {
		return contract.OK{OK: true}, h.index.Rebuild(ctx)
	}, rpc.Waits)
	h.wireHistory()
	return nil
}

// AwaitTransfers lets the exports, backups and imports that are under way finish, until ctx ends.
func (h *Host) AwaitTransfers(ctx context.Context) { h.transfers.Drain(ctx) }

func (h *Host) beginTransfer(ctx context.Context, p contract.TransferParams) (contract.ByID, error) {
	switch p.Kind {
	case contract.TransferExport, contract.TransferMarkdown:
		return h.transfers.Send(ctx, func(w io.Writer, progress func(done, total int)) (contract.TransferResult, error) {
			e := exporter{Host: h}
			err := e.run(ctx, w, p, progress)
			return e.result, err
		})
	case contract.TransferBackup:
		return h.transfers.Send(ctx, func(w io.Writer, progress func(done, total int)) (contract.TransferResult, error) {
			copied, err := h.store.Backup(ctx, w, progress)
			return contract.TransferResult{Sessions: copied.Sessions, Messages: copied.Messages, Damaged: copied.Damaged}, err
		})
	case contract.TransferImport:
		return h.transfers.Receive(ctx, func(r io.Reader) (_ contract.TransferResult, err error) {
			i := &importer{Host: h}
			i.result.Problems, err = archive.Read(r, i)
			return i.result, err
		})
	}
	return contract.ByID{}, contract.CodeInvalidParams.Errorf("kind is %.40q, and must be export, markdown, backup or import", p.Kind)
}

type exporter struct {
	*Host
	result contract.TransferResult
}

func (e *exporter) run(ctx context.Context, w io.Writer, p contract.TransferParams, progress func(done, total int)) (err error) {
	ids, all := p.SessionIDs, len(p.SessionIDs) == 0
	if all {
		if ids, err = e.oldestFirst(ctx); err != nil {
			return err
		}
	}
	write := func(t *archive.Task) error { return e.markdown(w, t) }
	if p.Kind == contract.TransferExport {
		lines, err := archive.NewWriter(w, e.file)
		if err != nil {
			return err
		}
		write = lines.Write
	}
	for i, id := range ids {
		task, err := e.sessions.Pack(id)
		if all && contract.CodeOf(err) == contract.CodeNotFound {
			continue // deleted since it was listed
		} else if err != nil {
			return err
		}
		if err := write(task); err != nil {
			return err
		}
		e.count(task)
		progress(i+1, len(ids))
	}
	return nil
}

func (e *exporter) oldestFirst(ctx context.Context) (ids []string, err error) {
	list, err := e.sessions.List(ctx, contract.ListParams{})
	slices.SortFunc(list.Sessions, func(a, b contract.Session) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	for _, session := range list.Sessions {
		ids = append(ids, session.ID)
	}
	return ids, err
}

func (e *exporter) markdown(w io.Writer, t *archive.Task) error {
	if e.result.Sessions > 0 {
		if _, err := io.WriteString(w, "\n"); err != nil {
			return err
		}
	}
	return archive.Markdown(w, t)
}

func (e *exporter) file(ref string) ([]byte, error) {
	file, err := e.attachments.Read(ref)
	if errors.Is(err, storage.ErrDamaged) {
		e.result.Damaged++
		return nil, nil
	} else if contract.CodeOf(err) == contract.CodeNotFound {
		return nil, nil // an outside agent's ref may name anything
	}
	return file.Data, err
}

func (e *exporter) count(t *archive.Task) {
	e.result.Sessions++
	e.result.Messages += len(t.Messages)
	for _, list := range t.Lists() {
		for i := range list {
			var failure contract.Failure
			if list[i].IsError && json.Unmarshal(list[i].Error, &failure) == nil && failure.Code == storage.CodeDamaged {
				e.result.Damaged++
			}
		}
	}
}

type importer struct {
	*Host
	result contract.TransferResult
}

func (i *importer) File(data []byte) error {
	return i.store.Update(func(tx *storage.Tx) error { _, err := tx.PutBlob(data); return err })
}

func (i *importer) Check(summary archive.Summary) error { return i.sessions.CheckSummary(summary) }

func (i *importer) Task(t *archive.Task) error {
	added, err := i.sessions.Unpack(t)
	if added {
		i.result.Sessions++
		i.result.Messages += len(t.Messages)
	} else if err == nil {
		i.result.Skipped++
	}
	return err
}

func (h *Host) check(ctx context.Context, _ contract.None) (contract.StoreReport, error) {
	checked, err := h.store.Check(ctx)
	report := contract.StoreReport{Sessions: checked.Sessions, Messages: checked.Messages, Findings: []contract.Finding{}}
	for _, finding := range checked.Findings {
		report.Findings = append(report.Findings, contract.Finding(finding))
	}
	if full := h.store.CheckSpace(0); full != nil {
		report.Full = full.Error()
	}
	return report, err
}
