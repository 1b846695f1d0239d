package mcp

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/settings/config"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools/mcp/spec"
	"github.com/berth/berth/pkg/contract"
)

// maxServers is how many servers one project may have.
const maxServers = 100

// A setup is one server's settings, and what stands in their way.
type setup struct {
	name string
	// slug is the name as it stands in tools, commands and mentions.
	slug string
	// id changes with the settings, and so does not carry the user's word over to another program.
	id     string
	source string
	contract.MCPServer
	// secretRef, if not empty, has the parts of a stored server that are kept like keys.
	secretRef string
	// foreign marks the settings of a repository, which may not name a provider's key.
	foreign, untrusted bool
	// everywhere marks a server that the user has set up for all projects.
	everywhere bool
	// lentTo is the one task that an editor brought the server for.
	lentTo string
	// barred is the state of a server that may not run, and why says more.
	barred contract.MCPState
	why    string
	// believed says that the user takes its word on which tools only read.
	believed bool
}

func (u setup) digest() string { return digest(u.name, u.source, u.secretRef, u.MCPServer) }

// setups returns a place's servers by name. Of two with one name, the later of these wins: those lent
// to its task, those stored, the user's config.toml, the project's .mcp.json, and the project's config.toml.
func (s *Service) setups(p place) []setup {
	project, named := p.project, map[string]setup{}
	add := func(u setup) {
		// What is not trusted must not take a working server away.
		if _, taken := named[u.name]; !taken || !u.untrusted {
			named[u.name] = u
		}
	}
	var faults []setup
	in := s.Settings.For(project)
	own, err := s.ownSetups(project, in)
	if err != nil {
		faults = append(faults, setup{name: "Stored servers", source: FromStore, barred: contract.MCPBroken, why: err.Error()})
	}
	shared, err := s.sharedSetups(project)
	if err != nil {
		faults = append(faults, setup{name: spec.ProjectFile, source: filepath.Join(string(project), spec.ProjectFile), barred: contract.MCPBroken, why: err.Error()})
	}
	values, trusted := in.ProjectValues()
	if p.task != "" {
		own = append(s.lentSetups(project, p.task), own...)
	}
	for _, u := range slices.Concat(own, shared, foreign(setupsIn(values), trusted)) {
		add(u)
	}

	var list []setup
	slugs := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		u := s.settle(named[name], project)
		if other, taken := slugs[strings.ToLower(u.slug)]; taken && u.barred == "" {
			u.barred, u.why = contract.MCPBroken, fmt.Sprintf("its name is too like that of %.100q: rename one", other)
		} else if len(slugs) == maxServers && u.barred == "" {
			u.barred, u.why = contract.MCPBroken, fmt.Sprintf("a project may have %d servers: turn some off", maxServers)
		} else if u.barred == "" {
			slugs[strings.ToLower(u.slug)] = name
		}
		list = append(list, u)
	}
	return append(list, faults...)
}

// ownSetups returns the user's servers: those stored, and then those of the user's config.toml.
func (s *Service) ownSetups(project contract.Group, in settings.InForce) (list []setup, err error) {
	stored, err := s.storedFor(project)
	for _, record := range stored {
		list = append(list, record.setup())
	}
	for _, u := range setupsIn(in.UserValues()) {
		u.everywhere = true
		list = append(list, u)
	}
	return list, err
}

// settle adds to a setup its names, what the user has chosen for it, and the trust that it needs.
func (s *Service) settle(u setup, project contract.Group) setup {
	u.slug, u.id = slugOf(u.name), u.digest()
	chosen, _ := storage.Read(s.Store, func(tx *storage.Tx) (c choices, err error) { // unread, they are the defaults
		c, _, err = choiceTable.Get(tx, keyIn(project, u.id))
		return c, err
	})
	u.believed = u.TrustReadOnly || chosen.Believed
	if u.barred == "" && (u.Disabled || chosen.Off) {
		u.barred = contract.MCPOff
	}
	if request, needed := launchRequest(u, project); needed && !s.Settings.Trusted(project, request) {
		u.barred, u.why = contract.MCPNeedsTrust, "its command may run this project's code: see /trust or berth trust, or give it a cwd of its own"
	}
	return u
}

// setupsIn returns the servers that the values of one config.toml set up.
func setupsIn(values []config.Value) (list []setup) {
	for name, table := range config.Decode[spec.Section](values).Servers {
		u := setup{name: name, source: values[0].File, MCPServer: contract.MCPServer(table)}
		if err := spec.Check(u.MCPServer); err != nil && !u.Disabled {
			u.barred, u.why = contract.MCPBroken, err.Error()
		}
		list = append(list, u)
	}
	return list
}

func (s *Service) sharedSetups(project contract.Group) (list []setup, err error) {
	entries, err := readProjectFile(project)
	for _, e := range entries {
		u := setup{name: e.Name, source: filepath.Join(string(project), spec.ProjectFile), MCPServer: e.MCPServer}
		if e.Err != nil {
			u.barred, u.why = contract.MCPBroken, e.Err.Error()
		}
		list = append(list, u)
	}
	return foreign(list, s.Settings.Trusted(project, requestOf(entries))), err
}

// foreign marks setups as a repository's.
func foreign(list []setup, trusted bool) []setup {
	for i := range list {
		u := &list[i]
		if u.foreign, u.untrusted = true, !trusted; !trusted && u.barred == "" {
			u.barred, u.why = contract.MCPNeedsTrust, "the project asks for it: /trust or berth trust shows what it would run"
		}
	}
	return list
}

func readProjectFile(project contract.Group) ([]spec.Entry, error) {
	if project == contract.Temporary {
		return nil, nil
	}
	text, err := config.ReadText(filepath.Join(string(project), spec.ProjectFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return spec.ParseProjectFile(text)
}

// trustRequests returns all that servers ask of the trust in a project.
func (s *Service) trustRequests(project contract.Group) []contract.TrustRequest {
	entries, _ := readProjectFile(project) // /mcp names a mistake
	requests := []contract.TrustRequest{requestOf(entries)}
	own, _ := s.ownSetups(project, s.Settings.For(project))
	for _, u := range append(own, s.lentSetups(project, "")...) {
		request, needed := launchRequest(u, project)
		repeated := slices.ContainsFunc(requests, func(r contract.TrustRequest) bool { return slices.Equal(r.Lines, request.Lines) })
		if needed && !repeated && s.settle(u, project).barred != contract.MCPOff {
			requests = append(requests, request)
		}
	}
	return requests
}

// requestOf shows all that a .mcp.json would run or send.
func requestOf(entries []spec.Entry) contract.TrustRequest {
	request := contract.TrustRequest{File: spec.ProjectFile}
	for _, e := range entries {
		if e.Err == nil {
			request.Lines = append(request.Lines, fmt.Sprintf("%s = %s", config.Key{e.Name}, plainjson.Raw(e.MCPServer)))
		}
	}
	return request
}

func digest(parts ...any) string { return fmt.Sprintf("%x", sha256.Sum256(plainjson.Raw(parts))) }

var notInSlug = regexp.MustCompile(`[^A-Za-z0-9-]+`)

// slugOf leaves no double underscore in a name, so that a rule for one server's tools covers no other's.
func slugOf(name string) string {
	const maxSlug = 32
	slug := strings.Trim(notInSlug.ReplaceAllString(name, "_"), "_-")
	if slug == "" || len(slug) > maxSlug {
		return fmt.Sprintf("%.25s-%.6s", cmp.Or(slug, "server"), digest(name))
	}
	return slug
}
