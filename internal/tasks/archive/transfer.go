package archive

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/pkg/contract"
)

const (
	// Piece is how many bytes one call of a transfer carries.
	Piece = 1 << 20
	// maxTransfers bounds the memory and the snapshots that unfinished transfers hold.
	maxTransfers = 32
	// stalled is how long [Transfers.Drain] waits for a caller that has stopped.
	stalled = 10 * time.Second
)

// Transfers carries streams of any length through calls of a bounded size. Each stream is
// a pipe, so the work at its far end goes no faster than the caller. The zero value is ready.
type Transfers struct {
	mu   sync.Mutex
	open map[string]*transfer
	work sync.WaitGroup
	// moved, if anyone waits, is closed at the next piece or end of any transfer.
	moved chan struct{}
}

type transfer struct {
	r       *io.PipeReader
	w       *io.PipeWriter
	inbound bool
	percent atomic.Int64
	forget  func()

	done   chan struct{} // closed once the next two are set
	result contract.TransferResult
	err    error
}

// A Producer writes a stream, and says how far it has got.
type Producer func(w io.Writer, progress func(done, total int)) (contract.TransferResult, error)

// Send begins a transfer that [Transfers.Read] drains, and that ends with ctx at the latest.
func (ts *Transfers) Send(ctx context.Context, produce Producer) (contract.ByID, error) {
	return ts.begin(ctx, false, func(t *transfer) (contract.TransferResult, error) {
		defer t.w.Close()
		ahead := bufio.NewWriterSize(t.w, Piece) // the next piece is made while this one travels
		result, err := produce(ahead, func(done, total int) { t.percent.Store(int64(100 * done / total)) })
		if err == nil {
			err = ahead.Flush()
		}
		return result, err
	})
}

// Receive begins a transfer that [Transfers.Write] feeds, and that ends with ctx at the latest.
func (ts *Transfers) Receive(ctx context.Context, consume func(io.Reader) (contract.TransferResult, error)) (contract.ByID, error) {
	return ts.begin(ctx, true, func(t *transfer) (contract.TransferResult, error) {
		defer t.r.Close()
		return consume(bufio.NewReaderSize(t.r, Piece))
	})
}

func (ts *Transfers) begin(ctx context.Context, inbound bool, work func(*transfer) (contract.TransferResult, error)) (contract.ByID, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if len(ts.open) >= maxTransfers {
		return contract.ByID{}, contract.CodeOverloaded.Errorf("%d transfers are unfinished: let one end first", maxTransfers)
	}
	id, t := uuid.NewString(), &transfer{inbound: inbound, done: make(chan struct{})}
	t.r, t.w = io.Pipe()
	ctx, t.forget = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() {
		t.r.CloseWithError(errCutOff) // which fails both ends
		ts.mu.Lock()
		defer ts.mu.Unlock()
		delete(ts.open, id)
		ts.move()
	})
	if ts.open == nil {
		ts.open = map[string]*transfer{}
	}
	ts.open[id] = t
	ts.work.Go(func() {
		defer close(t.done)
		if t.result, t.err = work(t); t.err != nil && ctx.Err() != nil {
			t.err = errCutOff
		}
	})
	return contract.ByID{ID: id}, nil
}

var errCutOff error = contract.CodeHostChanged.Errorf("the berth that had the data folder ended before the transfer did: run the command again")

func (ts *Transfers) find(id string, inbound bool) (*transfer, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.move()
	switch t := ts.open[id]; {
	case t == nil:
		return nil, errCutOff
	case t.inbound != inbound:
		return nil, invalid("an import takes %s, and any other transfer %s", contract.ArchiveWrite, contract.ArchiveRead)
	default:
		return t, nil
	}
}

// Read implements [contract.ArchiveRead].
func (ts *Transfers) Read(_ context.Context, p contract.ByID) (contract.TransferStep, error) {
	t, err := ts.find(p.ID, false)
	if err != nil {
		return contract.TransferStep{}, err
	}
	data := make([]byte, Piece)
	n, err := io.ReadFull(t.r, data)
	switch {
	case err == nil:
		return contract.TransferStep{Data: data, Percent: int(t.percent.Load())}, nil
	case errors.Is(err, io.ErrClosedPipe):
		return contract.TransferStep{}, errCutOff
	}
	return t.finish(data[:n])
}

// Write implements [contract.ArchiveWrite].
func (ts *Transfers) Write(_ context.Context, p contract.TransferPiece) (contract.TransferStep, error) {
	t, err := ts.find(p.ID, true)
	if err != nil {
		return contract.TransferStep{}, err
	}
	if len(p.Data) > 0 {
		if _, err := t.w.Write(p.Data); err == nil { // an error means that the work has ended
			return contract.TransferStep{}, nil
		}
	}
	t.w.Close()
	return t.finish(nil)
}

func (t *transfer) finish(data []byte) (contract.TransferStep, error) {
	<-t.done
	t.forget()
	return contract.TransferStep{Data: data, Percent: 100, Result: &t.result}, t.err
}

func (ts *Transfers) move() {
	if ts.moved != nil {
		close(ts.moved)
		ts.moved = nil
	}
}

// Drain returns when no transfer is open, none has moved for a while, or ctx ends.
func (ts *Transfers) Drain(ctx context.Context) {
	for {
		ts.mu.Lock()
		if ts.moved == nil {
			ts.moved = make(chan struct{})
		}
		open, moved := len(ts.open), ts.moved
		ts.mu.Unlock()
		if open == 0 {
			return
		}
		select {
		case <-moved:
		case <-time.After(stalled):
			return
		case <-ctx.Done():
			return
		}
	}
}

// Close waits for the work of every transfer, whose contexts must have ended.
func (ts *Transfers) Close() error {
	ts.work.Wait()
	return nil
}
