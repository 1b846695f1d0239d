package view

import (
	"html/template"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/berth/berth/pkg/contract"
)

// mark puts text on one line, and highlights the first match of query in it.
func mark(text, query string) template.HTML {
	text, escape := contract.PrintableLine(text), template.HTMLEscapeString
	if found := contract.Occurrences(text, contract.PrintableLine(query)); found != nil {
		start, end := found[0].From, found[0].To
		return template.HTML(escape(text[:start]) + "<mark>" + escape(text[start:end]) + "</mark>" + escape(text[end:]))
	}
	return template.HTML(escape(text))
}

// markMessage highlights the matches of query in a drawn message. A match may span elements, as
// in coloured code. A link whose address matches is highlighted if nothing else is.
func markMessage(drawn, query string) string {
	if query == "" {
		return drawn
	}
	nodes, err := html.ParseFragment(strings.NewReader(drawn), &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div})
	if err != nil {
		return drawn // it is nested too deeply for the parser
	}
	texts := searchedTexts(nodes[0], false)
	var whole strings.Builder
	for _, text := range texts {
		whole.WriteString(text.Data)
	}
	found, offset := contract.Occurrences(whole.String(), query), 0
	for _, text := range texts {
		size, places := len(text.Data), found
		if link := text.Parent; found == nil && contract.Occurrences(attribute(link, "href"), query) != nil {
			places = []contract.TextRange{{From: offset, To: offset + size}}
		}
		markText(text, offset, places)
		offset += size
	}
	var out strings.Builder
	_ = html.Render(&out, nodes[0]) // a builder takes every write
	return out.String()
}

// searchedTexts returns the text nodes under n that show what search reads, and not the page's own words.
func searchedTexts(n *html.Node, inside bool) (texts []*html.Node) {
	switch {
	case n.Type == html.TextNode && inside:
		return []*html.Node{n}
	case n.Namespace != "", n.DataAtom == atom.Button, n.DataAtom == atom.Figcaption:
		return nil
	}
	inside = inside || n.DataAtom == atom.Code || slices.ContainsFunc(strings.Fields(attribute(n, "class")), func(class string) bool {
		return class == "prose" || class == "bubble" || class == "output"
	})
	for child := range n.ChildNodes() {
		texts = append(texts, searchedTexts(child, inside)...)
	}
	return texts
}

func attribute(n *html.Node, name string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

// markText highlights the parts of a text node, which starts at an offset, that lie in places.
func markText(text *html.Node, offset int, places []contract.TextRange) {
	for _, place := range places {
		start, end := max(place.From-offset, 0), min(place.To-offset, len(text.Data))
		if start >= end || text.Data == "\n" { // a line break alone is between blocks, where no mark may stand
			continue
		}
		marked := &html.Node{Type: html.ElementNode, Data: "mark", DataAtom: atom.Mark}
		marked.AppendChild(&html.Node{Type: html.TextNode, Data: text.Data[start:end]})
		text.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: text.Data[:start]}, text)
		text.Parent.InsertBefore(marked, text)
		text.Data, offset = text.Data[end:], offset+end
	}
}
