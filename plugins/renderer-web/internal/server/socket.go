package server

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/berth/berth/pkg/contract"
)

// statusQuit closes a socket when Berth has quit, so that the page can say so.
const statusQuit websocket.StatusCode = 4000

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	// A tab whose socket opens forgets that Berth has quit.
	if s.ctx.Err() != nil {
		http.Error(w, "Berth has quit.", http.StatusServiceUnavailable)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer conn.CloseNow() //nolint:errcheck // there is nobody left to tell
	conn.SetReadLimit(contract.MaxFrame)

	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	sayQuit := func() {
		time.AfterFunc(time.Second, hangUp) // a frozen tab would not answer
		conn.Close(statusQuit, "Berth has quit")
	}
	defer context.AfterFunc(s.ctx, sayQuit)()

	var first hello
	greeting, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := wsjson.Read(greeting, conn, &first); err != nil || first.Tab == "" || len(first.Tab) > 64 {
		return
	}
	t := s.tabFor(first.Tab)
	if t == nil {
		sayQuit()
		return
	}
	defer s.sockets.Done()
	defer t.connect(first, hangUp)()

	drawn := make(chan struct{}, 1)
	go func() {
		defer hangUp()
		t.listen(ctx, conn, drawn)
	}()
	t.speak(ctx, conn, drawn)
}

// listen carries out the page's intents until the socket ends.
func (t *tab) listen(ctx context.Context, conn *websocket.Conn, drawn chan<- struct{}) {
	for {
		var in intent
		if err := wsjson.Read(ctx, conn, &in); err != nil {
			return
		}
		if in.Seq == 0 {
			signal(drawn)
			continue
		}
		t.mu.Lock()
		t.apply(in)
		t.mu.Unlock()
	}
}

// speak sends updates until the socket ends. It sends one only when the page has drawn the
// last, so a slow or frozen tab costs no memory: it skips frames.
func (t *tab) speak(ctx context.Context, conn *websocket.Conn, drawn <-chan struct{}) {
	ages := time.NewTicker(time.Minute)
	defer ages.Stop()
	var page screen
	for {
		if u, changed := t.nextUpdate(&page); changed {
			if write(ctx, conn, u) != nil {
				return
			}
			select {
			case <-drawn:
			case <-ctx.Done():
				return
			}
		}
		select {
		case <-t.win.Changed():
		case <-t.changed:
		case <-ages.C:
		case <-ctx.Done():
			return
		}
	}
}

func write(ctx context.Context, conn *websocket.Conn, u update) error {
	w, err := conn.Writer(ctx, websocket.MessageText)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // it is mostly HTML, which would double in size
	if err := encoder.Encode(u); err != nil {
		return err
	}
	return w.Close()
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
