package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/internal/models/catalog"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/tasks/attachments"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// What stands in a request where the transcript has no message of the role that must come next.
const (
	goOn       = "Continue from where you stopped. What you write is joined to the end of your last reply as it is, so add no opening and repeat nothing."
	brokeOff   = "(I stopped here.)"
	noOpening  = "(The start of this conversation is missing.)"
	afterRecap = "The start of this conversation was replaced by this summary:\n\n"
)

// A memo is a message's providerState: what its model will want back.
type memo struct {
	Protocol string `json:"protocol,omitempty"`
	provider.State
	// Voids says that the reasoning before this reply was refused, and is not to be sent again.
	Voids bool `json:"voids,omitempty"`
	// Refused has the refs of the images and PDFs that were refused, and left out for this reply.
	Refused   []string `json:"refused,omitempty"`
	CallID    string   `json:"callId,omitempty"`
	Signature []byte   `json:"signature,omitempty"`
}

// storedFiles reads the files that messages refer to. [*engine.Turn] implements it.
type storedFiles interface {
	Attachment(ref string) (contract.AttachmentData, error)
	Image(ref string) (attachments.Image, error)
}

// A history is a transcript as one model is to read it. Whatever the transcript holds, and
// wherever it stops, [history.messages] is a valid request.
type history struct {
	target catalog.Target
	files  storedFiles

	summary string
	steps   []step
	lastID  string
	callIDs map[string]bool
	// measured is the context's size as the model last counted it, plus a guess at all
	// that came after. It is 0 if the model has not counted since the last compaction.
	measured int
	// notices say what was not read of the transcript. They outlast a summary, which lacks it too.
	notices []string
	// handedOver says that the last reply was an outside agent's.
	handedOver bool
	// unanswered has the text of each prompt since the last reply or call.
	unanswered []string
}

// A step is a prompt, or one reply with its tool calls.
type step struct {
	provider.Message
	id string
	// own says that the target wrote it, and so may have its ids and signatures back.
	own bool
	// saw is what its calls showed of files.
	saw []tools.Sighting
	// media join its message in each request, if the target takes them.
	media []medium
	// notices say what the model does not get of it. told are the notices that it carried, as a reply.
	notices, told []string
}

func newHistory(session contract.SessionDetail, target catalog.Target, files storedFiles) *history {
	h := &history{target: target, files: files, callIDs: map[string]bool{}}
	find := func(id string) int {
		return slices.IndexFunc(session.Messages, func(m contract.Message) bool { return m.ID == id })
	}
	start, through := 0, -1
	for _, c := range slices.Backward(session.Compactions) {
		if through = find(c.ThroughMessageID); through >= 0 {
			h.summary, h.lastID, start = c.Summary, c.ThroughMessageID, through+1
			if kept := find(c.FirstKeptMessageID); kept >= 0 {
				start = min(start, kept)
			}
			break
		}
	}
	for i := start; i < len(session.Messages); i++ {
		h.add(session.Messages[i])
		if i <= through {
			h.measured = 0
		}
	}
	return h
}

// add takes in the transcript's next message.
func (h *history) add(m contract.Message) {
	h.lastID = m.ID
	s := step{id: m.ID, Message: provider.Message{Role: contract.RoleUser}}
	switch {
	case m.ParentToolCallID != "": // the inner work of an outside agent
		return
	case m.Role == contract.RoleAssistant:
		h.addReply(m)
		return
	case m.Role == contract.RoleTool && m.AgentName == contract.JobAgent:
		s.Text = "[From Berth, not the user: " + h.resultOf(&s, m) + "]"
	case m.Role == contract.RoleTool && m.AgentName != contract.ShellAgent:
		h.addCall(m)
		return
	case m.Role == contract.RoleTool:
		s.Text = fmt.Sprintf("I ran this command myself:\n$ %s\n%s", commandOf(m), h.resultOf(&s, m))
	case m.Role == contract.RoleUser:
		s.Text, h.notices = h.promptOf(&s, m), append(h.notices, m.Notices...)
		h.unanswered = append(h.unanswered, m.Content)
	}
	if s.Text != "" || len(s.media) > 0 {
		h.steps = append(h.steps, s)
		h.grow(s.tokens())
	}
}

func (h *history) addReply(m contract.Message) {
	h.unanswered = nil
	s := step{id: m.ID, told: m.Notices, Message: provider.Message{Role: contract.RoleAssistant, Text: unlessBlank(m.Content)}}
	memo := memoOf(m)
	if s.own = memo.Protocol == h.target.Protocol && m.ProviderID == h.target.ProviderID && m.ModelID == h.target.Model; s.own {
		s.Thinking, s.State = m.Thinking, memo.State
		h.refuse(memo.Refused)
	}
	if s.own && memo.Voids {
		h.voidReasoning()
	}
	h.steps = append(h.steps, s)
	h.grow(s.tokens())
	if m.ProviderID != "" {
		h.handedOver = m.OutsideAgent() != ""
	}
	if m.Usage != nil && m.Usage.TotalTokens > 0 && !h.handedOver { // an outside agent counts a context of its own
		h.measured = int(m.Usage.TotalTokens)
	}
}

// voidReasoning drops the thinking and signatures of the replies so far.
func (h *history) voidReasoning() {
	for i := range h.steps {
		h.steps[i].Message = h.steps[i].WithoutReasoning()
	}
}

var notInName = regexp.MustCompile(`[^\w-]`)

func (h *history) addCall(m contract.Message) {
	h.unanswered = nil
	if n := len(h.steps); n == 0 || h.steps[n-1].Role != contract.RoleAssistant {
		h.steps = append(h.steps, step{id: m.ID, Message: provider.Message{Role: contract.RoleAssistant}})
	}
	s := &h.steps[len(h.steps)-1]
	call := provider.Call{
		Name:   fmt.Sprintf("%.64s", cmp.Or(notInName.ReplaceAllString(m.ToolName, "_"), "unnamed")),
		Args:   "{}",
		Result: h.resultOf(s, m),
		Failed: m.IsError || tools.Unfinished(m),
	}
	for _, image := range m.ToolImages() {
		call.Result = tools.Paragraphs(call.Result, h.addImage(s, len(s.Calls), image))
		h.grow(perImage)
	}
	if isObject(m.ToolArgs) {
		call.Args = string(m.ToolArgs)
	}
	if s.own {
		memo := memoOf(m)
		call.ID, call.Signature = memo.CallID, memo.Signature
	}
	// A model gets its own ids back, unless they repeat. Only Kimi's may, in different replies.
	if strings.HasPrefix(call.ID, "functions.") && !slices.ContainsFunc(s.Calls, func(c provider.Call) bool { return c.ID == call.ID }) {
		delete(h.callIDs, call.ID)
	}
	// Nine letters and digits is the one form of id that every server takes.
	for call.ID == "" || h.callIDs[call.ID] {
		sum := sha256.Sum256([]byte(m.ID + call.ID))
		call.ID = hex.EncodeToString(sum[:])[:9]
	}
	h.callIDs[call.ID] = true
	if sighting, ok := tools.SightingIn(m); ok && len(call.Result) < h.share() { // or it was clipped
		s.saw = append(s.saw, sighting)
	}
	s.Calls = append(s.Calls, call)
	h.grow(callTokens(call))
}

// sightings lists what the model has before it of files.
func (h *history) sightings() (list []tools.Sighting) {
	for _, s := range h.steps {
		list = append(list, s.saw...)
	}
	return list
}

func (h *history) grow(tokens int) {
	if h.measured > 0 {
		h.measured += tokens
	}
}

// messages returns the history with the roles taking turns and nothing empty. For a request
// that offers no tools, it has their calls as text.
func (h *history) messages(offersTools bool) []provider.Message {
	list := make([]provider.Message, 0, len(h.steps)+2)
	if h.summary != "" {
		list = append(list, provider.Message{Role: contract.RoleUser, Text: afterRecap + h.summary})
	}
	for _, s := range h.steps {
		m := h.withMedia(s)
		if !offersTools {
			m = callsAsText(m)
		}
		if m.Text != "" || len(m.Images)+len(m.PDFs)+len(m.Calls) > 0 {
			list = follow(list, m)
		}
	}
	return readyForReply(list)
}

func follow(list []provider.Message, m provider.Message) []provider.Message {
	if m.Role == contract.RoleAssistant {
		return append(readyForReply(list), m)
	}
	if len(list) == 0 {
		return append(list, m)
	}
	switch last := &list[len(list)-1]; {
	case last.Role == contract.RoleUser:
		last.Text, last.Images = tools.Paragraphs(last.Text, m.Text), slices.Concat(last.Images, m.Images)
		last.PDFs = slices.Concat(last.PDFs, m.PDFs)
		return list
	case len(last.Calls) > 0:
		list = append(list, provider.Message{Role: contract.RoleAssistant, Text: brokeOff})
	}
	return append(list, m)
}

func readyForReply(list []provider.Message) []provider.Message {
	if len(list) == 0 {
		return append(list, provider.Message{Role: contract.RoleUser, Text: noOpening})
	}
	if last := list[len(list)-1]; last.Role == contract.RoleAssistant && len(last.Calls) == 0 {
		return append(list, provider.Message{Role: contract.RoleUser, Text: goOn})
	}
	return list
}

func callsAsText(m provider.Message) provider.Message {
	for _, call := range m.Calls {
		m.Text = tools.Paragraphs(m.Text, fmt.Sprintf("[%s %s]\n%s", call.Name, call.Args, call.Result))
	}
	m.Calls = nil
	return m
}

// tokens guesses the history's size.
func (h *history) tokens() int {
	total := tokensIn(h.summary)
	for _, s := range h.steps {
		total += s.tokens()
	}
	return total
}

func (s step) tokens() int {
	total := tokensIn(s.Text, s.Thinking)
	for _, m := range s.media {
		total += m.tokens()
	}
	for _, call := range s.Calls {
		total += callTokens(call)
	}
	return total
}

func callTokens(call provider.Call) int { return tokensIn(call.Args, call.Result) }

// These are guesses, for text and images that no server has counted yet.
const (
	bytesPerToken = 4
	perImage      = 1500
)

func tokensIn(texts ...string) (tokens int) {
	for _, text := range texts {
		tokens += len(text)/bytesPerToken + 1
	}
	return tokens
}

// window is the target's context window in tokens.
func (h *history) window() int { return cmp.Or(h.target.ContextWindow, 128_000) }

// memoOf reads another agent's state, or none, as empty.
func memoOf(m contract.Message) (state memo) {
	if json.Unmarshal(m.ProviderState, &state) != nil {
		return memo{}
	}
	return state
}

func isObject(text []byte) bool { return len(text) > 0 && text[0] == '{' && json.Valid(text) }

func unlessBlank(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return text
}
