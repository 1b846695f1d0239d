package server

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/input"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/webtest"
)

// drop drags a file from the disk onto the page.
func (b *browserTab) drop(name string, data []byte) {
	path := filepath.Join(b.site.TempDir(), name)
	b.site.must(os.WriteFile(path, data, 0o600))
	dragged := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{path}, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		b.do(webtest.Command(input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: 600, Y: 300, Data: dragged}))
	}
}

func TestDroppedFiles(t *testing.T) {
	s := newSite(t)
	tab := s.browse("/")
	var picture bytes.Buffer
	s.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 7, 7))))
	tab.drop("shot.png", picture.Bytes())
	tab.await(`$("#attachments img").naturalWidth === 7`)
	tab.drop("page.svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg" onload="faults.push('ran')"/>`))
	tab.see(`#attachments [download]`, "page.svg")
	tab.drop("huge.bin", make([]byte, contract.MaxAttachment+1))
	tab.see("#refusal", "huge.bin was not attached: it is over the limit of 20 MiB")
	tab.press("Look\r")
	tab.await(`$$("#messages .file").length === 2 && !$("#attachments .file")`)
}

func TestHostileReplyIsShownAsText(t *testing.T) {
	s := newSite(t)
	const markup = `<img src=x onerror="faults.push('ran')">`
	s.create(markup, markup, markup+"\n\n![picture]("+s.URL+"/static/icon.svg) [link](javascript:faults.push('ran'))")
	tab := s.browse("/")
	tab.click("#groups li a")
	for _, place := range []string{"#groups", "#heading", ".bubble", ".prose"} {
		tab.see(place, markup)
	}
	tab.want(`!$("#messages img") && $$("#messages a").every((a) => a.protocol === "http:") && !document.cookie`)

	// Were markup ever to get through, the browser would refuse it.
	tab.run(`$("#activity").innerHTML = args[0] + '<img src="' + location.origin.replace("127.0.0.1", "localhost") + '/static/icon.svg">'`, markup)
	tab.await(`faults.length === 2`)
	tab.want(`faults.splice(0).every((fault) => fault.startsWith("refused "))`)
}
