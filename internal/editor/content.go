package editor

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/pkg/contract"
)

// A draft is the editor's prompt as Berth takes it.
type draft struct {
	text  string
	files []contract.File
	// afterText says that the last block was text, so that another starts a paragraph.
	afterText bool
}

// draftOf reads a prompt. A file is attached, and its name stays where it stood in the text.
func draftOf(blocks []acp.ContentBlock, folder string) (d draft, err error) {
	for _, block := range blocks {
		embedded := valueOf(block.Resource).Resource
		switch {
		case block.Text != nil:
			d.write(block.Text.Text, true)
		case block.Image != nil:
			_, format, _ := strings.Cut(block.Image.MimeType, "/")
			name := "image." + format
			if file := fileOf(valueOf(block.Image.Uri)); file != "" {
				name = filepath.Base(file)
			}
			err = d.decode(name, block.Image.Data)
		case block.ResourceLink != nil:
			d.link(block.ResourceLink.Uri, folder)
		case embedded.TextResourceContents != nil:
			d.files = append(d.files, contract.File{Name: d.mention(embedded.TextResourceContents.Uri, folder), Data: []byte(embedded.TextResourceContents.Text)})
		case embedded.BlobResourceContents != nil:
			err = d.decode(d.mention(embedded.BlobResourceContents.Uri, folder), embedded.BlobResourceContents.Blob)
		default:
			err = contract.CodeInvalidParams.Errorf("a prompt may have text, images and files, and no sound")
		}
		if err != nil {
			return d, err
		}
	}
	return d, nil
}

// write adds a block's text, and keeps it apart from the last if nothing else does.
func (d *draft) write(text string, isText bool) {
	if d.text != "" && text != "" && d.text == strings.TrimRight(d.text, " \n") && text == strings.TrimLeft(text, " \n") {
		if d.afterText && isText {
			d.text += "\n\n"
		} else if !strings.ContainsAny(text[:1], ",.;:?!)") || !isText {
			d.text += " "
		}
	}
	d.text, d.afterText = d.text+text, isText
}

func (d *draft) decode(name, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return contract.CodeInvalidParams.Errorf("the data of %.200s is not base64: %v", name, err)
	}
	d.files = append(d.files, contract.File{Name: name, Data: data})
	return nil
}

// link attaches the file that a link names. A folder, a huge file or an address is left for the model to read.
func (d *draft) link(uri, folder string) {
	name, file := d.mention(uri, folder), fileOf(uri)
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() <= contract.MaxAttachment {
		if data, err := os.ReadFile(file); err == nil {
			d.files = append(d.files, contract.File{Name: name, Data: data})
		}
	}
}

// mention writes a resource's path from the task's folder, or else its address, with any range
// of lines. It returns a name for its attachment.
func (d *draft) mention(uri, folder string) string {
	file := fileOf(uri)
	if file == "" {
		d.write(uri, false)
		return cmp.Or(path.Base(uri), "resource")
	}
	if inside, err := filepath.Rel(folder, string(contract.GroupOf(file))); err == nil && filepath.IsLocal(inside) {
		file = inside
	}
	_, lines, ranged := strings.Cut(uri, "#")
	if ranged {
		lines = "#" + lines
	}
	d.write(filepath.ToSlash(file)+lines, false)
	return filepath.Base(file)
}

// fileOf returns the path in the address of a local file, or "".
func fileOf(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" || address.Host != "" && address.Host != "localhost" {
		return ""
	}
	if rest := strings.TrimPrefix(address.Path, "/"); filepath.VolumeName(rest) != "" { // as in file:///C:/src
		return filepath.FromSlash(rest)
	}
	return filepath.FromSlash(address.Path)
}
