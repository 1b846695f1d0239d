package agent_test

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

// noticed checks the notices of the last reply, each by its start.
func noticed(r *enginetest.Rig, want ...string) {
	r.Helper()
	messages := r.Detail().Messages
	if got := messages[len(messages)-1].Notices; !slices.EqualFunc(got, want, strings.HasPrefix) {
		r.Errorf("the reply's notices are\n%q, want\n%q", got, want)
	}
}

// chatWith sends files, given as a name and then its content, and waits for the reply.
func chatWith(r *enginetest.Rig, files ...string) {
	r.Helper()
	prompt := contract.PromptParams{SessionID: r.Task, Content: "Look."}
	for file := range slices.Chunk(files, 2) {
		prompt.Attachments = append(prompt.Attachments, enginetest.Call(r, contract.AttachmentsPut, contract.File{Name: file[0], Data: []byte(file[1])}).Attachment)
	}
	enginetest.Call(r, contract.AgentPrompt, prompt)
	r.Ends("completed")
}

// imagesSent counts the images in each of the last request's prompts.
func imagesSent(r *enginetest.Rig) (counts []int) {
	for _, m := range r.LastRequest().Messages {
		if m.Role == "user" {
			counts = append(counts, len(m.Images))
		}
	}
	return counts
}

func TestWhatTheModelDidNotGetIsSaidOnce(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	r.WriteFile("AGENTS.md", "Caf\xe9 rules.")
	chatWith(r, "paper.pdf", "%PDF-1.7", "long.txt", strings.Repeat("line\n", 100_000), "latin.txt", "na\xefve", "wide.txt", "h\x00i\x00",
		"fine.txt", "\xff\xfeh\x00i\x00", "also.txt", "a real \ufffd")
	noticed(r, "AGENTS.md is not Unicode text", "The middle of long.txt was not sent: the model got 256 kB of 500 kB",
		"latin.txt is not Unicode text", "wide.txt was not sent: it is not Unicode text", "paper.pdf was not sent")
	r.Chat("And?")
	noticed(r)
	chatWith(r, "paper.pdf", "%PDF-1.7")
	noticed(r, "paper.pdf was not sent")
}

func TestLongInstructionsAreNotTakenForAnotherEncoding(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	r.WriteFile("AGENTS.md", strings.Repeat("字", 30_000))
	r.Chat("hi")
	noticed(r, "Only the first 64 KiB of AGENTS.md")
}

func TestRefusedToolsAreMarkedInEachTurn(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, strings.Repeat("status 400 this model does not support tools\n\ntext Sorry.\n\n", 2))
	for _, prompt := range []string{"one", "two"} {
		r.Chat(prompt)
		noticed(r, "No tools were sent")
	}
}

func TestAPDFGoesToAModelThatTakesIt(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "text Read.\n\nstatus 400 Invalid content type application/pdf")
	configure(r, "", "pdfs = true")
	chatWith(r, "good.pdf", "%PDF-1.7 good")
	noticed(r)
	chatWith(r, "bad.pdf", "%PDF-1.7 bad")
	noticed(r, "bad.pdf was not sent")
	if sent := r.LastRequest().Messages; sent[0].PDFs != 1 || sent[2].PDFs != 0 {
		t.Errorf("the model got %+v", sent)
	}
}

func TestARefusedImageBlocksNoOther(t *testing.T) {
	t.Parallel()
	const refusal = "status 400 Could not process image\n\n"
	r := enginetest.New(t, refusal+"text One.\n\ntext Two.\n\n"+refusal+refusal+"text Three.")
	chatWith(r, "bad.gif", "GIF89a bad")
	noticed(r, "bad.gif was not sent")
	chatWith(r, "good.gif", "GIF89a good")
	if noticed(r); !slices.Equal(imagesSent(r), []int{0, 1}) {
		t.Errorf("the prompts had %v images", imagesSent(r))
	}
	// This time the fault is in the earlier one.
	chatWith(r, "new.gif", "GIF89a new")
	if noticed(r, "good.gif was not sent"); !slices.Equal(imagesSent(r), []int{0, 0, 1}) {
		t.Errorf("the prompts had %v images", imagesSent(r))
	}
}

func TestALargeImageIsScaledDown(t *testing.T) {
	t.Parallel()
	noise, file := image.NewRGBA(image.Rect(0, 0, 2500, 500)), new(bytes.Buffer)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(file, noise); err != nil {
		t.Fatal(err)
	}
	r := enginetest.New(t, "")
	chatWith(r, "huge.png", file.String(), "broken.png", file.String()[:3<<20])
	noticed(r, "broken.png was not sent: it is too large", "huge.png was scaled down for the model, from 2500×500 to 2000×400.")
	if sent := r.LastRequest(); len(sent.Body) > 3<<20 || !slices.Equal(sent.Messages[0].Images, []string{"image/jpeg"}) {
		t.Errorf("the request has %d bytes and the images %q", len(sent.Body), sent.Messages[0].Images)
	}
}

func TestAMentionAttachesAnImageOfTheProject(t *testing.T) {
	t.Parallel()
	r, outside := enginetest.New(t, ""), filepath.Join(t.TempDir(), "private.gif")
	if err := os.WriteFile(outside, []byte("GIF89a private"), 0o600); err != nil {
		t.Fatal(err)
	}
	for i, name := range []string{"shot.gif", "my shot.GIF", "mail.gif", "main.go"} {
		r.WriteFile(name, "GIF89a"+strconv.Itoa(i))
	}
	r.Chat("See @shot.gif, (@my shot.GIF) and @./shot.gif. Not me@mail.gif, @main.go, @gone.png or @" + outside)
	var names []string
	for _, a := range r.Detail().Messages[0].Attachments {
		names = append(names, a.Name)
	}
	if !slices.Equal(names, []string{"shot.gif", "my shot.GIF"}) || !slices.Equal(imagesSent(r), []int{2}) {
		t.Errorf("attached %q, and sent %v images", names, imagesSent(r))
	}
}

func TestAMiddleThatIsNotReadIsSaidOnce(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	r.Seed(100, 100_000)
	r.Chat("hi")
	noticed(r, "The middle of this conversation was not sent")
	r.Chat("And?")
	noticed(r)
}

func TestInstructionsCannotImportWhatARuleDenies(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	r.WriteFile("AGENTS.md", "See @.env and @style.txt")
	r.WriteFile(".env", "KEY=hush")
	r.WriteFile("style.txt", "Use tabs.")
	enginetest.Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "hi", Rules: []contract.Rule{{Pattern: "Read(.env)", Deny: true}}})
	r.Ends("completed")
	noticed(r, "@.env was not sent: a rule of yours denies reading it")
	if sent := r.LastRequest().System; strings.Contains(sent, "hush") || !strings.Contains(sent, "Use tabs.") {
		t.Errorf("the model got:\n%s", sent)
	}
}
