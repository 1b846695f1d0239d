//go:build linux

package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/pkg/contract"
)

const (
	commonWord = "function"
	rareWord   = "xylophone42"
	absentWord = "functionless" // its start is everywhere, which makes it no easy miss
	rareHits   = 5
	// endMark and a session's number end its last message, so a screen shows which is open.
	endMark = "endoftask"
)

// A corpus makes repeatable conversations out of 5,000 made-up words, whose frequencies
// follow Zipf's law as those of a language do.
type corpus struct {
	random *rand.Rand
	deck   []string // each word, as many times as its frequency asks
	clock  contract.Time
	bytes  int64 // of the text made so far
}

func newCorpus(seed uint64) *corpus {
	const (
		vocabulary = 5000
		letters    = "eeeeeettttaaaaoooiiinnnssshhrrrddllcumwfgypbvk"
	)
	c := &corpus{random: rand.New(rand.NewPCG(0, 0)), clock: contract.TimeOf(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC))}
	for rank, word := 1, commonWord; rank <= vocabulary; rank++ {
		for range (2*vocabulary + rank/2) / rank {
			c.deck = append(c.deck, word)
		}
		word = ""
		for range 2 + c.random.IntN(8) {
			word += string(letters[c.random.IntN(len(letters))])
		}
	}
	c.random = rand.New(rand.NewPCG(1, seed)) // every corpus has the same words
	return c
}

// text returns sentences that are about size bytes long, give or take half.
func (c *corpus) text(size int) string {
	var text strings.Builder
	size = size/2 + c.random.IntN(size)
	text.Grow(size + 16)
	for {
		text.WriteString(c.deck[c.random.IntN(len(c.deck))])
		switch n := c.random.IntN(48); {
		case text.Len() >= size:
			c.bytes += int64(text.Len())
			return text.String()
		case n == 0:
			text.WriteString(".\n\n")
		case n < 4:
			text.WriteString(". ")
		default:
			text.WriteByte(' ')
		}
	}
}

func (c *corpus) title() string { return strings.ReplaceAll(c.text(24), "\n\n", " ") }

func (c *corpus) tick() contract.Time {
	c.clock += 1000
	return c.clock
}

func (c *corpus) id() string {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], c.random.Uint64())
	binary.BigEndian.PutUint64(id[8:], c.random.Uint64())
	return id.String()
}

// message returns the nth of a transcript that goes prompt, reply, tool call, reply.
// The four have 450 bytes of text on average.
func (c *corpus) message(n int) contract.Message {
	m := contract.Message{ID: c.id(), Role: contract.RoleAssistant, CreatedAt: c.tick().String(), Status: contract.MessageComplete}
	switch n % 4 {
	case 0:
		m.Role, m.Content = contract.RoleUser, c.text(140)
	case 2:
		m.Role, m.ToolName, m.ToolCallID = contract.RoleTool, "Read", c.id()
		m.ToolArgs = json.RawMessage(`{"path":"cmd/server/main.go"}`)
		m.ToolResult = json.RawMessage(`{"content":"` + strings.ReplaceAll(c.text(810), "\n", `\n`) + `"}`)
	default:
		m.Content = c.text(415)
	}
	return m
}

// session returns the session with a number, whose count of messages is a multiple of four.
func (c *corpus) session(number int, project string, count int) contract.ImportParams {
	p := contract.ImportParams{Session: contract.ImportedSession{
		ID: sessionID(number), Title: c.title(), Mode: contract.ModeAgent, ProjectPath: project, CreatedAt: c.tick(),
	}}
	for n := range count {
		p.Messages = append(p.Messages, c.message(n))
	}
	p.Messages[count-1].Content += fmt.Sprint(" ", endMark, number)
	p.Session.UpdatedAt = c.clock
	return p
}

// sessionID scatters the numbers over the ids, as random ids are.
func sessionID(number int) string { return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, number)).String() }
