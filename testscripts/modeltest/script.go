package modeltest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

type script struct {
	replies []*reply
	models  []string
	key     string
	window  int
	ollama  int
	levels  []string
	lenient bool
}

type reply struct {
	steps      []step
	when       string
	always     bool
	optional   bool
	source     string // its lines in the script
	status     int
	message    string
	retryAfter string
	overflow   bool
	length     bool
	finish     string
	usage      *usage
	quirks     []string
}

type step struct {
	verb  string
	name  string // of a tool or a hold
	text  string
	count int
	delay time.Duration
}

// usage counts cached tokens as part of the input.
type usage struct{ input, output, cached int }

func (r *reply) has(quirk string) bool { return slices.Contains(r.quirks, quirk) }

func parse(text string) (script, error) {
	var s script
	var current *reply
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" {
			current = nil
		}
		if line == "" || line[0] == '#' {
			continue
		}
		verb, arg, err := splitLine(line)
		switch {
		case err != nil:
		case verb == "models":
			s.models = strings.Fields(arg)
		case verb == "levels":
			s.levels = strings.Fields(arg)
		case verb == "ollama":
			s.ollama, err = strconv.Atoi(arg)
		case verb == "lenient":
			s.lenient = true
		case verb == "key":
			s.key = arg
		case verb == "window":
			s.window, err = strconv.Atoi(arg)
		default:
			if current == nil {
				current = new(reply)
				s.replies = append(s.replies, current)
			}
			current.source = strings.TrimPrefix(current.source+"\n"+line, "\n")
			err = current.add(verb, arg)
		}
		if err != nil {
			return script{}, fmt.Errorf("script line %d, %q: %w", i+1, line, err)
		}
	}
	return s, nil
}

func splitLine(line string) (verb, arg string, err error) {
	verb, arg = firstWord(line)
	if strings.HasPrefix(arg, `"`) {
		arg, err = strconv.Unquote(arg)
	}
	return verb, arg, err
}

func firstWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(text, " ")
	return word, strings.TrimSpace(rest)
}

func (r *reply) add(verb, arg string) (err error) {
	switch verb {
	case "when":
		r.when = arg
	case "always":
		r.always = true
	case "optional":
		r.optional = true
	case "status":
		arg, r.message = firstWord(arg)
		r.status, err = strconv.Atoi(arg)
	case "retry-after":
		r.retryAfter = arg
	case "overflow":
		r.overflow = true
	case "length":
		r.length = true
	case "finish":
		r.finish = arg
	case "usage":
		r.usage = new(usage)
		_, err = fmt.Sscan(arg+" 0", &r.usage.input, &r.usage.output, &r.usage.cached)
	case "quirks":
		r.quirks = strings.Fields(arg)
		known := strings.Fields("no-id no-index whole-args interleave finish-stop no-finish no-usage reasoning-field " +
			"reasoning-details wrapped-error content-parts reasoning-apart")
		for _, quirk := range r.quirks {
			if !slices.Contains(known, quirk) {
				return fmt.Errorf("the quirks are %s", strings.Join(known, ", "))
			}
		}
	default:
		var s step
		s, err = parseStep(verb, arg)
		r.steps = append(r.steps, s)
	}
	return err
}

func parseStep(verb, arg string) (s step, err error) {
	s.verb = verb
	switch verb {
	case "text", "think", "fail", "raw":
		s.text = arg
	case "call":
		s.name, s.text = firstWord(arg)
	case "hold":
		s.name = arg
	case "pause":
		s.delay, err = time.ParseDuration(arg)
	case "words":
		var rate int
		_, err = fmt.Sscan(arg+" 0", &s.count, &rate)
		if rate > 0 {
			s.delay = time.Second / time.Duration(rate)
		}
	case "cut", "drop", "silence":
	default:
		err = errors.New("no such directive: see go doc ./testscripts/modeltest")
	}
	return s, err
}
