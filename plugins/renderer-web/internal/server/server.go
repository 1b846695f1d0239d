// Package server serves the workbench to browsers: the page, one WebSocket a tab, and files.
//
// Each tab is one [contract.Window]. The page sends numbered intents, and gets back patches
// of HTML with the number of the last intent that they reflect. It keeps each intent until
// it hears that the host has its effect, and offers them again after a break, so that none
// is lost and none is carried out twice.
package server

import (
	"context"
	"net/http"
	"sync"

	"github.com/berth/berth/pkg/contract"
)

// Config is what a [Server] needs.
type Config struct {
	Bench *contract.Workbench
	// Host is the workbench's own connection.
	Host contract.Caller
	// Group is the one whose home the root address shows.
	Group contract.Group
	// Token lets its holder in.
	Token string
	// Exposed says that the server listens beyond loopback. Requests may then name it by any
	// IP address, or by one of Names.
	Exposed bool
	Names   []string
	// Records are those that the server before a crash last gave to Save.
	Records Records
	// Save keeps the records where they outlast this process. It must not hold on to the map.
	Save func(Records)
	// Quit is called when the user asks to.
	Quit func()
}

// A Server is the handler for all of the workbench's addresses.
type Server struct {
	config  Config
	routes  *http.ServeMux
	journal journal
	ctx     context.Context
	cancel  context.CancelFunc

	mu      sync.Mutex
	tabs    map[string]*tab
	sockets sync.WaitGroup
}

// New returns a server, which the caller closes.
func New(config Config) *Server {
	s := &Server{config: config, routes: http.NewServeMux(), tabs: map[string]*tab{}}
	s.journal = journal{records: config.Records, save: config.Save}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	for _, pattern := range []string{"GET /{$}", "GET /home", "GET /task/{id}"} {
		s.routes.HandleFunc(pattern, s.servePage)
	}
	s.routes.HandleFunc("GET /styles.css", serveStyles)
	s.routes.HandleFunc("GET /scripts.js", serveScripts)
	s.routes.Handle("GET /static/{file}", http.FileServerFS(static))
	s.routes.HandleFunc("GET /socket", s.serveSocket)
	s.routes.HandleFunc("POST /upload", s.serveUpload)
	s.routes.HandleFunc("GET /attachment", s.serveAttachment)
	return s
}

// Close tells the tabs that Berth has quit, and closes their sockets.
func (s *Server) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.sockets.Wait()
}
