package v9

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const binaryExtensions = ".7z .a .bin .class .dat .dll .doc .docx .dylib .exe .gz .ico .jar .lib .o .obj .odp .ods .odt " +
	".pdf .png .ppt .pptx .pyc .pyo .so .tar .wasm .war .webp .xls .xlsx .zip"

type fileArgs struct {
	Path string `json:"path" jsonschema_description:"The file, relative to the project or absolute."`
}

type readArgs struct {
	fileArgs
	Offset int `json:"offset,omitempty" jsonschema_description:"How many lines to skip. Default 0."`
	Limit  int `json:"limit,omitempty" jsonschema_description:"How many lines to return. Default 500, at most 2000."`
}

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

type folderFailure struct {
	failure
	SuggestedTool string   `json:"suggestedTool"`
	SuggestedArgs globArgs `json:"suggestedArgs"`
}

func readTool() tool {
	return tool{
		name: contract.ToolRead, effect: tools.Read, schema: tools.Schema[readArgs],
		description: "Read a text file. Lines come unnumbered, up to 48 KB a call.",
		prepare: func(_ *execution, _ tools.Call, a *args, place files.Place) tools.Action {
			return tools.Action{Run: readArgs{fileArgs{a.nonEmpty("path")}, a.number("offset", 0), a.limit("limit", 500, 2000)}.on(place)}
		},
	}
}

func (a readArgs) on(place files.Place) func(context.Context) (tools.Result, error) {
	return func(ctx context.Context) (tools.Result, error) {
		f, info, err := place.Open()
		if errors.Is(err, files.ErrFolder) {
			err := tools.CodeInvalid.Errorf("%s is a folder: list it with Glob", place)
			return tools.Result{Details: folderFailure{failureOf(err), contract.ToolGlob, globArgs{Path: a.Path, Pattern: "**/*"}}}, err
		} else if err != nil {
			return tools.Result{}, tools.Cannot("read", place, err)
		}
		defer f.Close()
		page, err := files.Page{}, files.ErrBinary
		if !slices.Contains(strings.Fields(binaryExtensions), strings.ToLower(filepath.Ext(place.Path))) {
			page, err = files.ReadPage(ctx, f, a.Offset, a.Limit, maxResultBytes+1) // the last line has no ending
		}
		switch {
		case ctx.Err() != nil:
			return tools.Result{}, context.Cause(ctx)
		case errors.Is(err, files.ErrBinary):
			return tools.Result{}, tools.CodeBinary.Errorf("%s is a binary file: inspect it with a command", place)
		case err != nil:
			return tools.Result{}, tools.Cannot("read", place, err)
		}
		content := a.content(page)
		content.Path, content.Root, content.FileBytes = place.String(), place.Root, info.Size()
		return tools.Result{Details: content}, nil
	}
}

func (a readArgs) content(page files.Page) readContent {
	var lines, notes []string
	for _, line := range page.Lines {
		lines = append(lines, line.Text)
	}
	text := strings.Join(lines, "\n")
	if page.More {
		notes = append(notes, fmt.Sprintf("The file has %d lines: go on with offset %d.", page.Total, a.Offset+len(lines)))
	} else if len(lines) == 0 {
		notes = append(notes, fmt.Sprintf("The file has %d lines.", page.Total))
	}
	if page.Cut {
		notes = append(notes, files.CutNotice)
	}
	if !utf8.ValidString(text) {
		notes = append(notes, "The file is not UTF-8: each \ufffd stands for another byte. Keep those out of an Edit, and do not Write them back.")
	}
	return readContent{
		Content: text, Offset: a.Offset, LineCount: len(lines), TotalLines: page.Total,
		Truncated: page.More || page.Cut, Notice: strings.Join(notes, " "),
	}
}
