package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/berth/berth/pkg/contract"
)

const lineBuffer = 64 << 10

// Lines frames messages as lines of r and w. Close closes whichever of them is an [io.Closer].
//
// Blank lines and a byte order mark are skipped. A line longer than [contract.MaxFrame] is
// returned at once, cut to one byte over that limit, and the rest of it is never held. So a
// relay can pass it on like any other, for the server to refuse.
func Lines(r io.Reader, w io.Writer) contract.Conn {
	return &lines{
		in:  bufio.NewReaderSize(r, lineBuffer),
		out: bufio.NewWriterSize(w, lineBuffer),
		close: sync.OnceValue(func() error {
			err := closeIfCloser(w)
			_ = closeIfCloser(r) // it may be w again, and has nothing to lose
			return err
		}),
	}
}

type lines struct {
	in      *bufio.Reader
	midLine bool // the rest of an overlong line is unread
	out     *bufio.Writer
	close   func() error
}

func (l *lines) ReadFrame() ([]byte, error) {
	for {
		if err := l.skipRest(); err != nil {
			return nil, err
		}
		line, err := l.readLine()
		if len(line) > contract.MaxFrame {
			return line, nil
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if len(line) > 0 && (err == nil || errors.Is(err, io.EOF)) {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// readLine returns a line without its ending. The pieces of a long one are joined once,
// because growing one slice would copy it many times over.
func (l *lines) readLine() ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := l.in.ReadSlice('\n')
		l.midLine = errors.Is(err, bufio.ErrBufferFull)
		if !l.midLine {
			piece = bytes.TrimRight(piece, "\r\n")
		}
		piece = piece[:min(len(piece), contract.MaxFrame+1-size)]
		size += len(piece)
		if !l.midLine || size > contract.MaxFrame {
			return bytes.Join(append(pieces, piece), nil), err
		}
		pieces = append(pieces, bytes.Clone(piece))
	}
}

func (l *lines) skipRest() error {
	for l.midLine {
		_, err := l.in.ReadSlice('\n')
		if l.midLine = errors.Is(err, bufio.ErrBufferFull); !l.midLine {
			return err
		}
	}
	return nil
}

func (l *lines) WriteFrame(frame []byte) error {
	// Another carrier's frame may be indented JSON, in which a line break is only space.
	if bytes.IndexByte(frame, '\n') >= 0 {
		frame = bytes.ReplaceAll(frame, []byte("\n"), []byte(" "))
	}
	_, _ = l.out.Write(frame) // Flush reports a bufio.Writer's first error
	_ = l.out.WriteByte('\n')
	return l.out.Flush()
}

func (l *lines) Close() error { return l.close() }

func closeIfCloser(v any) error {
	if closer, ok := v.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
