package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// maxInline is how many bytes of one attached file or tool result a model is given.
const maxInline = 256 << 10

// share is the size in bytes of a quarter of the context window, up to maxInline.
func (h *history) share() int { return min(h.window()/4*bytesPerToken, maxInline) }

// promptOf returns a user's message with its text files inline.
func (h *history) promptOf(m contract.Message) (text string, images []provider.Image) {
	var parts []string
	for _, attachment := range m.Attachments {
		file, err := h.read(attachment.Ref)
		switch {
		case err != nil:
			parts = append(parts, fmt.Sprintf("[The attached file %q is no longer available.]", attachment.Name))
		case attachment.Kind == contract.AttachedImage && strings.HasPrefix(file.MimeType, "image/"):
			images = append(images, provider.Image{MediaType: file.MimeType, Data: file.Data})
		default:
			content := files.EncodingOf(file.Data).Decode(file.Data)
			if files.Binary(content) || file.MimeType == "application/pdf" {
				content = fmt.Sprintf("[Not text (%s), so it cannot be shown to you. Tell the user.]", file.MimeType)
			}
			parts = append(parts, fmt.Sprintf("<file name=%q>\n%s\n</file>", attachment.Name, clip(content, 2*h.share())))
		}
	}
	return paragraphs(append(parts, unlessBlank(m.Content))...), images
}

// details are the parts of the tools' results that a model needs.
type details struct {
	Error, Notice  string
	Content        *string
	Stdout, Stderr string
	ExitCode       *int
	Path           string
	Review         struct{ State string }
}

// resultOf returns what the model reads as the result of a tool message. It is never empty.
func (h *history) resultOf(m contract.Message) string {
	var raw struct{ Details json.RawMessage }
	var d details
	if json.Unmarshal(m.ToolResult, &raw) != nil || json.Unmarshal(raw.Details, &d) != nil {
		text := cmp.Or(unlessBlank(m.Content), string(m.ToolResult))
		if unfinished(m) {
			text = paragraphs(text, "The call was interrupted. It may or may not have taken effect: check before repeating it.")
		}
		return cmp.Or(clip(text, h.share()), "(no output)")
	}
	text := string(raw.Details)
	switch {
	case d.Error != "":
		text = paragraphs(d.Stdout, d.Stderr, "Error: "+d.Error)
	case m.ToolName == contract.ToolRead && d.Content != nil:
		text = paragraphs(*d.Content, d.Notice)
	case m.ToolName == contract.ToolBash && d.ExitCode == nil:
		text = paragraphs(d.Stdout, d.Stderr, "The command was ended by a signal.")
	case m.ToolName == contract.ToolBash:
		text = paragraphs(d.Stdout, d.Stderr, fmt.Sprint("Exit code ", *d.ExitCode))
	case d.Review.State == contract.ReviewRolledBack:
		text = fmt.Sprintf("Changed %s, but the user has since undone that.", d.Path)
	case m.ToolName == contract.ToolWrite || m.ToolName == contract.ToolEdit:
		text = fmt.Sprintf("Changed %s.", d.Path)
	}
	return cmp.Or(unlessBlank(clip(text, h.share())), "(no output)")
}

// unfinished reports whether a message was stopped, cut short or failed.
func unfinished(m contract.Message) bool {
	status := cmp.Or(m.ToolStatus, m.Status)
	return status == contract.MessageAborted || status == contract.MessageInterrupted ||
		status == contract.MessageRunning || status == contract.MessageError
}

func commandOf(m contract.Message) string {
	var args struct{ Command string }
	_ = json.Unmarshal(m.ToolArgs, &args) // an imported message may have none
	return args.Command
}

// clip cuts the middle out of a text of more than size bytes, and says so.
func clip(text string, size int) string {
	if len(text) > size {
		text = fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", text[:size/2], len(text)-size, text[len(text)-size/2:])
	}
	return strings.ToValidUTF8(text, "\ufffd")
}
