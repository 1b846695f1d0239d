package contract

// The methods for projects.
const (
	// WorkspaceGet returns the project that was opened last, or null.
	WorkspaceGet Method[None, WorkspaceResult] = "workspace.get"
	// WorkspaceSet opens a project: it is added, or shown again if it was closed.
	WorkspaceSet Method[ByPath, WorkspaceResult] = "workspace.set"
	// WorkspaceClear forgets the workspace. Its project stays.
	WorkspaceClear Method[None, OK] = "workspace.clear"
	// ProjectsList lists the projects, closed ones too: pinned first, then by lastOpenedAt.
	ProjectsList Method[None, ProjectList] = "projects.list"
	// ProjectsUpdate pins, folds or closes a project. Nothing in it is lost.
	ProjectsUpdate Method[ProjectPatch, ProjectResult] = "projects.update"
	// ProjectsRelink moves a project, with its sessions, to the folder where it now is.
	// If that folder is a project already, the two become one. host.resync follows.
	ProjectsRelink Method[RelinkParams, ProjectResult] = "projects.relink"
	// FilesComplete lists the files of a project that match what follows an @.
	FilesComplete Method[CompleteParams, FileList] = "files.complete"
)

// ProjectsChanged carries the whole list after a change.
const ProjectsChanged Event[ProjectList] = "projects.changed"

// ByPath names a folder by its absolute path.
type ByPath struct {
	Path string `json:"path"`
}

// WorkspaceResult carries the workspace, or null.
type WorkspaceResult struct {
	Workspace *Workspace `json:"workspace"`
}

// A Workspace is a project's normalised path and its name.
type Workspace struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

// A Project is a folder that tasks work in. Its times are milliseconds since the Unix epoch.
type Project struct {
	ID           int64  `json:"id"`
	Path         string `json:"path"`
	Name         string `json:"name"`
	Pinned       bool   `json:"pinned"`
	CreatedAt    int64  `json:"createdAt"`
	LastOpenedAt int64  `json:"lastOpenedAt"`
	Folded       bool   `json:"folded,omitempty"`
	Closed       bool   `json:"closed,omitempty"`
	// Missing says that the folder was not there when the list was made.
	Missing bool `json:"missing,omitempty"`
	// Defaults are the model and the mode that the project's config.toml gives its new tasks.
	Defaults Choices `json:"defaults,omitzero"`
	// Notice names a mistake in that file, or says that the project asks for trust.
	Notice string `json:"notice,omitempty"`
}

// ProjectList is the result of [ProjectsList].
type ProjectList struct {
	Projects []Project `json:"projects"`
}

// ProjectResult carries one project.
type ProjectResult struct {
	Project Project `json:"project"`
}

// A ProjectPatch is the params of [ProjectsUpdate].
type ProjectPatch struct {
	Path   string `json:"path"`
	Pinned *bool  `json:"pinned,omitempty"`
	Folded *bool  `json:"folded,omitempty"`
	Closed *bool  `json:"closed,omitempty"`
}

// RelinkParams are the params of [ProjectsRelink].
type RelinkParams struct {
	Path    string `json:"path"`
	NewPath string `json:"newPath"`
}

// CompleteParams are the params of [FilesComplete].
type CompleteParams struct {
	ProjectPath string `json:"projectPath"`
	Query       string `json:"query,omitempty"`
	Limit       int    `json:"limit,omitempty"`
}

// FileList is the result of [FilesComplete]: paths relative to the project, best first.
type FileList struct {
	Paths []string `json:"paths"`
}
