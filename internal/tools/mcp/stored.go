package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools/mcp/client"
	"github.com/berth/berth/internal/tools/mcp/spec"
	"github.com/berth/berth/pkg/contract"
)

const (
	// serverTable has what berth mcp add and import stored, by project and name.
	serverTable storage.Table[storedServer] = "mcpServers"
	// choiceTable has what was chosen in /mcp, by project and setup.
	choiceTable storage.Table[choices] = "mcpChoices"
	// listingTable has what each server of a project last offered.
	listingTable storage.Table[storedListing] = "mcpListings"

	// FromStore is the source of a server that no file sets up.
	FromStore = "stored"
)

type storedServer struct {
	Name    string             `json:"name"`
	Project contract.Group     `json:"project,omitempty"`
	Server  contract.MCPServer `json:"server"`
	// SecretRef names the server's private part, if it has one.
	SecretRef string `json:"secretRef,omitempty"`
}

func (r storedServer) setup() setup {
	return setup{name: r.Name, source: FromStore, MCPServer: r.Server, secretRef: r.SecretRef, everywhere: r.Project == contract.Temporary}
}

// A private part is what of a server may hold a key, and so stays out of the store and its backups.
type private struct {
	Env          map[string]string `json:"env,omitempty"`
	Headers      map[string]string `json:"headers,omitempty"`
	ClientSecret string            `json:"clientSecret,omitempty"`
}

type choices struct {
	// ID is that of the setup which they were made for.
	ID       string `json:"id"`
	Off      bool   `json:"off,omitempty"`
	Believed bool   `json:"believed,omitempty"`
}

type storedListing struct {
	// ID is that of the setup which offered it.
	ID      string         `json:"id"`
	Listing client.Listing `json:"listing"`
}

func keyIn(project contract.Group, name string) string { return string(project) + "\x00" + name }

// storedFor returns the servers for every project, and then those for this one.
func (s *Service) storedFor(project contract.Group) ([]storedServer, error) {
	return storage.Read(s.Store, func(tx *storage.Tx) ([]storedServer, error) {
		everywhere, err := serverTable.List(tx, keyIn(contract.Temporary, ""))
		if err != nil || project == contract.Temporary {
			return everywhere, err
		}
		here, err := serverTable.List(tx, keyIn(project, ""))
		return slices.Concat(everywhere, here), err
	})
}

// Add stores a server for a project, or for all if that is [contract.Temporary].
func (s *Service) Add(project contract.Group, name string, server contract.MCPServer) error {
	if strings.TrimSpace(name) != name || name == "" || len(name) > 100 || contract.PrintableLine(name) != name {
		return contract.CodeInvalidParams.Errorf("a server's name is 1 to 100 bytes of plain text, such as docs")
	}
	if err := spec.Check(server); err != nil {
		return contract.CodeInvalidParams.Errorf("%s was not added: %v", name, err)
	}
	record := storedServer{Name: name, Project: project, Server: server}
	if secret := string(plainjson.Raw(private{server.Env, server.Headers, server.ClientSecret})); secret != "{}" {
		record.SecretRef = "mcp:server:" + rand.Text()
		record.Server.Env, record.Server.Headers, record.Server.ClientSecret = nil, nil, ""
		if _, err := s.Secrets.Set(record.SecretRef, secret); err != nil {
			return err
		}
	}
	err := s.Store.Update(func(tx *storage.Tx) error {
		if _, taken, err := serverTable.Get(tx, keyIn(project, name)); err != nil {
			return err
		} else if taken {
			return contract.CodeConflict.Errorf("there is a server %q already: berth mcp remove takes it away", name)
		}
		return serverTable.Put(tx, keyIn(project, name), record)
	})
	if err != nil {
		return errors.Join(err, s.Secrets.Delete(record.SecretRef))
	}
	s.settingsChanged()
	return nil
}

// Remove removes the stored server of this name that a project sees.
func (s *Service) Remove(ctx context.Context, project contract.Group, name string) error {
	p := placeAt(ctx, project)
	stored, err := s.storedFor(project)
	if err != nil {
		return err
	}
	for _, record := range slices.Backward(stored) {
		if record.Name != name {
			continue
		}
		err := s.Store.Update(func(tx *storage.Tx) error {
			return errors.Join(serverTable.Delete(tx, keyIn(record.Project, name)), listingTable.Delete(tx, keyIn(project, name)))
		})
		if err != nil {
			return err
		}
		s.mu.Lock()
		s.retireWhere(func(_ serverKey, old *server) bool { return old.id == record.setup().digest() })
		s.mu.Unlock()
		s.settingsChanged()
		if server, err := s.expand(record.setup(), p); err == nil && server.URL != "" {
			return errors.Join(s.logins.Forget(server.URL), s.Secrets.Delete(record.SecretRef))
		}
		return s.Secrets.Delete(record.SecretRef)
	}
	e, err := s.find(p, name)
	if err == nil {
		err = contract.CodeConflict.Errorf("%s is set up in %s, which Berth never writes: remove it there, or turn it off in /mcp", name, e.source)
	}
	return err
}

func (s *Service) choose(project contract.Group, u setup, change func(*choices)) error {
	defer s.settingsChanged()
	return s.Store.Update(func(tx *storage.Tx) error {
		chosen, _, err := choiceTable.Get(tx, keyIn(project, u.id))
		if err != nil {
			return err
		}
		chosen.ID = u.id
		change(&chosen)
		return choiceTable.Put(tx, keyIn(project, u.id), chosen)
	})
}

// MoveProject takes a project's stored servers, and what was chosen in /mcp, along to its new path.
func MoveProject(tx *storage.Tx, from, to string) error {
	return errors.Join(
		move(tx, serverTable, from, to, func(r *storedServer) string { r.Project = contract.Group(to); return r.Name }),
		move(tx, choiceTable, from, to, func(c *choices) string { return c.ID }),
	)
}

// move moves each of a project's records whose name is free in another. adopt readies one, and returns its name.
func move[T any](tx *storage.Tx, table storage.Table[T], from, to string, adopt func(*T) string) error {
	records, err := table.List(tx, keyIn(contract.Group(from), ""))
	for _, record := range records {
		name := adopt(&record)
		if _, taken, _ := table.Get(tx, keyIn(contract.Group(to), name)); !taken { // a damaged one is replaced
			err = errors.Join(err, table.Delete(tx, keyIn(contract.Group(from), name)), table.Put(tx, keyIn(contract.Group(to), name), record))
		}
	}
	return err
}

func (s *Service) settingsChanged() {
	s.revision.Add(1)
	s.Commands.ListChanged()
	s.redraw()
}

// withPrivate returns a server's settings whole.
func (s *Service) withPrivate(u setup) (contract.MCPServer, error) {
	if u.secretRef == "" {
		return u.MCPServer, nil
	}
	secret, err := s.Secrets.Get(u.secretRef)
	if err != nil {
		return u.MCPServer, err
	}
	var p private
	if json.Unmarshal([]byte(secret), &p) != nil {
		return u.MCPServer, errors.New("its variables and headers are not among this folder's keys, as after a restore: remove it, and add it again")
	}
	u.Env, u.Headers, u.ClientSecret = p.Env, p.Headers, p.ClientSecret
	return u.MCPServer, nil
}
