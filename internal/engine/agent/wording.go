package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/tools"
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

// resultOf returns what the model reads as the result of a tool message. It is never empty.
func (h *history) resultOf(m contract.Message) string {
	return cmp.Or(unlessBlank(clip(tools.ModelText(m), h.share())), "(no output)")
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
