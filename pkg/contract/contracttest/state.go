package contracttest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// state is what a host stores.
type state struct {
	version int64
	clock   contract.Time
	muted   bool

	sessions      map[string]*session
	attachments   map[string][]byte
	projects      []contract.Project // the last opened first
	providers     []contract.Provider
	settings      contract.Settings
	notifications []contract.Notification // the newest first
}

func newState() state {
	return state{
		sessions:    map[string]*session{},
		attachments: map[string][]byte{},
		settings:    contract.Settings{DefaultMode: contract.ModeAgent},
		providers: []contract.Provider{{
			ID: "test", Name: "test", Protocol: contract.ProtocolCompatible, Enabled: true,
			DefaultModelID: "model", Models: []contract.Binding{{ID: "model", ContextWindow: 128_000, MaxTokens: 8192}},
		}},
	}
}

func (s *state) nextVersion() int64 {
	s.version++
	return s.version
}

func (s *state) newID(kind string) string { return fmt.Sprintf("%s-%d", kind, s.nextVersion()) }

func (s *state) now() contract.Time {
	s.clock = max(s.clock+1, contract.TimeOf(time.Now()))
	return s.clock
}

func (h *Host) putAttachment(file contract.File) contract.AttachmentResult {
	a := contract.Attachment{
		Kind: contract.AttachedFile, Name: file.Name, Ref: fmt.Sprintf("%x", sha256.Sum256(file.Data)),
		MimeType: http.DetectContentType(file.Data), Size: new(int64(len(file.Data))),
	}
	if strings.HasPrefix(a.MimeType, "image/") {
		a.Kind = contract.AttachedImage
	}
	h.attachments[a.Ref] = file.Data
	return contract.AttachmentResult{Attachment: a}
}

func (h *Host) getAttachment(p contract.AttachmentRef) (contract.AttachmentData, *contract.Error) {
	data, ok := h.attachments[p.Ref]
	if !ok {
		return contract.AttachmentData{}, contract.CodeNotFound.Errorf("there is no attachment %q", p.Ref)
	}
	return contract.AttachmentData{MimeType: http.DetectContentType(data), Data: data}, nil
}

// project returns the project at a path, which it adds if need be.
func (h *Host) project(path string) *contract.Project {
	group := contract.GroupOf(path)
	i := slices.IndexFunc(h.projects, func(p contract.Project) bool { return p.Path == string(group) })
	if i < 0 {
		now := int64(h.now())
		added := contract.Project{ID: h.nextVersion(), Path: string(group), Name: group.Name(), CreatedAt: now, LastOpenedAt: now}
		h.projects, i = slices.Insert(h.projects, 0, added), 0
		publish(h, contract.ProjectsChanged, h.projectList())
	}
	return &h.projects[i]
}

func (h *Host) projectList() contract.ProjectList {
	var pinned, others []contract.Project
	for _, p := range h.projects {
		if p.Pinned {
			pinned = append(pinned, p)
		} else {
			others = append(others, p)
		}
	}
	return contract.ProjectList{Projects: append(pinned, others...)}
}

func (h *Host) setWorkspace(p contract.ByPath) contract.WorkspaceResult {
	opened := *h.project(p.Path)
	opened.Closed, opened.LastOpenedAt = false, int64(h.now())
	h.projects = slices.DeleteFunc(h.projects, func(other contract.Project) bool { return other.ID == opened.ID })
	h.projects = slices.Insert(h.projects, 0, opened)
	publish(h, contract.ProjectsChanged, h.projectList())
	return contract.WorkspaceResult{Workspace: &contract.Workspace{Path: opened.Path, Name: opened.Name}}
}

func (h *Host) updateProject(p contract.ProjectPatch) contract.ProjectResult {
	project := h.project(p.Path)
	patch(&project.Pinned, p.Pinned)
	patch(&project.Folded, p.Folded)
	patch(&project.Closed, p.Closed)
	publish(h, contract.ProjectsChanged, h.projectList())
	return contract.ProjectResult{Project: *project}
}

func patch[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func (h *Host) setSettings(p contract.Settings) contract.OK {
	_ = json.Unmarshal(encode(p), &h.settings) // it was just encoded from the same type
	publish(h, contract.SettingsChanged, h.settings)
	return done()
}

func (h *Host) createProvider(p contract.ProviderParams) contract.ProviderResult {
	provider := contract.Provider{
		ID: h.newID("provider"), Name: p.Name, Protocol: p.Protocol, Enabled: true,
		Models: p.Models, HasSecret: p.SecretValue != "",
	}
	patch((*string)(&provider.BaseURL), p.BaseURL)
	if len(p.Models) > 0 {
		provider.DefaultModelID = contract.Nullable(p.Models[0].ID)
	}
	h.providers = append(h.providers, provider)
	publish(h, contract.ProvidersChanged, contract.None{})
	return contract.ProviderResult{Provider: &provider}
}

func (h *Host) deleteProvider(p contract.ByID) contract.OK {
	before := len(h.providers)
	h.providers = slices.DeleteFunc(h.providers, func(provider contract.Provider) bool { return provider.ID == p.ID })
	publish(h, contract.ProvidersChanged, contract.None{})
	return contract.OK{OK: len(h.providers) < before}
}

func (h *Host) listNotifications(contract.NotificationQuery) contract.Inbox {
	inbox := contract.Inbox{Notifications: h.notifications}
	for _, n := range h.notifications {
		if n.ReadAt == 0 {
			inbox.UnreadCount++
		}
	}
	return inbox
}

// markRead marks one notification, or all if the id is empty.
func (h *Host) markRead(p contract.ByID) contract.OK {
	for i, n := range h.notifications {
		if n.ReadAt == 0 && (p.ID == "" || p.ID == n.ID) {
			h.notifications[i].ReadAt = h.now()
		}
	}
	publish(h, contract.NotificationsChanged, contract.None{})
	return done()
}
