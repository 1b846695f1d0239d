package agent

import (
	"fmt"
	"slices"

	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// A medium is an image or a PDF in a prompt or in a tool's result. A model may not take it.
type medium struct {
	contract.Attachment
	mediaType string
	data      []byte
	// call is the index of the step's call whose result has it, or inPrompt.
	call int
	// scaled is the notice for an image that was scaled down.
	scaled string
	// refused says that the server has refused a request because of it.
	refused bool
}

const (
	inPrompt = -1
	pdfType  = "application/pdf"
)

func (m *medium) isPDF() bool { return m.mediaType == pdfType }

// tokens guesses that each 100 kB of a PDF is a page, and that a page costs what an image does.
func (m *medium) tokens() int {
	if m.isPDF() {
		return perImage * (1 + len(m.data)/100_000)
	}
	return perImage
}

// addImage gives a step a stored image, or returns what the model reads in its place.
func (h *history) addImage(s *step, call int, a contract.Attachment) (standIn string) {
	image, err := h.files.Image(a.Ref)
	if err != nil {
		return s.leaveOut(a, err)
	}
	m := medium{Attachment: a, mediaType: image.MimeType, data: image.Data, call: call}
	if image.From != image.To {
		m.scaled = fmt.Sprintf("%s was scaled down for the model, from %d×%d to %d×%d.", a.Name, image.From.X, image.From.Y, image.To.X, image.To.Y)
	} else if image.From.X > 0 {
		m.scaled = a.Name + " was compressed for the model."
	}
	s.media = append(s.media, m)
	return ""
}

// leaveOut notes that a file cannot be sent, and returns what the model reads in its place.
func (s *step) leaveOut(a contract.Attachment, why error) string {
	reason := why.Error()
	if contract.CodeOf(why) == contract.CodeNotFound {
		reason = "it is no longer available"
	}
	s.notices = append(s.notices, fmt.Sprintf("%s was not sent: %s.", a.Name, reason))
	return standIn(a, reason)
}

func standIn(a contract.Attachment, reason string) string {
	return fmt.Sprintf("[The file %q was attached here, and cannot be shown to you: %s. Tell the user if it matters.]", a.Name, reason)
}

// withheld returns why the target does not get a medium, or "" if it does. An image is tried
// unless it is known to be in vain. A PDF is not, because some servers skip one with no error.
func (h *history) withheld(m *medium) string {
	switch facts := h.target.Facts; {
	case m.refused:
		return h.target.Model + " refused it"
	case !m.isPDF() && facts.Images != nil && !*facts.Images:
		return h.target.Model + " does not take images"
	case m.isPDF() && facts.PDFs == nil:
		return h.target.Model + " is not known to take PDFs (config.toml can say that it does)"
	case m.isPDF() && !*facts.PDFs:
		return h.target.Model + " does not take PDFs"
	}
	return ""
}

// withMedia returns a step's message with each medium, or with a line in its place.
func (h *history) withMedia(s step) provider.Message {
	message := s.Message
	if len(s.media) > 0 {
		message.Calls = slices.Clone(message.Calls)
	}
	for _, m := range s.media {
		text, images := &message.Text, &message.Images
		if m.call != inPrompt {
			text, images = &message.Calls[m.call].Result, &message.Calls[m.call].Images
		}
		switch reason := h.withheld(&m); {
		case reason != "":
			*text = tools.Paragraphs(*text, standIn(m.Attachment, reason))
		case m.isPDF():
			message.PDFs = append(message.PDFs, provider.PDF{Name: m.Name, Data: m.data})
		default:
			*images = append(*images, provider.Image{MediaType: m.mediaType, Data: m.data})
		}
	}
	return message
}

// suspects are the media of one kind in a request that was refused. A server does not say which
// one it refused, so those that came since the last reply are left out first, then only the
// earlier ones, then all. One bad image thus costs no good one that came at another time.
type suspects struct {
	fresh, earlier []*medium
	tries          int
}

func (h *history) suspects(pdfs bool) *suspects {
	found, answered := new(suspects), false
	for _, s := range slices.Backward(h.steps) {
		for i := range s.media {
			if m := &s.media[i]; m.isPDF() != pdfs || h.withheld(m) != "" {
				continue
			} else if answered {
				found.earlier = append(found.earlier, m)
			} else {
				found.fresh = append(found.fresh, m)
			}
		}
		answered = answered || s.Role == contract.RoleAssistant && (s.Text != "" || len(s.Calls) > 0)
	}
	return found
}

// next leaves out the next set of suspects, and reports false if every set has been tried.
func (s *suspects) next() bool {
	all := slices.Concat(s.fresh, s.earlier)
	sets := [][]*medium{all}
	if len(s.fresh) > 0 && len(s.earlier) > 0 {
		sets = [][]*medium{s.fresh, s.earlier, all}
	}
	if len(all) == 0 || s.tries == len(sets) {
		return false
	}
	for _, m := range all {
		m.refused = slices.Contains(sets[s.tries], m)
	}
	s.tries++
	return true
}

// refused returns the refs of the suspects that are left out.
func (s *suspects) refused() (refs []string) {
	for _, m := range slices.Concat(s.fresh, s.earlier) {
		if m.refused {
			refs = append(refs, m.Ref)
		}
	}
	return refs
}

// refuse leaves out those of the media so far that have one of the refs.
func (h *history) refuse(refs []string) {
	if len(refs) == 0 {
		return
	}
	for _, s := range h.steps {
		for i, m := range s.media {
			s.media[i].refused = m.refused || slices.Contains(refs, m.Ref)
		}
	}
}
