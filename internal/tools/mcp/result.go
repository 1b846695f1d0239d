package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
)

// The most that a result gives a model: characters of text, images, and the bytes of each.
const (
	maxResultChars = 50_000
	maxImages      = 8
	maxImageBytes  = 3_750_000 // 5 MB in base64
)

// A content is what a server sent, as a model can take it.
type content struct {
	texts  []string
	images []tools.Image
}

func (c *content) add(block sdk.Content) {
	switch b := block.(type) {
	case *sdk.TextContent:
		c.texts = append(c.texts, b.Text)
	case *sdk.ImageContent:
		c.addBytes("image", b.MIMEType, b.Data)
	case *sdk.AudioContent:
		c.addBytes("audio", b.MIMEType, b.Data)
	case *sdk.ResourceLink:
		c.texts = append(c.texts, strings.TrimSpace(fmt.Sprintf("[Resource %s] %s %s", b.URI, b.Name, b.Description)))
	case *sdk.EmbeddedResource:
		if b.Resource != nil {
			c.texts = append(c.texts, fmt.Sprintf("[Resource %s]", b.Resource.URI))
			c.addResource(b.Resource)
		}
	}
}

func (c *content) addResource(part *sdk.ResourceContents) {
	if len(part.Blob) == 0 {
		c.texts = append(c.texts, part.Text)
	} else if utf8.Valid(part.Blob) && !files.Binary(string(part.Blob)) {
		c.texts = append(c.texts, string(part.Blob))
	} else {
		c.addBytes("file", part.MIMEType, part.Blob)
	}
}

// addBytes goes by the bytes and not by the type that is claimed, because a model server refuses
// a whole request for one bad image.
func (c *content) addBytes(kind, claimed string, data []byte) {
	extension, isImage := strings.CutPrefix(http.DetectContentType(data), "image/")
	why := "it is not text, PNG, JPEG, GIF or WebP"
	if isImage && slices.Contains([]string{"png", "jpeg", "gif", "webp"}, extension) {
		if len(data) <= maxImageBytes && len(c.images) < maxImages {
			c.images = append(c.images, tools.Image{Name: fmt.Sprintf("image-%d.%s", len(c.images)+1, extension), Data: data})
			return
		}
		why = fmt.Sprintf("a result may have %d images of %d bytes each", maxImages, maxImageBytes)
	}
	c.texts = append(c.texts, fmt.Sprintf("[Left out: %.60s, %d bytes, because %s.]", cmp.Or(claimed, kind), len(data), why))
}

// addStructured adds a result's data, unless one of its texts is that data already.
func (c *content) addStructured(data any) {
	want := plainjson.Raw(data)
	repeats := func(text string) bool {
		var value any
		return json.Unmarshal([]byte(text), &value) == nil && bytes.Equal(plainjson.Raw(value), want)
	}
	// Some servers wrap a plain result in an object, to give it a schema.
	wraps := func(text string) bool {
		object, _ := data.(map[string]any)
		return len(object) == 1 && (object["result"] == text || object["content"] == text)
	}
	if data != nil && !slices.ContainsFunc(c.texts, repeats) && !slices.ContainsFunc(c.texts, wraps) {
		c.texts = append(c.texts, string(want))
	}
}

func (c *content) text() string { return strings.Join(c.texts, "\n") }

func resultOf(answer *sdk.CallToolResult, call tools.Call) tools.Result {
	var c content
	for _, block := range answer.Content {
		c.add(block)
	}
	c.addStructured(answer.StructuredContent)
	result := c.result(call)
	result.Failed = answer.IsError
	return result
}

// result puts a text that is too long into the task's scratch folder, where the model can read on.
func (c *content) result(call tools.Call) tools.Result {
	whole := c.text()
	head, cut := files.Head(whole, maxResultChars)
	result := tools.Result{Text: head, Images: c.images}
	if len(c.images) > 0 {
		result.Summary = english.Plural(len(c.images), "image", "")
	}
	switch {
	case cut:
		result.Note = fmt.Sprintf("This is the start of %d bytes.", len(whole))
		if path, err := spill(call.Scope.Scratch, whole); err == nil {
			result.Note += " Read or Grep " + path + " for the rest."
		}
	case strings.TrimSpace(head) == "":
		result.Note = "The result has " + cmp.Or(result.Summary, "no content") + "."
	}
	return result
}

func spill(dir, text string) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "mcp-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), cmp.Or(err, file.Close())
}
