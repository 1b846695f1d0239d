package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// maxInline is how many bytes of one attached file or tool result a model is given.
const maxInline = 256 << 10

// share is the size in bytes of a quarter of the context window, up to maxInline.
func (h *history) share() int { return min(h.window()/4*bytesPerToken, maxInline) }

// promptOf returns a user's message with its text files inline, and gives s its other files.
func (h *history) promptOf(s *step, m contract.Message) string {
	var parts []string
	for _, attachment := range m.Attachments {
		parts = append(parts, h.attach(s, attachment))
	}
	return tools.Paragraphs(append(parts, unlessBlank(m.Content))...)
}

// attach gives a prompt one file, and returns the text that the model reads for it, if any.
func (h *history) attach(s *step, a contract.Attachment) string {
	file, err := h.files.Attachment(a.Ref)
	switch {
	case err != nil:
		return s.leaveOut(a, err)
	case a.Kind == contract.AttachedImage && strings.HasPrefix(file.MimeType, "image/"):
		return h.addImage(s, inPrompt, a)
	case file.MimeType == pdfType:
		s.media = append(s.media, medium{Attachment: a, mediaType: pdfType, data: file.Data, call: inPrompt})
		return ""
	}
	content := files.EncodingOf(file.Data).Decode(file.Data)
	if files.Binary(content) {
		return s.leaveOut(a, fmt.Errorf("it is not Unicode text (%s)", file.MimeType))
	}
	s.notices = append(s.notices, encodingNotice(a.Name, file.Data, content))
	return fmt.Sprintf("<file name=%q>\n%s\n</file>", a.Name, s.fit(a.Name, content, 2*h.share()))
}

// resultOf returns what the model reads as the result of a tool message in s. It is never empty.
func (h *history) resultOf(s *step, m contract.Message) string {
	return cmp.Or(unlessBlank(s.fit("a "+m.ToolName+" result", tools.ModelText(m), h.share())), "(no output)")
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
