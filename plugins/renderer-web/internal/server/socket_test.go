package server

import (
	"net/http"
	"testing"

	"github.com/coder/websocket"
)

// A tab takes a socket that opens, or that ends with no reason, as a sign that Berth still runs.
func TestNoSocketHidesThatBerthHasQuit(t *testing.T) {
	s := newSite(t)
	options := &websocket.DialOptions{HTTPHeader: s.headers()}
	ungreeted, _, err := websocket.Dial(s.Context(), s.URL+"/socket", options) //nolint:bodyclose // Dial does
	s.must(err)
	s.process.Load().Close()

	if _, _, err := ungreeted.Read(s.Context()); websocket.CloseStatus(err) != statusQuit {
		t.Errorf("a socket that had not said hello ended with %v", err)
	}
	if _, response, err := websocket.Dial(s.Context(), s.URL+"/socket", options); response == nil || response.StatusCode != http.StatusServiceUnavailable { //nolint:bodyclose // Dial does
		t.Errorf("a new socket was not refused: %v", err)
	}
}
