package history

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

// A result is how a call ended.
type result struct {
	text  string
	files []attached
	// note is for the model alone, and summary for the card alone.
	note, summary string
	// exit is a command's status, if it is known.
	exit *int
	// patch is what an edit changed, as a unified diff. Without it, the arguments are shown.
	patch string
	// The call failed, was not allowed, or was stopped.
	failed, denied, stopped bool
}

// exitIn returns the number that text starts with, or nil.
func exitIn(text string) *int {
	digits, _, _ := strings.Cut(text, "\n")
	if code, err := strconv.ParseFloat(strings.TrimSpace(digits), 64); err == nil {
		return new(int(code))
	}
	return nil
}

// kindOf knows the agents' own tools, which keep their names.
func kindOf(tool string) contract.CardKind {
	switch strings.ToLower(tool) {
	case "bash", "powershell", "shell", "shell_command", "exec_command", "local_shell":
		return contract.CardCommand
	case "read", "read_file", "view_image":
		return contract.CardRead
	case "edit", "multiedit", "write", "notebookedit", "apply_patch", "patch":
		return contract.CardEdit
	case "grep", "glob", "find", "ls", "list", "list_dir", "grep_files":
		return contract.CardSearch
	case "webfetch", "websearch", "web_search":
		return contract.CardFetch
	case "todowrite", "update_plan":
		return contract.CardTodo
	case "exitplanmode":
		return contract.CardPlan
	}
	return ""
}

// firstOf returns the first of the named members that an object has.
func firstOf(object gjson.Result, names ...string) gjson.Result {
	for _, name := range names {
		if member := object.Get(name); member.Exists() {
			return member
		}
	}
	return gjson.Result{}
}

// headOf says what a call is about, with paths from the project's folder.
func headOf(call *contract.Message, folder string) contract.CardHead {
	head, args := contract.CardHead{Kind: kindOf(call.ToolName)}, gjson.ParseBytes(call.ToolArgs)
	switch patch := patchIn(args); {
	case head.Kind == contract.CardCommand:
		head.Subject = commandLine(firstOf(args, "command", "cmd"))
	case head.Kind == contract.CardEdit && patch != "":
		_, paths := parsePatch(patch)
		for i := range paths {
			paths[i] = within(folder, paths[i])
		}
		head.Subject = strings.Join(paths, ", ")
	case head.Kind != contract.CardTodo:
		about := firstOf(args, "pattern", "file_path", "filePath", "notebook_path", "path", "url", "query", "description", "skill", "subject", "input")
		head.Subject = fmt.Sprintf("%.400s", within(folder, about.Str))
	}
	return head
}

func within(folder, name string) string {
	if rest, inside := strings.CutPrefix(name, folder); inside && folder != "" && len(rest) > 1 && (rest[0] == '/' || rest[0] == '\\') {
		return rest[1:]
	}
	return name
}

// commandLine takes a line, or a list of words such as ["bash", "-lc", line].
func commandLine(command gjson.Result) string {
	var words []string
	for _, word := range command.Array() {
		words = append(words, word.String())
	}
	if len(words) == 3 && strings.HasSuffix(path.Base(words[0]), "sh") && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return strings.Join(words, " ")
}

// outcomeOf gives a result the card that a tool of Berth's would have.
func outcomeOf(call *contract.Message, folder string, res result) tools.Outcome {
	head, args := headOf(call, folder), gjson.ParseBytes(call.ToolArgs)
	o := tools.Outcome{Kind: head.Kind, Subject: head.Subject}
	o.Text, o.Note, o.Summary, o.Failed = res.text, res.note, res.summary, res.failed || res.exit != nil && *res.exit != 0
	switch {
	case res.denied:
		o.Text, o.Err = "", tools.CodeDenied.Errorf("%s", res.text)
	case res.stopped:
		o.Err = tools.Aborted()
	case o.Kind == contract.CardCommand && res.exit != nil:
		o.Details = struct {
			ExitCode int `json:"exitCode"`
		}{*res.exit}
	case o.Failed:
	case o.Kind == contract.CardEdit:
		// With no review, the change is shown and cannot be undone.
		if diff := diffOf(args, res.patch); len(diff.Hunks) > 0 {
			o.Proposed, o.Summary = &diff, fmt.Sprintf("+%d -%d", diff.Additions, diff.Deletions)
			o.Text, o.Note = "", joined(o.Text, o.Note)
		}
	case o.Kind == contract.CardTodo:
		if list, summary := todosIn(args); list != "" {
			o.Text, o.Note, o.Summary = list, joined(o.Text, o.Note), summary
		}
	}
	return o
}

func todosIn(args gjson.Result) (list, summary string) {
	var lines []string
	done := 0
	for _, item := range firstOf(args, "todos", "plan").Array() {
		mark := "[ ] "
		switch item.Get("status").Str {
		case "completed":
			mark, done = "[x] ", done+1
		case "in_progress":
			mark = "[>] "
		}
		lines = append(lines, mark+firstOf(item, "content", "step").Str)
	}
	return strings.Join(lines, "\n"), fmt.Sprintf("%d of %d done", done, len(lines))
}

func patchIn(args gjson.Result) string { return firstOf(args, "input", "patchText").Str }

// diffOf returns the change that an edit made.
func diffOf(args gjson.Result, patch string) (diff contract.Diff) {
	if patch = cmp.Or(patch, patchIn(args)); patch != "" {
		diff, _ = parsePatch(patch)
		return diff
	}
	if content := args.Get("content"); content.Exists() {
		return review.Change{After: []byte(content.Str)}.Diff()
	}
	for _, edit := range append(args.Get("edits").Array(), args) {
		before, after := firstOf(edit, "old_string", "oldString", "oldText"), firstOf(edit, "new_string", "newString", "newText")
		part := review.Change{Before: []byte(before.Str + "\n"), After: []byte(after.Str + "\n")}.Diff()
		for _, hunk := range part.Hunks {
			diff.Hunks = append(diff.Hunks, contract.Hunk{Lines: hunk.Lines}) // where in the file is not known
		}
		diff.Additions, diff.Deletions = diff.Additions+part.Additions, diff.Deletions+part.Deletions
	}
	return diff
}

// parsePatch reads a unified diff of one file, or a patch in the form of OpenAI's apply_patch,
// which also names its files.
func parsePatch(patch string) (diff contract.Diff, paths []string) {
	const maxPatch = 1 << 20
	var header string
	started, inHunk := false, false
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\r\n")
		kind := contract.LineContext
		switch verb, name, named := strings.Cut(line, " File: "); {
		case named && strings.HasPrefix(verb, "*** "):
			paths, header, started, inHunk = append(paths, name), verb[4:]+" "+name, true, false
			continue
		case strings.HasPrefix(line, "@@"):
			if strings.HasPrefix(line, "@@ -") {
				header = line
			}
			started, inHunk = true, false
			continue
		case inHunk && strings.HasPrefix(line, `\ `): // "\ No newline at end of file"
			lines := diff.Hunks[len(diff.Hunks)-1].Lines
			lines[len(lines)-1].NoNewline = lines[len(lines)-1].Type != contract.LineContext
			continue
		case !started || len(patch) > maxPatch || line == "" || !strings.Contains("+- ", line[:1]):
			continue
		case line[0] == '+':
			kind, diff.Additions = contract.LineAdded, diff.Additions+1
		case line[0] == '-':
			kind, diff.Deletions = contract.LineDeleted, diff.Deletions+1
		}
		if !inHunk {
			diff.Hunks, header, inHunk = append(diff.Hunks, contract.Hunk{Header: header}), "", true
		}
		hunk := &diff.Hunks[len(diff.Hunks)-1]
		hunk.Lines = append(hunk.Lines, contract.DiffLine{Type: kind, Text: line[1:]})
	}
	return diff, paths
}
