package history

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine bounds the memory that one line takes. It leaves room for the largest attachment.
const maxLine = 32 << 20

// A file holds one session. It is only ever opened for reading.
type file struct {
	path     string
	size     int64
	modified time.Time
	// onRead, if not nil, hears how many of its bytes count as done. Its error ends the reading.
	onRead func(bytes int64) error
}

// A readError costs only its file.
type readError struct{ error }

func unreadableBecause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return readError{err}
}

// notThisFormat is the reason to leave out a file in which a format finds nothing of its own.
func (f *file) notThisFormat() reason {
	if f.size == 0 {
		return noMessages
	}
	return notASession
}

// A pass is one reading of a file, as the share of the work that is done at its start and at its end.
type pass struct{ from, to float64 }

// open calls use with the file's text.
func (f *file) open(p pass, use func(io.Reader) error) error {
	raw, err := os.Open(f.path)
	if err != nil {
		return unreadableBecause(err)
	}
	defer raw.Close()
	var r io.Reader = raw
	if f.onRead != nil {
		r = &meter{Reader: r, file: f, pass: p}
	}
	r = bufio.NewReaderSize(r, 64<<10)
	if strings.HasSuffix(f.path, ".zst") {
		unpacked, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return unreadableBecause(err)
		}
		defer unpacked.Close()
		r = unpacked
	}
	return use(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
}

// A meter reports the progress of a pass.
type meter struct {
	io.Reader
	file *file
	pass
	read int64
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.file.onRead(int64(m.from*float64(m.file.size) + (m.to-m.from)*float64(min(m.read, m.file.size)))); err != nil {
		return 0, err
	}
	n, err := m.Reader.Read(p)
	m.read += int64(n)
	return n, err
}

// lines calls visit with each line that is not blank, and its number from 1. The bytes are valid
// during the call. They are nil for a line longer than maxLine.
func (f *file) lines(p pass, visit func(number int, line []byte) error) error {
	return f.open(p, func(text io.Reader) error {
		r := bufio.NewReaderSize(text, 64<<10)
		var long []byte
		for number := 1; ; number++ {
			line, err := r.ReadSlice('\n')
			if errors.Is(err, bufio.ErrBufferFull) {
				for long = append(long[:0], line...); errors.Is(err, bufio.ErrBufferFull); {
					if line, err = r.ReadSlice('\n'); len(long) <= maxLine {
						long = append(long, line...)
					}
				}
				line = long
			}
			var fault error
			switch {
			case err != nil && !errors.Is(err, io.EOF):
				return unreadableBecause(err)
			case len(line) > maxLine:
				fault = visit(number, nil)
			case len(bytes.TrimSpace(line)) > 0:
				fault = visit(number, line)
			}
			if fault != nil || err != nil {
				return fault
			}
		}
	})
}

// tolerant takes what JavaScript writes, such as half of a surrogate pair in text that was cut.
func tolerant() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}
