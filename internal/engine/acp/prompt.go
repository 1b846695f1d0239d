package acp

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const (
	// maxHandover is how many bytes of a transcript an agent is given, which is about 50,000 tokens.
	// Of a message it gets maxRetold bytes, and of a call's result maxResult.
	maxHandover = 200 << 10
	maxRetold   = 40 << 10
	maxResult   = 2 << 10
	// maxEmbedded is the size of the largest text file that goes into a prompt itself.
	maxEmbedded = 256 << 10

	carryOn = "Your last turn did not finish. Carry on with my last request."
)

// A prompt is what the agent is sent for a turn.
type prompt struct {
	blocks  []sdk.ContentBlock
	notices []string
	// command says that it is one of the agent's commands, and partial that it therefore lacks news.
	command, partial bool

	turn    *engine.Turn
	session *session
	scratch string
}

// compose returns the prompt that tells a session the news. Files that cannot go into it are put in scratch.
func (n news) compose(turn *engine.Turn, s *session, scratch string) prompt {
	p := prompt{turn: turn, session: s, scratch: scratch}
	earlier, prompts, asides := n.unheard()
	summary := n.summary
	if n.heard > 0 {
		summary = ""
	}
	if last := len(prompts) - 1; last >= 0 && n.isCommand(prompts[last].Content) {
		// An agent finds a command only at the very start of a prompt.
		p.command, p.partial = true, len(earlier)+last > 0 || summary != ""
		if p.partial {
			p.notices = append(p.notices, s.label+" ran this command without the transcript so far, which goes with your next prompt.")
		}
		p.add(prompts[last])
		return p
	}
	if len(earlier) > 0 || summary != "" {
		p.handOver(summary, earlier, n.heard == 0)
	}
	for _, m := range prompts {
		p.add(m)
	}
	if len(prompts) == 0 || len(p.blocks) == 0 {
		p.blocks = append(p.blocks, sdk.TextBlock(carryOn))
	}
	for _, m := range asides {
		p.blocks = append(p.blocks, sdk.TextBlock("\n\n"+p.retell(m)))
	}
	return p
}

// isCommand takes any word after a slash for a command, until the agent has listed its own.
func (n news) isCommand(text string) bool {
	rest, slashed := strings.CutPrefix(text, "/")
	words := strings.Fields(rest)
	return slashed && len(words) > 0 && isCommandName(words[0]) &&
		(n.commands == nil || slices.ContainsFunc(n.commands, func(c contract.CommandInfo) bool { return c.Name == words[0] }))
}

// handOver adds the rows that the agent has not heard as one text. Of too many, it keeps the first and the latest.
func (p *prompt) handOver(summary string, rows []contract.Message, fresh bool) {
	var parts []string
	var first, cut string
	room := maxHandover
	for i, m := range slices.Backward(rows) {
		part := p.retell(m)
		if room -= len(part); room < 0 && i > 0 {
			first, cut = p.retell(rows[0])+"\n\n[More is left out here.]", " Part of it was left out, because it is long."
			break
		}
		parts = append(parts, part)
	}
	slices.Reverse(parts)
	if summary != "" {
		summary = "Summary of the start: " + clip(summary, maxRetold)
	}
	p.blocks = append(p.blocks, sdk.TextBlock(tools.Paragraphs(
		"This part of our conversation took place without you. What it shows has happened already: do not repeat it.",
		"<transcript>", summary, first, tools.Paragraphs(parts...), "</transcript>\n\n")))
	switch label := p.session.label; {
	case fresh && (summary != "" || slices.ContainsFunc(rows, func(m contract.Message) bool { return !isAside(m) })):
		p.notices = append(p.notices, label+" began a new session, and was given the transcript so far."+cut)
	case slices.ContainsFunc(rows, func(m contract.Message) bool { return m.Role == contract.RoleAssistant }):
		p.notices = append(p.notices, label+" was given the transcript since its last turn."+cut)
	}
}

// retell returns a row as a paragraph of a transcript.
func (p *prompt) retell(m contract.Message) string {
	switch card := m.Card(); {
	case m.Role == contract.RoleTool && m.AgentName == contract.ShellAgent:
		return fmt.Sprintf("The user ran: %s\n%s", clip(card.Subject, maxResult), clip(tools.ModelText(m), maxRetold))
	case isAside(m):
		return "[From Berth, not the user: " + clip(tools.ModelText(m), maxResult) + "]"
	case m.Role == contract.RoleTool:
		return fmt.Sprintf("Tool call (%s): %s %s\n%s", card.Status, card.Tool, clip(card.Subject, maxResult), clip(tools.Paragraphs(card.Markdown, tools.ModelText(m)), maxResult))
	case m.Role == contract.RoleAssistant && m.Content == "":
		return ""
	case m.Role == contract.RoleAssistant:
		return "Assistant: " + clip(m.Content, maxRetold)
	}
	text := "User: " + m.Content
	for _, a := range m.Attachments {
		file, _ := p.turn.Attachment(a.Ref) // one that is gone is only named
		content, _ := textIn(file)
		text += fmt.Sprintf("\n[Attached: %s]\n%s", a.Name, content)
	}
	return clip(text, maxRetold)
}

// textIn returns a file's text, unless it is no text or too long for a prompt.
func textIn(file contract.AttachmentData) (text string, fits bool) {
	if len(file.Data) > maxEmbedded || !strings.HasPrefix(file.MimeType, "text/") {
		return "", false
	}
	return files.EncodingOf(file.Data).Decode(file.Data), true
}

// add adds one of the user's prompts, with its attachments.
func (p *prompt) add(m contract.Message) {
	if m.Content != "" {
		p.blocks = append(p.blocks, sdk.TextBlock(m.Content))
	}
	for _, a := range m.Attachments {
		if block, err := p.attach(a); err != nil {
			p.notices = append(p.notices, fmt.Sprintf("%s was not sent: %v.", a.Name, err))
		} else {
			p.blocks = append(p.blocks, block)
		}
	}
}

// attach returns a file in the richest form that the agent takes. Every agent takes a link to a copy.
func (p *prompt) attach(a contract.Attachment) (block sdk.ContentBlock, err error) {
	can := p.session.can.PromptCapabilities
	if a.Kind == contract.AttachedImage && can.Image {
		image, err := p.turn.Image(a.Ref)
		return sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MimeType), err
	}
	file, err := p.turn.Attachment(a.Ref)
	if err != nil {
		return block, err
	}
	if text, fits := textIn(file); fits {
		// Some agents take the address of an embedded resource for a file, and read that in its place.
		return sdk.TextBlock(fmt.Sprintf("\n<file name=%q>\n%s\n</file>", a.Name, text)), nil
	}
	if err := os.MkdirAll(p.scratch, 0o700); err != nil {
		return block, err
	}
	copied, err := os.CreateTemp(p.scratch, "*-"+strings.ReplaceAll(filepath.Base(a.Name), "*", "_"))
	if err != nil {
		return block, err
	}
	defer copied.Close()
	_, err = copied.Write(file.Data)
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(copied.Name()), "/")}
	return sdk.ResourceLinkBlock(a.Name, address.String()), err
}
