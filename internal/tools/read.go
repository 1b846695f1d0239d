package tools

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxResultBytes = 48 << 10
	maxLineChars   = 2000
	// maxLineBytes is how much of one line is held in memory.
	maxLineBytes = 8 << 20

	binaryExtensions = ".7z .a .bin .class .dat .dll .doc .docx .dylib .exe .gz .ico .jar .lib .o .obj .odp .ods .odt " +
		".pdf .png .ppt .pptx .pyc .pyo .so .tar .wasm .war .webp .xls .xlsx .zip"
)

var errBinary = errors.New("binary content")

type readContent struct {
	Path       string     `json:"path"`
	Root       files.Root `json:"root"`
	Content    string     `json:"content"`
	Offset     int        `json:"offset"`
	LineCount  int        `json:"lineCount"`
	TotalLines int        `json:"totalLines"`
	FileBytes  int64      `json:"fileBytes"`
	Truncated  bool       `json:"truncated"`
	Notice     string     `json:"notice"`
}

type readTool struct{ offset, limit int }

func parseRead(a *args) tool {
	a.nonEmpty("path")
	return readTool{a.number("offset", 0), a.limit("limit", 500, 2000)}
}

func (t readTool) run(ctx context.Context, c *call) (any, error) {
	f, info, err := c.place.Open()
	if errors.Is(err, files.ErrFolder) {
		fail := failf(codeInvalid, "%s is a folder: list it with Glob", c.place)
		fail.SuggestedTool, fail.SuggestedArgs = contract.ToolGlob, map[string]string{"path": c.path, "pattern": "**/*"}
		return nil, fail
	} else if err != nil {
		return nil, cannot("read", c.place, err)
	}
	defer f.Close()
	content := readContent{Path: c.place.String(), Root: c.place.Root, Offset: t.offset, FileBytes: info.Size()}
	err = errBinary
	if !slices.Contains(strings.Fields(binaryExtensions), strings.ToLower(filepath.Ext(c.place.Path))) {
		err = t.page(ctx, f, &content)
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, errBinary):
		return nil, failf(codeBinary, "%s is a binary file: inspect it with a command", c.place)
	case err != nil:
		return nil, cannot("read", c.place, err)
	}
	return content, nil
}

// page fills in the lines that were asked for, and counts the rest.
func (t readTool) page(ctx context.Context, f io.ReaderAt, content *readContent) error {
	var text strings.Builder
	var full, anyCut bool
	err := eachLine(ctx, f, func(line []byte) bool {
		if content.TotalLines++; content.TotalLines <= t.offset || full {
			return true
		}
		shown, cut := showLine(line)
		if full = content.LineCount == t.limit || text.Len()+1+len(shown) > maxResultBytes; full {
			return true
		}
		if content.LineCount++; content.LineCount > 1 {
			text.WriteByte('\n')
		}
		text.WriteString(shown)
		anyCut = anyCut || cut
		return true
	})
	content.Content, content.Truncated = text.String(), full || anyCut
	var notes []string
	if full {
		notes = append(notes, fmt.Sprintf("The file has %d lines: go on with offset %d.", content.TotalLines, t.offset+content.LineCount))
	} else if content.LineCount == 0 {
		notes = append(notes, fmt.Sprintf("The file has %d lines.", content.TotalLines))
	}
	if anyCut {
		notes = append(notes, fmt.Sprintf("Long lines were cut to %d characters.", maxLineChars))
	}
	if !utf8.ValidString(content.Content) {
		notes = append(notes, "The file is not UTF-8: each \ufffd stands for another byte. Keep those out of an Edit, and do not Write them back.")
	}
	content.Notice = strings.Join(notes, " ")
	return err
}

func showLine(line []byte) (string, bool) {
	return cutChars(string(line[:min(len(line), maxLineChars*utf8.UTFMax+1)]), maxLineChars)
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// eachLine calls visit with each line of a text file, less its ending, until visit returns
// false. The line is good until visit returns. It fails with errBinary for any other file.
func eachLine(ctx context.Context, f io.ReaderAt, visit func(line []byte) bool) error {
	mark := make([]byte, 3)
	n, _ := f.ReadAt(mark, 0) // the next read fails too
	r := readers.Get().(*bufio.Reader)
	defer readers.Put(r)
	r.Reset(files.EncodingOf(mark[:n]).Reader(io.NewSectionReader(f, 0, 1<<62)))
	head, err := r.Peek(files.SniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if files.Binary(head) {
		return errBinary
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
