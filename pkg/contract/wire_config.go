package contract

import "fmt"

// The methods for config.toml, and for trust in a project's files.
const (
	// ConfigGet reads the files afresh, and returns what is in force in a project. With an empty
	// path it leaves projects out.
	ConfigGet Method[ByPath, Config] = "config.get"
	// ConfigTrust trusts what a project asks for, or takes that back. It fails with CONFLICT if
	// that has changed since it was shown.
	ConfigTrust Method[TrustParams, OK] = "config.trust"
)

// Config is the result of [ConfigGet].
type Config struct {
	Settings Settings `json:"settings"`
	// Files are the user's file and then the project's, whether or not they exist.
	Files    []ConfigFile    `json:"files"`
	Values   []ConfigValue   `json:"values"`
	Problems []ConfigProblem `json:"problems"`
	Trust    Trust           `json:"trust"`
}

// A ConfigFile is a place where settings are looked for.
type ConfigFile struct {
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
}

// A ConfigValue is a setting in force. Its key and its value are written as in config.toml.
type ConfigValue struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Source is "default", "stored", or a file and a line as PATH:LINE.
	Source string `json:"source"`
}

// A ConfigProblem is a mistake in a file of settings.
type ConfigProblem struct {
	File string `json:"file"`
	// Line and Key are absent if the file could not be read.
	Line    int    `json:"line,omitempty"`
	Key     string `json:"key,omitempty"`
	Message string `json:"message"`
}

// String gives the place, the key and the message in one line.
func (p ConfigProblem) String() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	if p.Key != "" {
		place += ": " + p.Key
	}
	return place + ": " + p.Message
}

// Trust is what a project's files ask for that would start a program or widen a permission.
type Trust struct {
	Requests []TrustRequest `json:"requests"`
	// Digest stands for all the requests as they are now.
	Digest string `json:"digest,omitempty"`
	// Pending says that some of them are not trusted, and so have no effect.
	Pending bool `json:"pending,omitempty"`
}

// A TrustRequest is what one of a project's files asks for.
type TrustRequest struct {
	// File is relative to the project.
	File string `json:"file"`
	// Lines say all that would be run or allowed.
	Lines   []string `json:"lines"`
	Trusted bool     `json:"trusted"`
}

// TrustParams are the params of [ConfigTrust].
type TrustParams struct {
	Path string `json:"path"`
	// Digest is that of the requests which the user has seen. Without it, all trust is taken back.
	Digest string `json:"digest,omitempty"`
}
