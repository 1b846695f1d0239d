package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxGrepFiles = 20_000
	maxContext   = 100

	modeContent = "content"
	modeFiles   = "filesWithMatches"
	modeCount   = "count"
)

type grepArgs struct {
	Pattern    string `json:"pattern" alias:"query,regex" jsonschema_description:"An RE2 expression, matched against each line."`
	Path       string `json:"path,omitempty" alias:"file_path,directory,dir,dir_path" jsonschema_description:"The file or folder to search. Default: the project."`
	Include    globs  `json:"include,omitempty" alias:"glob,include_pattern" jsonschema_description:"A glob that the files must match, such as *.go."`
	IgnoreCase bool   `json:"caseInsensitive,omitempty" alias:"-i,ignore_case" jsonschema_description:"Ignore case."`
	Context    int    `json:"context,omitempty" alias:"-C,context_lines" jsonschema_description:"How many lines to show around each match."`
	Limit      int    `json:"headLimit,omitempty" alias:"limit,max_results" jsonschema_description:"How many results to return. Default 200, at most 2000."`
	Mode       string `json:"outputMode,omitempty" jsonschema:"enum=content,enum=filesWithMatches,enum=count" jsonschema_description:"Default content: the matching lines."`

	// Other agents' models send these. They are taken, and not offered.
	Before   int  `json:"before,omitempty" alias:"-B,before_context" jsonschema:"-"`
	After    int  `json:"after,omitempty" alias:"-A,after_context" jsonschema:"-"`
	Literal  bool `json:"literal,omitempty" alias:"-F,fixed_strings" jsonschema:"-"`
	Numbered bool `json:"-n,omitempty" jsonschema:"-"`
}

// globs is offered as one string, and may come as a list.
type globs []string

func (globs) JSONSchemaAlias() any { return "" }

func (s *Source) grep() tools.Tool {
	return tools.Define(contract.ToolGrep, tools.Read, contract.CardSearch,
		"Find the lines of text files that match a regular expression, as path:line:text. Ignored files are left out.", s.prepareGrep).
		Essential("pattern")
}

func (s *Source) prepareGrep(_ context.Context, call tools.Call, args grepArgs) (action tools.Action, err error) {
	action.Subject = args.Pattern
	r := report{limit: min(cmp.Or(args.Limit, 200), 2000)}
	if r.mode, err = tools.Choose("outputMode", args.Mode, modeContent, modeFiles, modeCount); err != nil {
		return action, err
	}
	var search files.Search
	if search.Pattern, action.Note, err = args.compile(); err != nil {
		return action, err
	}
	switch r.mode {
	case modeContent:
		search.Before, search.After = min(cmp.Or(args.Before, args.Context), maxContext), min(cmp.Or(args.After, args.Context), maxContext)
		search.Stop, search.Size, r.context = r.limit+1, maxResultBytes, search.Before+search.After > 0
	case modeFiles:
		search.Stop = 1
	}
	chosen, err := selectFiles(call.Task, args.Path, args.Include...)
	action.Place = chosen.place
	action.Run = timed(func(ctx context.Context) (tools.Result, error) {
		listing, err := chosen.list(ctx, maxGrepFiles)
		if err != nil {
			return tools.Result{}, err
		}
		allowed := slices.DeleteFunc(slices.Clone(listing.Places), s.deniedReads(call.Task))
		r.denied = len(listing.Places) - len(allowed)
		for found := range search.In(ctx, allowed) {
			if r.add(found); r.full {
				break
			}
		}
		return r.result(listing, args.Pattern), nil
	})
	return action, err
}

// compile reads the pattern. One whose brackets do not pair up, such as "func main(", is plain text.
func (a grepArgs) compile() (pattern *regexp.Regexp, note string, err error) {
	flags, text := "", a.Pattern
	if a.IgnoreCase {
		flags = "(?i)"
	}
	if a.Literal {
		text = regexp.QuoteMeta(text)
	}
	if pattern, err = regexp.Compile(flags + text); err == nil {
		return pattern, "", nil
	}
	unpaired := []syntax.ErrorCode{syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingBracket}
	if fault, ok := errors.AsType[*syntax.Error](err); ok && slices.Contains(unpaired, fault.Code) && !strings.ContainsAny(text, `\|*+?^$`) {
		pattern, err = regexp.Compile(flags + regexp.QuoteMeta(text))
		return pattern, "The pattern is not a valid expression, so it was searched for as plain text.", err
	}
	return nil, "", tools.CodeInvalid.Errorf("pattern is not valid RE2, which has no lookaround or backreferences: %.300v", err)
}

// A report gathers what a search finds, until it is full.
type report struct {
	mode    string
	limit   int
	context bool

	text               strings.Builder
	entries, matches   int
	binary, unreadable int
	denied             int
	cut, full          bool
}

func (r *report) add(found files.Found) {
	switch {
	case errors.Is(found.Err, files.ErrBinary):
		r.binary++
	case found.Err != nil:
		r.unreadable++
	}
	switch {
	case found.Count == 0:
	case r.mode == modeFiles:
		r.write(found.Place.String(), 1)
	case r.mode == modeCount:
		r.write(fmt.Sprintf("%s:%d", found.Place, found.Count), found.Count)
	}
	for i, hit := range found.Hits {
		if r.context && r.text.Len() > 0 && (i == 0 || hit.Number > found.Hits[i-1].Number+1) {
			if r.full = r.full || r.entries == r.limit; !r.full {
				r.write("--", 0)
			}
		}
		if hit.Context {
			r.write(fmt.Sprintf("%s-%d-%s", found.Place, hit.Number, hit.Text), 0)
		} else {
			r.write(fmt.Sprintf("%s:%d:%s", found.Place, hit.Number, hit.Text), 1)
		}
		r.cut = r.cut || hit.Cut && !r.full
	}
}

// write adds a line that stands for so many matches. One that stands for none is not an entry.
func (r *report) write(line string, matches int) {
	if r.full = r.full || r.text.Len()+len(line) > maxResultBytes || matches > 0 && r.entries == r.limit; !r.full {
		r.text.WriteString(line + "\n")
		r.entries, r.matches = r.entries+min(matches, 1), r.matches+matches
	}
}

func (r *report) result(listing files.Listing, pattern string) tools.Result {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	none, skipped := r.matches == 0, notSearched(listing.Ignored, r.binary, r.unreadable)
	note(none, "No matches.")
	note(none && strings.Contains(pattern, `\|`), `In RE2, | means "or", and \| is a bar.`)
	note(none && (strings.Contains(pattern, `\n`) || strings.Contains(pattern, "\n")), "A pattern cannot span lines.")
	note(r.full, "There are more results: narrow the pattern or the path, or raise headLimit.")
	note(listing.More, fmt.Sprintf("Only the newest %d files were searched: give a path or include.", maxGrepFiles))
	note(r.cut, files.CutNotice)
	note(skipped != "", skipped)
	note(r.denied > 0, "Not searched: "+english.Plural(r.denied, "file", "")+" that a rule of the user's keeps from you.")
	summary := english.Plural(r.matches, "match", "matches")
	if r.mode == modeFiles {
		summary = english.Plural(r.matches, "file", "")
	}
	return tools.Result{
		Text: strings.TrimSuffix(r.text.String(), "\n"), Note: strings.Join(notes, " "), Summary: summary,
		Details: counted{r.matches, r.full || r.cut || listing.More},
	}
}

// notSearched says what a search passed over, or "".
func notSearched(ignored, binary, unreadable int) string {
	var kinds []string
	if ignored > 0 {
		kinds = append(kinds, english.Plural(ignored, "ignored path", "")+" (give one as path to search it)")
	}
	if binary > 0 {
		kinds = append(kinds, english.Plural(binary, "binary file", ""))
	}
	if unreadable > 0 {
		kinds = append(kinds, english.Plural(unreadable, "unreadable file", ""))
	}
	if len(kinds) == 0 {
		return ""
	}
	return "Left out: " + strings.Join(kinds, ", ") + "."
}
