package view

import "slices"

// An Op is what a [Patch] does to its element.
type Op string

// The operations. The page changes only the nodes that differ, so that the focus and the
// selection stay.
const (
	// Fill makes HTML the element's content.
	Fill Op = "fill"
	// Put makes HTML, which is one element with an id, a child of the element.
	Put Op = "put"
	// Order leaves the element with the children that Keys name, in that order.
	Order Op = "order"
	// Grow replaces the Tail of the last Grow with HTML and then Tail.
	Grow Op = "grow"
	// Append adds Text at the end of the element's last block.
	Append Op = "append"
)

// A Patch is one change to the element with an id.
type Patch struct {
	Op   Op       `json:"op"`
	ID   string   `json:"id"`
	HTML string   `json:"html,omitempty"`
	Tail string   `json:"tail,omitempty"`
	Text string   `json:"text,omitempty"`
	Keys []string `json:"keys,omitempty"`
}

// A canvas remembers what a part of the page has been sent, and collects what it lacks.
type canvas struct {
	filled  map[string]string
	ordered map[string][]string
	patches []Patch
}

func (c *canvas) add(p Patch) { c.patches = append(c.patches, p) }

// fill draws the template called id into the element with that id.
func (c *canvas) fill(id string, data any) {
	html := draw(id, data)
	if old, ok := c.filled[id]; ok && old == html {
		return
	}
	if c.filled == nil {
		c.filled = map[string]string{}
	}
	c.filled[id] = html
	c.add(Patch{Op: Fill, ID: id, HTML: html})
}

func (c *canvas) order(id string, keys []string) {
	if old, ok := c.ordered[id]; ok && slices.Equal(old, keys) {
		return
	}
	if c.ordered == nil {
		c.ordered = map[string][]string{}
	}
	c.ordered[id] = keys
	c.add(Patch{Op: Order, ID: id, Keys: keys})
}

func (c *canvas) take() []Patch {
	patches := c.patches
	c.patches = nil
	return patches
}
