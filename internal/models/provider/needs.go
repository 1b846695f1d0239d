package provider

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// needs are how a model's requests must differ from the usual, as its server's errors have said.
type needs struct {
	flags need
	// levels replace the request's, unless they are nil.
	levels []contract.ThinkingLevel
}

type need uint

const (
	responsesAPI need = 1 << iota
	chatAPI
	noTemperature
	noSummary
	noEncryptedReasoning
	noEagerInput
	noCacheMarks
	noStreamOptions
	noReasoningField
	reasoningOnEveryReply
	completionTokens
	replyAfterResults
)

func (n needs) has(flag need) bool { return n.flags&flag != 0 }

// needNamedBy returns the need that an error's words name, or 0.
func needNamedBy(words string) need {
	for _, rule := range []struct {
		pattern string
		need    need
	}{
		{`(use|only supported in|only available (in|on|via)) (the )?/?(v1/responses|responses api)|not accessible via the /chat/completions`, responsesAPI},
		{`reasoning_content.*(must be passed back|is missing)|missing .?reasoning_content`, reasoningOnEveryReply},
		{`reasoning_content|(property|field) .reasoning.|assistant\.reasoning\b`, noReasoningField},
		{`reasoning[ .]summar`, noSummary},
		{`encrypted content is not supported`, noEncryptedReasoning},
		{`eager_input_streaming`, noEagerInput},
		{`cache_control`, noCacheMarks},
		{`stream_options`, noStreamOptions},
		{`use .max_completion_tokens`, completionTokens},
		{`role .user. after role .tool`, replyAfterResults},
		{`temperature.*(not supported|does not support|deprecated|only)|unsupported.*temperature`, noTemperature},
	} {
		if regexp.MustCompile(rule.pattern).MatchString(words) {
			return rule.need
		}
	}
	return 0
}

// after returns the needs that follow from the refusal of a request with that thinking level.
func (n needs) after(refusal *Error, e Endpoint, asked contract.ThinkingLevel) needs {
	if refusal.status < http.StatusBadRequest || refusal.status >= http.StatusInternalServerError ||
		slices.Contains([]Kind{ServerFault, RateLimited, KeyRefused, OutOfCredit, Overflow}, refusal.Kind) {
		return n // The request's form is not at fault, whatever words the error has.
	}
	switch named := needNamedBy(refusal.words); {
	case named != 0:
		n.flags |= named
	case regexp.MustCompile(`effort|thinking.?level|not support thinking`).MatchString(refusal.words):
		n.levels = levelsNamedBy(refusal.words, asked)
	case refusal.Kind == Misconfigured && e.Origin() != openAIOrigin:
		n.flags |= chatAPI // A gateway that stands in for OpenAI may not have Responses.
	}
	return n
}

// levelsNamedBy returns the levels to choose from after asked was refused: those that the
// error lists, or else the three that most models have, or else none.
func levelsNamedBy(words string, asked contract.ThinkingLevel) []contract.ThinkingLevel {
	named := regexp.MustCompile(`[\w-]+`).FindAllString(words, -1)
	levels := slices.DeleteFunc(contract.ThinkingLevels(), func(level contract.ThinkingLevel) bool {
		return level == asked || level == contract.ThinkingOff || !slices.Contains(named, string(level))
	})
	if len(levels) == 0 && !slices.Contains(usualLevels(), asked) {
		return usualLevels()
	}
	return levels
}

func usualLevels() []contract.ThinkingLevel { return []contract.ThinkingLevel{"low", "medium", "high"} }

// fit returns r as the model takes it. Its Thinking is empty if none is to be asked for.
func (n needs) fit(r Request) Request {
	if n.levels != nil {
		r.Levels = n.levels
	}
	if n.has(noTemperature) {
		r.Temperature = 0
	}
	r.Thinking = nearest(r.Thinking, r.Levels)
	return r
}

// nearest returns the level closest to asked, the lower of two that are equally close, or
// "" if thinking is off or the model has none. With nil levels, any is taken to exist.
func nearest(asked contract.ThinkingLevel, levels []contract.ThinkingLevel) contract.ThinkingLevel {
	all := slices.DeleteFunc(contract.ThinkingLevels(), func(level contract.ThinkingLevel) bool { return level == contract.ThinkingOff })
	at := slices.Index(all, asked)
	for distance := 0; at >= 0 && distance < len(all); distance++ {
		for _, i := range []int{at - distance, at + distance} {
			if 0 <= i && i < len(all) && (levels == nil || slices.Contains(levels, all[i])) {
				return all[i]
			}
		}
	}
	return ""
}

// thinkingBudget is a level in tokens, for the models that take one, or 0 if it is off.
// The largest leaves room for an answer within an output limit of 32,000.
func thinkingBudget(level contract.ThinkingLevel) int {
	return map[contract.ThinkingLevel]int{"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 20480, "max": 24576}[level]
}

// isFamily reports whether a model's id has a family's name in it, as in "vendor/Name-4".
func isFamily(model, name string) bool { return strings.Contains(strings.ToLower(model), name) }
