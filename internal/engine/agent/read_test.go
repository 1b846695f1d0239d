package agent_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
)

func TestReadShowsTheModelAnImage(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	r := enginetest.New(t, `call Read {"path":"shot"}`)
	r.WriteFile("shot", file.String())
	r.Chat("look")
	if body := r.LastRequest().Body; !bytes.Contains(body, base64.StdEncoding.AppendEncode(nil, file.Bytes())) {
		t.Errorf("the image is not in %s", body)
	}
}

func TestWhatWasReadOutlastsARestart(t *testing.T) {
	t.Parallel()
	const write = `call Write {"path":"f","content":"new"}` + "\n"
	r := enginetest.New(t, write+`call Read {"path":"f"}`+"\n\ntext Read.\n\n"+write+"\ntext Done.")
	r.WriteFile("f", "old")
	r.Chat("one")
	r.Restart()
	r.Chat("two")
	r.Shows("one", "Write[error]", "Read", "Read.", "two", "Write", "Done.")
}
