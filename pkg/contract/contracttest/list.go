package contracttest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

func (h *Host) newestFirst() []*session {
	return slices.SortedFunc(maps.Values(h.sessions), func(a, b *session) int { return cmp.Compare(b.UpdatedAt, a.UpdatedAt) })
}

// list uses a time as its cursor: no two sessions here have the same one.
func (h *Host) list(p contract.ListParams) contract.ListResult {
	type page struct {
		size int
		last contract.Time
		cut  bool
	}
	pages := map[contract.Group]page{}
	result := contract.ListResult{Sessions: []contract.Session{}, Version: h.version}
	for _, s := range h.newestFirst() {
		if !s.matches(p) {
			continue
		}
		var key contract.Group
		if p.PerGroup || p.Group != nil {
			key = s.Group
		}
		current := pages[key]
		fits := p.Limit == 0 || current.size < p.Limit
		if fits {
			current.size, current.last = current.size+1, s.UpdatedAt
		} else if !current.cut {
			current.cut = true
			cursor := strconv.FormatInt(int64(current.last), 10)
			result.More = append(result.More, contract.Cursor{Group: key, Cursor: cursor, UpdatedAt: current.last})
		}
		pages[key] = current
		if fits || p.PerGroup && (s.Pinned || s.Status != contract.StatusIdle) {
			result.Sessions = append(result.Sessions, s.Session)
			if p.Drafts && (s.draft.Text != "" || len(s.draft.Attachments) > 0) {
				result.Drafts = append(result.Drafts, s.draft)
			}
		}
	}
	return result
}

func (s *session) matches(p contract.ListParams) bool {
	before, err := strconv.ParseInt(p.Cursor, 10, 64)
	return (err != nil || int64(s.UpdatedAt) < before) &&
		(p.Group == nil || s.Group == contract.GroupOf(*p.Group)) &&
		(p.Archived == nil || s.Archived == *p.Archived || p.PerGroup && s.Archived && s.Status == contract.StatusWaiting) &&
		containsFold(s.Title, p.Query) && strings.HasPrefix(s.ID, p.IDPrefix) &&
		!slices.ContainsFunc(strings.Fields(p.Words), func(word string) bool { return !containsFold(s.Title+" "+s.Group.Name(), word) })
}

// search gives the whole content as the snippet, and a count of hits as its cursor.
func (h *Host) search(p contract.SearchParams) contract.SearchResult {
	hits, limit := []contract.Hit{}, 20
	patch(&limit, p.Limit)
	query := strings.TrimSpace(cmp.Or(p.Query, p.Q))
	for _, s := range h.newestFirst() {
		for i, m := range slices.Backward(s.messages) {
			if text := searchedText(m); query != "" && containsFold(text, query) {
				hit := contract.Hit{SessionID: s.ID, SessionTitle: s.Title, MessageID: m.ID, Role: m.Role, Snippet: text, MessageIndex: i}
				_ = hit.CreatedAt.UnmarshalText([]byte(m.CreatedAt)) // a message with no real time sorts last
				hits = append(hits, hit)
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b contract.Hit) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	start, _ := strconv.Atoi(p.Cursor) // with none, it is 0
	end := start + min(max(limit, 1), 100)
	result := contract.SearchResult{Hits: hits[min(start, len(hits)):min(end, len(hits))]}
	if end < len(hits) {
		result.NextCursor = strconv.Itoa(end)
	}
	return result
}

func searchedText(m contract.Message) string {
	switch {
	case m.Role != contract.RoleTool:
		return m.Content
	case m.AgentName == contract.ShellAgent:
		return "!" + m.Card().Subject + "\n" + m.Card().Output
	}
	return ""
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
