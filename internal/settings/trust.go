package settings

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/settings/config"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// trustTable has, by a project's folder, the digest of each request that the user last trusted.
const trustTable storage.Table[[]string] = "trust"

// A TrustSource says what a project's files other than config.toml ask for. It must be quick,
// and its lines must show all that would be run or allowed: trust lasts until they change.
type TrustSource func(project contract.Group) []contract.TrustRequest

// AddTrustSource has /trust and berth trust offer a feature's requests. Call it before the service is used.
func (s *Service) AddTrustSource(source TrustSource) { s.trustSources = append(s.trustSources, source) }

// Trusted reports whether the user has trusted exactly this request. Make the request from the
// same reading of the file that is then acted on, so that no change can fall in between.
func (s *Service) Trusted(project contract.Group, request contract.TrustRequest) bool {
	if len(request.Lines) == 0 {
		return false
	}
	trusted, err := storage.Read(s.store, func(tx *storage.Tx) ([]string, error) {
		digests, _, err := trustTable.Get(tx, string(project))
		return digests, err
	})
	return err == nil && slices.Contains(trusted, digestOf(request))
}

// TrustsFile reports whether a project's file asks for trust, and has it.
func (s *Service) TrustsFile(project contract.Group, file string) bool {
	return slices.ContainsFunc(s.trustOf(project, s.For(project)).Requests, func(r contract.TrustRequest) bool { return r.File == file && r.Trusted })
}

func digestOf(request contract.TrustRequest) string {
	return digest(append([]string{request.File}, request.Lines...))
}

func digest(texts []string) string { return fmt.Sprintf("%x", sha256.Sum256(plainjson.Raw(texts))) }

// requestOf returns what a project's config.toml asks for. Comments, layout and the values
// that need no trust are no part of it.
func requestOf(f config.File) contract.TrustRequest {
	request := contract.TrustRequest{File: projectFile}
	for _, v := range f.Values {
		if v.NeedsTrust {
			request.Lines = append(request.Lines, fmt.Sprintf("%s = %s", v.Key, plainjson.Raw(v.Value)))
		}
	}
	slices.Sort(request.Lines)
	return request
}

func (s *Service) trustOf(project contract.Group, in InForce) contract.Trust {
	trust := contract.Trust{Requests: []contract.TrustRequest{}}
	if project == contract.Temporary {
		return trust
	}
	requests := []contract.TrustRequest{in.request}
	for _, source := range s.trustSources {
		requests = append(requests, source(project)...)
	}
	for _, request := range requests {
		if len(request.Lines) > 0 {
			request.Trusted = s.Trusted(project, request)
			trust.Requests, trust.Pending = append(trust.Requests, request), trust.Pending || !request.Trusted
			trust.Digest = digest([]string{trust.Digest, digestOf(request)})
		}
	}
	return trust
}

// Trust trusts what a project asks for, if that is still what has the digest seen. With an
// empty one, it takes all trust back.
func (s *Service) Trust(project contract.Group, seen string) error {
	change := func(tx *storage.Tx) error { return trustTable.Delete(tx, string(project)) }
	if seen != "" {
		trust := s.trustOf(project, s.For(project))
		if trust.Digest != seen {
			return contract.CodeConflict.Errorf("the project's files have changed since they were shown, and nothing was trusted: look again")
		}
		var digests []string
		for _, request := range trust.Requests {
			digests = append(digests, digestOf(request))
		}
		change = func(tx *storage.Tx) error { return trustTable.Put(tx, string(project), digests) }
	}
	err := s.store.Update(change)
	if err == nil {
		s.filesChanged()
	}
	return err
}
