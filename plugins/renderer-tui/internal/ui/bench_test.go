package ui

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract/contracttest"
)

// crowded starts on a task with a screenful of Markdown, among many others.
func crowded(b *testing.B, sessions int) *session {
	host := contracttest.NewHost(b)
	for i := range sessions {
		addTask(b, host, fmt.Sprint("s", i))
	}
	addTask(b, host, "task", "prompt", strings.Repeat("Some **text**.\n\n```go\nreturn nil\n```\n\n", 20))
	s := start(b, host)
	s.send(tea.WindowSizeMsg{Width: 160, Height: 50})
	s.win.Select("task")
	s.settle()
	return s
}

// BenchmarkNewTask times the way from Ctrl+N to the view that shows its result.
func BenchmarkNewTask(b *testing.B) {
	s := crowded(b, 10_000)
	for b.Loop() {
		s.press("ctrl+n")
		s.View()
		b.StopTimer()
		s.settle()
		s.win.Delete(s.frame.Task.ID) // so that the next press creates too
		s.win.Select("task")
		s.settle()
		b.StartTimer()
	}
}

func BenchmarkKeyPress(b *testing.B) {
	for _, test := range []struct{ sessions, draftLines int }{{100, 0}, {10_000, 0}, {100, 20_000}} {
		b.Run(fmt.Sprintf("sessions=%d/draft=%d", test.sessions, test.draftLines), func(b *testing.B) {
			s := crowded(b, test.sessions)
			s.send(tea.PasteMsg{Content: strings.Repeat("a line of a long paste\n", test.draftLines)})
			for i := 0; b.Loop(); i++ {
				s.press(either(i%2 == 0, "x", "backspace"))
				s.View()
			}
		})
	}
}

// BenchmarkStreamedReply draws a view for every chunk. Its speed in bytes should not fall with the length.
func BenchmarkStreamedReply(b *testing.B) {
	const chunk = "A paragraph with **bold** text and `code` in it, long enough to wrap once on the screen.\n\n- an item\n- another\n\n"
	for _, chunks := range []int{500, 2000} {
		b.Run(fmt.Sprint("chunks=", chunks), func(b *testing.B) {
			b.SetBytes(int64(chunks * len(chunk)))
			for b.Loop() {
				s := openTask(b, "prompt")
				for i := 1; i <= chunks; i++ {
					s.host.Stream("task", chunk)
					s.await("the chunk", func() bool {
						reply := s.frame.Transcript.LastReply()
						return reply != nil && len(reply.Content) == i*len(chunk)
					})
					s.View()
				}
			}
		})
	}
}
