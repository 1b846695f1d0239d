package provider

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// This file reads the markup that a local model writes when its server does not parse it.

const (
	thinkStart = "<think>"
	thinkEnd   = "</think>"
	spaces     = " \t\r\n"
)

// A thinkSplitter takes a leading <think> block out of a reply's text, wherever the chunks
// divide its tags.
type thinkSplitter struct {
	out   *builder
	stage int
	// held is text that may turn out to be the start of a tag.
	held string
}

// The stages of a thinkSplitter.
const (
	beforeTag = iota
	inThinking
	afterTag
	inAnswer
)

func (s *thinkSplitter) write(delta string) {
	text := s.held + delta
	s.held = ""
	switch trimmed := strings.TrimLeft(text, spaces); s.stage {
	case beforeTag:
		if rest, ok := strings.CutPrefix(trimmed, thinkStart); ok {
			s.stage, s.out.state.Channel = inThinking, inTags
			s.write(rest)
		} else if strings.HasPrefix(thinkStart, trimmed) && len(text) < 256 {
			s.held = text
		} else {
			s.stage = inAnswer
			s.write(text)
		}
	case inThinking:
		thinking, rest, closed := strings.Cut(text, thinkEnd)
		if i := strings.LastIndexByte(thinking, '<'); !closed && i >= 0 && strings.HasPrefix(thinkEnd, thinking[i:]) {
			thinking, s.held = thinking[:i], thinking[i:]
		}
		if s.out.thinking.Len() == 0 {
			thinking = strings.TrimLeft(thinking, spaces)
		}
		s.out.addThinking(thinking)
		if closed {
			s.stage = afterTag
			s.write(rest)
		}
	case afterTag:
		if trimmed != "" {
			s.stage = inAnswer
			s.write(trimmed)
		}
	case inAnswer:
		s.out.addText(text)
	}
}

// flush gives up what was held back, once no more is to come.
func (s *thinkSplitter) flush() {
	if s.stage == inThinking {
		s.out.addThinking(s.held)
	} else {
		s.out.addText(s.held)
	}
	s.held = ""
}

// These are compiled only for a reply that may need them, so that they cost no launch.
const (
	codeSpan = "(?s)```.*?```|`[^`\n]*`"
	// callMarkup finds the tool's name in the ways that Qwen, Hermes, GLM, Llama, Mistral,
	// DeepSeek, Kimi and MiniMax write a call.
	callMarkup = `(?:<tool_call>|<\|python_tag\|>|\[TOOL_CALLS\]|<function=|<(?:｜DSML｜)?invoke name="|<｜tool▁call▁begin｜>|<\|tool_call_begin\|>)` +
		`\s*(?:<function=|functions\.|function<｜tool▁sep｜>|\[?\s*\{.{0,40}?"name"\s*:\s*"|\[?\s*\{\s*"name"\s*:\s*")?([\w-]+)`
)

// callInText returns the name of a tool on offer that text tries to call, or "". Markup
// that is quoted as code is no attempt.
func callInText(text string, tools []contract.Tool) string {
	if len(tools) == 0 || !strings.ContainsAny(text, "<[{") {
		return ""
	}
	var names []string
	var bare struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	if json.Unmarshal([]byte(text), &bare) == nil && len(bare.Arguments)+len(bare.Parameters) > 0 {
		names = append(names, bare.Name)
	}
	prose := regexp.MustCompile(codeSpan).ReplaceAllString(text, "")
	for _, match := range regexp.MustCompile(callMarkup).FindAllStringSubmatch(prose, -1) {
		names = append(names, match[1])
	}
	for _, tool := range tools {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, tool.Name) }) {
			return tool.Name
		}
	}
	return ""
}
