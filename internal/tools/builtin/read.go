package builtin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const maxReadLines = 2000

type readArgs struct {
	fileArg
	Offset int `json:"offset,omitempty" alias:"start_line,line" jsonschema_description:"The number of the first line to return. Default 1."`
	Limit  int `json:"limit,omitempty" jsonschema_description:"How many lines to return. Default and at most 2000."`
	// EndLine is taken from other agents' models, and not offered.
	EndLine int `json:"end_line,omitempty" jsonschema:"-"`
}

type readDetails struct {
	Path       string `json:"path"`
	LineCount  int    `json:"lineCount"`
	TotalLines int    `json:"totalLines"`
	Truncated  bool   `json:"truncated"`
}

func read() tools.Tool {
	return tools.Define(contract.ToolRead, tools.Read, contract.CardRead,
		"Read a text file, or look at an image. Each line comes after its number and a tab, up to 48 KB a call.", prepareRead).
		Essential("path")
}

func prepareRead(_ context.Context, call tools.Call, args readArgs) (tools.Action, error) {
	action, err := args.action(call)
	skip, limit := max(args.Offset-1, 0), min(cmp.Or(args.Limit, maxReadLines), maxReadLines)
	if args.EndLine > skip {
		limit = min(limit, args.EndLine-skip)
	} else if args.EndLine > 0 {
		return action, tools.CodeInvalid.Errorf("end_line is before the first line")
	}
	action.Run = timed(func(ctx context.Context) (tools.Result, error) { return readFile(ctx, action.Place, skip, limit) })
	return action, err
}

func readFile(ctx context.Context, place files.Place, skip, limit int) (tools.Result, error) {
	f, info, err := place.Open()
	if errors.Is(err, files.ErrFolder) {
		return tools.Result{}, tools.CodeInvalid.Errorf("%s is a folder: list it with Glob", place)
	} else if err != nil {
		return tools.Result{}, cannotOpen("read", place, err)
	}
	defer f.Close()
	// A file that can be held whole is read once, so that its lines and its digest agree.
	data, err := io.ReadAll(io.LimitReader(f, min(info.Size()+files.SniffBytes, contract.MaxAttachment)))
	if err != nil {
		return tools.Result{}, tools.Cannot("read", place, err)
	}
	whole := info.Size() == int64(len(data))
	source := io.ReaderAt(f)
	if whole {
		source = bytes.NewReader(data)
	}
	page, err := files.ReadPage(ctx, source, skip, limit, maxResultBytes)
	switch mediaType := imageType(data); {
	case mediaType != "":
		if !whole {
			return tools.Result{}, tools.CodeFailed.Errorf("%s is an image of over %d MiB: scale it down with a command", place, contract.MaxAttachment>>20)
		}
		image := tools.Image{Name: filepath.Base(place.Path), Data: data}
		return tools.Result{Text: fmt.Sprintf("An image (%s, %d bytes).", mediaType, len(data)), Summary: "image", Images: []tools.Image{image}}, nil
	case errors.Is(err, files.ErrBinary) || bytes.HasPrefix(data, []byte("%PDF-")):
		return tools.Result{}, tools.CodeBinary.Errorf("%s is a binary file, or UTF-16 with no byte order mark: inspect it with a command", place)
	case err != nil:
		return tools.Result{}, tools.Cannot("read", place, err)
	}
	result := numbered(page)
	result.Details = readDetails{place.String(), len(page.Lines), page.Total, page.More || page.Cut}
	if whole && !page.Cut {
		result.Saw = tools.Saw(data)
		result.Saw.From, result.Saw.To, result.Saw.Total = skip, skip+len(page.Lines), page.Total
	}
	return result, nil
}

// imageType returns the media type of an image that models take, or "" for any other file.
func imageType(data []byte) string {
	switch mediaType := http.DetectContentType(data); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		if !utf8.Valid(data) { // a text may start with "GIF89a"
			return mediaType
		}
	}
	return ""
}

func numbered(page files.Page) tools.Result {
	var lines, notes []string
	for _, line := range page.Lines {
		lines = append(lines, fmt.Sprintf("%d\t%s", line.Number, line.Text))
	}
	text := strings.Join(lines, "\n")
	switch {
	case page.More:
		notes = append(notes, fmt.Sprintf("The file has %d lines: go on with offset %d.", page.Total, page.Lines[len(lines)-1].Number+1))
	case page.Total == 0:
		notes = append(notes, "The file is empty.")
	case len(lines) == 0:
		notes = append(notes, fmt.Sprintf("The file has only %s.", english.Plural(page.Total, "line", "")))
	}
	if page.Cut {
		notes = append(notes, files.CutNotice)
	}
	if page.Total == 1 && strings.Contains(text, "\r") {
		notes = append(notes, `Its lines end in CR alone, so they count as one: write \r between them in an Edit.`)
	}
	if !utf8.ValidString(text) {
		notes = append(notes, "The file is not UTF-8: \ufffd stands for other bytes. Leave the lines that have it as they are, or edit around it.")
	}
	return tools.Result{Text: strings.ToValidUTF8(text, "\ufffd"), Note: strings.Join(notes, " "), Summary: english.Plural(len(lines), "line", "")}
}
