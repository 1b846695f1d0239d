package editor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"github.com/berth/berth/pkg/contract"
)

const listPage = 50

// NewSession implements [acp.Agent].
func (s *Server) NewSession(ctx context.Context, p acp.NewSessionRequest) (_ acp.NewSessionResponse, err error) {
	defer explain(&err)
	project, err := projectAt(p.Cwd)
	if err := cmp.Or(err, s.ready(ctx), s.checkNoLoop()); err != nil {
		return acp.NewSessionResponse{}, err
	}
	starting, err := s.startingIn(ctx, project)
	if err != nil {
		return acp.NewSessionResponse{}, err
	}
	t, err := s.open(ctx, p.McpServers, false, func() (string, error) { return s.newTask(ctx, project, starting) })
	if err != nil {
		return acp.NewSessionResponse{}, err
	}
	modes, options := t.begin(ctx)
	return acp.NewSessionResponse{SessionId: acp.SessionId(t.id), Modes: modes, ConfigOptions: options}, nil
}

// LoadSession implements [acp.AgentLoader]. It replays the transcript before it answers.
func (s *Server) LoadSession(ctx context.Context, p acp.LoadSessionRequest) (r acp.LoadSessionResponse, err error) {
	defer explain(&err)
	t, err := s.reopen(ctx, p.SessionId, p.McpServers, true)
	if err == nil {
		r.Modes, r.ConfigOptions = t.begin(ctx)
	}
	return r, err
}

// ResumeSession implements [acp.Agent]. It replays nothing that is stored.
func (s *Server) ResumeSession(ctx context.Context, p acp.ResumeSessionRequest) (r acp.ResumeSessionResponse, err error) {
	defer explain(&err)
	t, err := s.reopen(ctx, p.SessionId, p.McpServers, false)
	if err == nil {
		r.Modes, r.ConfigOptions = t.begin(ctx)
	}
	return r, err
}

func (s *Server) reopen(ctx context.Context, id acp.SessionId, servers []acp.McpServer, replay bool) (*thread, error) {
	if err := cmp.Or(s.ready(ctx), s.checkNoLoop()); err != nil {
		return nil, err
	}
	return s.open(ctx, servers, replay, func() (string, error) { return string(id), nil })
}

// open makes a thread for the task that find names, in place of any that it has.
func (s *Server) open(ctx context.Context, servers []acp.McpServer, replay bool, find func() (string, error)) (*thread, error) {
	lent, err := serversOf(servers)
	if err != nil {
		return nil, err
	}
	s.opening.Lock()
	defer s.opening.Unlock()
	id, err := find()
	if err != nil {
		return nil, err
	}
	s.closeThread(acp.SessionId(id), errReopened)
	t := s.newThread(id, lent)
	s.threadsMu.Lock()
	s.threads[acp.SessionId(id)] = t
	s.threadsMu.Unlock()
	if err := t.load(ctx, replay); err != nil {
		s.closeThread(acp.SessionId(id), err)
		s.release(id)
		return nil, err
	}
	if discovered := s.discoverModels(); len(t.win.Frame().Toolbar.Models) == 0 {
		<-discovered
		_ = s.bench.Flush(ctx) // if the models are late, an update brings them
	}
	return t, nil
}

// newTask follows the New Task rule. An empty task that some editor has open is passed over,
// because two threads with one id could not be told apart.
func (s *Server) newTask(ctx context.Context, project contract.Group, starting contract.Choices) (string, error) {
	list, err := contract.SessionList.Call(ctx, s.host, contract.ListParams{Group: new(string(project)), Archived: new(false), Limit: listPage})
	if err != nil {
		return "", err
	}
	var candidates []contract.Candidate
	tasks := map[string]contract.Session{}
	for _, task := range list.Sessions {
		tasks[task.ID] = task
		candidates = append(candidates, contract.Candidate{ID: task.ID, UpdatedAt: task.UpdatedAt, MessageCount: task.MessageCount, Busy: task.Status != contract.StatusIdle})
	}
	for {
		verdict, id := contract.Decide(candidates, "")
		if verdict == contract.Create {
			if id, err = s.create(ctx, project, starting); err != nil {
				return "", err
			}
		}
		if _, err := s.thread(acp.SessionId(id)); err != nil {
			switch err := s.hold(ctx, contract.HoldParams{SessionID: id, Alone: true}); {
			case err == nil && verdict == contract.Reuse:
				return id, s.chooseStarting(ctx, tasks[id], starting)
			case contract.CodeOf(err) != contract.CodeConflict:
				return id, err
			}
		}
		candidates = slices.DeleteFunc(candidates, func(c contract.Candidate) bool { return c.ID == id })
	}
}

func (s *Server) create(ctx context.Context, project contract.Group, starting contract.Choices) (string, error) {
	config, err := contract.ConfigGet.Call(ctx, s.host, contract.ByPath{Path: string(project)})
	if err != nil && !hostIsOlder(err) {
		return "", err
	}
	p := contract.CreateParams{ID: uuid.NewString(), ProjectPath: string(project), Choices: starting}
	p.Mode = config.Settings.DefaultMode
	_, err = contract.SessionCreate.Call(ctx, s.host, p)
	return p.ID, err
}

// chooseStarting gives a task that is reused the choices that a new one would have had.
func (s *Server) chooseStarting(ctx context.Context, task contract.Session, c contract.Choices) (err error) {
	if c != (contract.Choices{}) {
		_, err = contract.SessionConfigure.Call(ctx, s.host, contract.ConfigureParams{ID: task.ID, Mode: task.Mode, ProviderID: c.ProviderID, ModelID: c.ModelID, Agent: c.Agent, AgentModel: c.AgentModel})
	}
	return err
}

func (s *Server) hold(ctx context.Context, p contract.HoldParams) error {
	_, err := contract.SessionHold.Call(ctx, s.host, p)
	switch {
	case !hostIsOlder(err):
		return err
	case len(p.MCPServers) > 0:
		return errors.New("the older berth that has the data folder cannot use the editor's MCP servers: quit it first")
	}
	return nil
}

func (s *Server) release(id string) {
	_, _ = contract.SessionRelease.Call(s.life, s.host, contract.BySession{SessionID: id}) // the connection's end releases it too
}

func hostIsOlder(err error) bool {
	refusal, ok := errors.AsType[*contract.Error](err)
	return ok && refusal.Code == codeNoMethod
}

// projectAt returns the project of a session's cwd.
func projectAt(cwd string) (contract.Group, error) {
	if info, err := os.Stat(cwd); err != nil || !info.IsDir() || !filepath.IsAbs(cwd) {
		return "", contract.CodeInvalidParams.Errorf("cwd must be the absolute path of a folder, and %q is not", cwd)
	}
	return contract.GroupOf(cwd), nil
}

// serversOf returns the editor's MCP servers by name.
func serversOf(list []acp.McpServer) (map[string]contract.MCPServer, error) {
	servers := map[string]contract.MCPServer{}
	remote := func(name, url string, headers []acp.HttpHeader, sse bool) {
		servers[name] = contract.MCPServer{URL: url, SSE: sse, Headers: map[string]string{}}
		for _, h := range headers {
			servers[name].Headers[h.Name] = h.Value
		}
	}
	for i, server := range list {
		switch program := server.Stdio; {
		case program != nil:
			servers[program.Name] = contract.MCPServer{Command: program.Command, Args: program.Args, Env: map[string]string{}}
			for _, v := range program.Env {
				servers[program.Name].Env[v.Name] = v.Value
			}
		case server.Http != nil:
			remote(server.Http.Name, server.Http.Url, server.Http.Headers, false)
		case server.Sse != nil:
			remote(server.Sse.Name, server.Sse.Url, server.Sse.Headers, true)
		}
		if len(servers) != i+1 {
			return nil, contract.CodeInvalidParams.Errorf("mcpServers[%d] needs a name of its own, and the transport stdio, http or sse", i)
		}
	}
	return servers, nil
}

// thread returns the open thread with an id.
func (s *Server) thread(id acp.SessionId) (*thread, error) {
	s.threadsMu.Lock()
	defer s.threadsMu.Unlock()
	if t := s.threads[id]; t != nil {
		return t, nil
	}
	return nil, contract.CodeNotFound.Errorf("the session %.130q is not open: load it first", id)
}

// closeThread ends a thread, if it is open. It needs s.opening.
func (s *Server) closeThread(id acp.SessionId, why error) {
	s.threadsMu.Lock()
	t := s.threads[id]
	delete(s.threads, id)
	s.threadsMu.Unlock()
	if t != nil {
		t.end(why)
		t.win.Close()
	}
}

// CloseSession implements [acp.Agent]. It stops the editor's own turn, and no other window's.
func (s *Server) CloseSession(ctx context.Context, p acp.CloseSessionRequest) (_ acp.CloseSessionResponse, err error) {
	defer explain(&err)
	return acp.CloseSessionResponse{}, s.leave(ctx, p.SessionId)
}

// leave stops the editor's turn in a thread and closes it, if it is open.
func (s *Server) leave(ctx context.Context, id acp.SessionId) (err error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if t, unopened := s.thread(id); unopened == nil {
		err = t.stopOwn(ctx)
		s.closeThread(id, nil)
		s.release(t.id)
	}
	return err
}

// DeleteSession implements [acp.Agent]. It closes the thread and archives the task, which takes it
// off the editor's list. Only a window that asks first deletes one for good.
func (s *Server) DeleteSession(ctx context.Context, p acp.DeleteSessionRequest) (_ acp.DeleteSessionResponse, err error) {
	defer explain(&err)
	if err = cmp.Or(s.ready(ctx), s.leave(ctx, p.SessionId)); err == nil {
		_, err = contract.SessionUpdate.Call(ctx, s.host, contract.UpdateParams{ID: string(p.SessionId), Archived: new(true)})
	}
	if contract.CodeOf(err) == contract.CodeNotFound {
		err = nil
	}
	return acp.DeleteSessionResponse{}, err
}

// ListSessions implements [acp.Agent]. It leaves out archived tasks, and those with no project.
func (s *Server) ListSessions(ctx context.Context, p acp.ListSessionsRequest) (r acp.ListSessionsResponse, err error) {
	defer explain(&err)
	if err := s.ready(ctx); err != nil {
		return r, err
	}
	query, cwd := contract.ListParams{Archived: new(false), Limit: listPage, Cursor: valueOf(p.Cursor)}, valueOf(p.Cwd)
	if cwd != "" {
		query.Group = new(string(contract.GroupOf(cwd)))
	}
	page, err := contract.SessionList.Call(ctx, s.host, query)
	if err != nil {
		return r, fmt.Errorf("list the tasks: %w", err)
	}
	r.Sessions = []acp.SessionInfo{}
	for _, task := range page.Sessions {
		if task.Group != contract.Temporary {
			r.Sessions = append(r.Sessions, acp.SessionInfo{
				// The editor gets its own spelling of the folder back, links and all.
				SessionId: acp.SessionId(task.ID), Cwd: cmp.Or(cwd, filepath.FromSlash(string(task.Group))),
				Title: new(contract.PrintableLine(task.Title)), UpdatedAt: new(task.UpdatedAt.String()),
			})
		}
	}
	if len(page.More) > 0 {
		r.NextCursor = &page.More[0].Cursor
	}
	return r, nil
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
