package tools

import (
	"context"

	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/pkg/contract"
)

// A tool is one of the six, with its arguments read.
type tool interface {
	// run returns the content of the result. With an error it is nil, or stands for the failure.
	run(ctx context.Context, c *call) (any, error)
}

// parse returns the tool called name, or nil. What is wrong with its arguments is left in a.
func parse(name string, a *args) tool {
	switch name {
	case contract.ToolRead:
		return parseRead(a)
	case contract.ToolGlob:
		return parseGlob(a)
	case contract.ToolGrep:
		return parseGrep(a)
	case contract.ToolWrite:
		return parseWrite(a)
	case contract.ToolEdit:
		return parseEdit(a)
	case contract.ToolBash:
		return parseBash(a)
	}
	return nil
}

type property struct {
	Type        string   `json:"type"`
	Description string   `json:"description"`
	Enum        []string `json:"enum,omitempty"`
}

type properties map[string]property

func text(description string) property { return property{Type: "string", Description: description} }

func integer(description string) property { return property{Type: "integer", Description: description} }

func describe(name, description string, props properties, required ...string) contract.Tool {
	schema := struct {
		Type       string     `json:"type"`
		Properties properties `json:"properties"`
		Required   []string   `json:"required,omitempty"`
	}{"object", props, required}
	return contract.Tool{Name: name, Description: description, Risk: permission.Query{Tool: name}.Risk(), Parameters: marshal(schema)}
}

// List describes the tools to a model.
func List() []contract.Tool {
	file := text("The file, relative to the project or absolute.")
	return []contract.Tool{
		describe(contract.ToolRead, "Read a text file. Lines come unnumbered, up to 48 KB a call.", properties{
			"path":   file,
			"offset": integer("How many lines to skip. Default 0."),
			"limit":  integer("How many lines to return. Default 500, at most 2000."),
		}, "path"),
		describe(contract.ToolGlob, "List the files that match a pattern, the most recently changed first. Ignored files are left out.", properties{
			"pattern": text("A glob such as src/**/*.{c,h}, matched against the path and against the file name. Default **/*."),
			"path":    text("The folder to search. Default: the project."),
			"limit":   integer("Default 100, at most 1000."),
		}),
		describe(contract.ToolGrep, "Find the lines of text files that match a regular expression. Ignored files are left out.", properties{
			"pattern":         text("An RE2 expression, matched against each line."),
			"path":            text("The file or folder to search. Default: the project."),
			"include":         text("A glob that the files must match, such as *.go."),
			"caseInsensitive": {Type: "boolean", Description: "Ignore case."},
			"headLimit":       integer("How many results to return. Default 200, at most 2000."),
			"outputMode":      {"string", "Default content: the matching lines.", []string{"content", "filesWithMatches", "count"}},
		}, "pattern"),
		describe(contract.ToolWrite, "Create a file and its folders, or replace a whole file. To change part of one, use Edit.", properties{
			"path":    file,
			"content": text("The whole text of the file."),
		}, "path", "content"),
		describe(contract.ToolEdit, "Replace one piece of a file. Its line endings and encoding are kept.", properties{
			"path":       file,
			"old_string": text("The text to replace, exactly as Read shows it. It must occur once: add nearby lines until it does."),
			"new_string": text("The text to put there."),
		}, "path", "old_string", "new_string"),
		describe(contract.ToolBash, "Run a shell command in the project. It has no input and no terminal, and its background jobs "+
			"end with it. Keep temporary files in $BERTH_SCRATCH_DIR.", properties{
			"command":   text("The command."),
			"timeoutMs": integer("When to stop it. Default 60000, from 1000 to 300000."),
		}, "command"),
	}
}
