package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"unicode/utf8"
)

const (
	// MaxLineChars is how much of one line is shown.
	MaxLineChars = 2000
	// maxLineBytes is how much of one line is held in memory.
	maxLineBytes = 8 << 20
)

// CutNotice tells a model that a [Line] was cut.
const CutNotice = "Long lines were cut to 2000 characters."

// ErrBinary is the error for a file whose content is not text.
var ErrBinary = errors.New("it is a binary file")

// A Line is one line of a text file, less its ending.
type Line struct {
	// Number counts from 1.
	Number int
	Text   string
	// Cut says that Text has only the first [MaxLineChars] characters.
	Cut bool
}

func newLine(number int, text []byte) Line {
	shown, cut := Head(string(text[:min(len(text), MaxLineChars*utf8.UTFMax+1)]), MaxLineChars)
	return Line{number, shown, cut}
}

// Head returns the first n characters of s, and whether there were more.
func Head(s string, n int) (string, bool) {
	if len(s) > n {
		for i := range s {
			if n--; n < 0 {
				return s[:i], true
			}
		}
	}
	return s, false
}

// A Page is a run of a file's lines.
type Page struct {
	Lines []Line
	// Total counts the lines of the whole file.
	Total int
	// More says that lines follow the page, and Cut that one of its own was cut.
	More, Cut bool
}

// ReadPage returns the lines that follow the first skip, up to limit lines and size bytes.
func ReadPage(ctx context.Context, f io.ReaderAt, skip, limit, size int) (page Page, err error) {
	err = eachLine(ctx, f, func(text []byte) bool {
		if page.Total++; page.Total <= skip || page.More {
			return true
		}
		line := newLine(page.Total, text)
		size -= len(line.Text) + 1
		if page.More = len(page.Lines) == limit || size < 0; !page.More {
			page.Lines, page.Cut = append(page.Lines, line), page.Cut || line.Cut
		}
		return true
	})
	return page, err
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// eachLine calls visit with each line of a text file, less its ending, until visit returns
// false. The line is good until visit returns. It fails with ErrBinary for any other file.
func eachLine(ctx context.Context, f io.ReaderAt, visit func(line []byte) bool) error {
	mark := make([]byte, 3)
	n, _ := f.ReadAt(mark, 0) // the next read fails too
	r := readers.Get().(*bufio.Reader)
	defer readers.Put(r)
	r.Reset(EncodingOf(mark[:n]).Reader(io.NewSectionReader(f, 0, 1<<62)))
	head, err := r.Peek(SniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if Binary(head) {
		return ErrBinary
	}
	var long []byte
	for ctx.Err() == nil {
		line, err := r.ReadSlice('\n')
		if len(long) > 0 || errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, line[:min(len(line), maxLineBytes-len(long))]...)
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			line, long = long, long[:0]
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) == 0 {
			return nil
		}
		if body, ended := bytes.CutSuffix(line, []byte("\n")); ended {
			line = bytes.TrimSuffix(body, []byte("\r"))
		}
		if !visit(line) {
			return nil
		}
	}
	return context.Cause(ctx)
}
