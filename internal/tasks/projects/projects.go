// Package projects keeps the folders that tasks work in, and which of them was opened last.
package projects

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

const (
	table storage.Table[contract.Project] = "projects" // by path
	// workspace has one record, with no name: the path of the workspace.
	workspace storage.Table[string] = "workspace"
)

// A Service is the projects of one store. It is safe for concurrent use.
type Service struct {
	// Describe, if it is set before the service is in use, fills in what a listed project's own files say.
	Describe func(*contract.Project)

	store *storage.Store
	bus   *events.Bus

	onRelink   []func(tx *storage.Tx, from, to string) error
	publishing sync.Mutex // so that the last list sent is the newest
}

// New returns the projects of store.
func New(store *storage.Store, bus *events.Bus) *Service { return &Service{store: store, bus: bus} }

// OnRelink adds f to the write that moves a project. Call it before the service is in use.
func (s *Service) OnRelink(f func(tx *storage.Tx, from, to string) error) {
	s.onRelink = append(s.onRelink, f)
}

// Add stores the project of a group, unless it is Temporary or is stored. If it reports
// true, the caller calls [Service.Publish] once tx is committed.
func (s *Service) Add(tx *storage.Tx, group contract.Group) (added bool, err error) {
	if group == contract.Temporary {
		return false, nil
	}
	project, found, err := getOrMake(tx, string(group))
	if found || err != nil {
		return false, err
	}
	return true, table.Put(tx, project.Path, project)
}

func getOrMake(tx *storage.Tx, folder string) (project contract.Project, found bool, err error) {
	if project, found, err = table.Get(tx, folder); !found {
		now := int64(tx.Now())
		project = contract.Project{ID: tx.NextVersion(), Path: folder, Name: path.Base(folder), CreatedAt: now, LastOpenedAt: now}
	}
	return project, found, err
}

// Publish sends projects.changed.
func (s *Service) Publish() {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if list, err := s.List(context.Background(), contract.None{}); err == nil {
		events.Publish(s.bus, contract.ProjectsChanged, list)
	}
}

func (s *Service) write(change func(*storage.Tx) error) error {
	err := s.store.Update(change)
	if err == nil {
		s.Publish()
	}
	return err
}

// List implements [contract.ProjectsList].
func (s *Service) List(context.Context, contract.None) (contract.ProjectList, error) {
	all, err := storage.Read(s.store, func(tx *storage.Tx) ([]contract.Project, error) { return table.List(tx, "") })
	for i := range all {
		if all[i].Missing = !isFolder(all[i].Path); !all[i].Missing && s.Describe != nil {
			s.Describe(&all[i])
		}
	}
	slices.SortFunc(all, func(a, b contract.Project) int {
		if a.Pinned != b.Pinned {
			if a.Pinned {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(b.LastOpenedAt, a.LastOpenedAt), cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)))
	})
	return contract.ProjectList{Projects: all}, err
}

func isFolder(folder string) bool {
	info, err := os.Stat(folder)
	return err == nil && info.IsDir() && filepath.IsAbs(folder)
}

// Update implements [contract.ProjectsUpdate].
func (s *Service) Update(_ context.Context, p contract.ProjectPatch) (contract.ProjectResult, error) {
	group, err := s.Find(p.Path)
	if err != nil {
		return contract.ProjectResult{}, err
	}
	var project contract.Project
	err = s.write(func(tx *storage.Tx) (err error) {
		if project, err = get(tx, group); err != nil {
			return err
		}
		project.Pinned = *cmp.Or(p.Pinned, &project.Pinned)
		project.Folded = *cmp.Or(p.Folded, &project.Folded)
		project.Closed = *cmp.Or(p.Closed, &project.Closed)
		return table.Put(tx, project.Path, project)
	})
	project.Missing = !isFolder(project.Path)
	return contract.ProjectResult{Project: project}, err
}

func get(tx *storage.Tx, group contract.Group) (contract.Project, error) {
	project, found, err := table.Get(tx, string(group))
	if err == nil && !found {
		err = contract.CodeNotFound.Errorf("there is no project at %.200q", group)
	}
	return project, err
}

// Relink implements [contract.ProjectsRelink].
func (s *Service) Relink(_ context.Context, p contract.RelinkParams) (contract.ProjectResult, error) {
	from, err := s.Find(p.Path)
	if err != nil {
		return contract.ProjectResult{}, err
	}
	to, err := s.folder(p.NewPath)
	if err != nil {
		return contract.ProjectResult{}, err
	}
	if !isFolder(to) {
		return contract.ProjectResult{}, contract.CodeInvalidParams.Errorf("there is no folder at %.200q: give the place where the project is now", to)
	}
	var project contract.Project
	err = s.write(func(tx *storage.Tx) (err error) {
		if project, err = get(tx, from); err != nil || project.Path == to {
			return err
		}
		if project, err = move(tx, project, to); err != nil {
			return err
		}
		for _, hook := range s.onRelink {
			if err := hook(tx, string(from), to); err != nil {
				return err
			}
		}
		return tx.Relink(from, contract.Group(to))
	})
	if err == nil {
		events.Publish(s.bus, contract.HostResync, contract.None{})
	}
	return contract.ProjectResult{Project: project}, err
}

// move gives a project a new path, and merges it with the project that is there.
func move(tx *storage.Tx, project contract.Project, to string) (contract.Project, error) {
	if err := table.Delete(tx, project.Path); err != nil {
		return project, err
	}
	current, _, err := workspace.Get(tx, "")
	if err == nil && current == project.Path {
		err = workspace.Put(tx, "", to)
	}
	if err != nil {
		return project, err
	}
	other, found, err := table.Get(tx, to)
	if err != nil {
		return project, err
	}
	if found {
		project.Pinned, project.LastOpenedAt = project.Pinned || other.Pinned, max(project.LastOpenedAt, other.LastOpenedAt)
	}
	project.Path, project.Name, project.Closed = to, path.Base(to), false
	return project, table.Put(tx, to, project)
}

// GetWorkspace implements [contract.WorkspaceGet].
func (s *Service) GetWorkspace(context.Context, contract.None) (contract.WorkspaceResult, error) {
	return storage.Read(s.store, func(tx *storage.Tx) (contract.WorkspaceResult, error) {
		folder, found, err := workspace.Get(tx, "")
		if !found {
			return contract.WorkspaceResult{}, err
		}
		return workspaceAt(folder), nil
	})
}

func workspaceAt(folder string) contract.WorkspaceResult {
	return contract.WorkspaceResult{Workspace: &contract.Workspace{Path: folder, Name: path.Base(folder)}}
}

// SetWorkspace implements [contract.WorkspaceSet].
func (s *Service) SetWorkspace(_ context.Context, p contract.ByPath) (contract.WorkspaceResult, error) {
	folder, err := s.folder(p.Path)
	if err != nil {
		return contract.WorkspaceResult{}, err
	}
	return workspaceAt(folder), s.write(func(tx *storage.Tx) error {
		project, _, err := getOrMake(tx, folder)
		if err != nil {
			return err
		}
		project.LastOpenedAt, project.Closed = int64(tx.Now()), false
		if err := table.Put(tx, folder, project); err != nil {
			return err
		}
		return workspace.Put(tx, "", folder)
	})
}

// ClearWorkspace implements [contract.WorkspaceClear].
func (s *Service) ClearWorkspace(context.Context, contract.None) (contract.OK, error) {
	return contract.OK{OK: true}, s.store.Update(func(tx *storage.Tx) error { return workspace.Delete(tx, "") })
}
