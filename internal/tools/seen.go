package tools

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/berth/berth/pkg/contract"
)

// A Sighting says that a model was shown the lines after the first From, up to To, of a file
// that has Total. The file is known by its bytes, so any change to it makes it another.
type Sighting struct {
	Digest string `json:"digest"`
	From   int    `json:"from,omitempty"`
	To     int    `json:"to,omitempty"`
	Total  int    `json:"total,omitempty"`
}

// Saw returns the sighting of a whole file.
func Saw(file []byte) *Sighting {
	sum := sha256.Sum256(file)
	return &Sighting{Digest: hex.EncodeToString(sum[:12])}
}

// SightingIn returns the sighting of a row, if it has one. Sightings live in the transcript, so
// they outlast a restart, and go with a rewind or a compaction.
func SightingIn(row contract.Message) (sighting Sighting, ok bool) {
	saw := gjson.GetBytes(row.ToolResult, "saw")
	ok = saw.IsObject() && json.Unmarshal([]byte(saw.Raw), &sighting) == nil
	return sighting, ok
}

// HasSeen reports whether the model has been shown any of a file as it is now, and whether all of it.
func (t Task) HasSeen(file []byte) (some, all bool) {
	if t.Sightings == nil {
		return false, false
	}
	digest := Saw(file).Digest
	list := slices.DeleteFunc(t.Sightings(), func(s Sighting) bool { return s.Digest != digest })
	slices.SortFunc(list, func(a, b Sighting) int { return a.From - b.From })
	reached := 0
	for _, sighting := range list {
		if sighting.From > reached {
			break
		}
		if reached = max(reached, sighting.To); reached >= sighting.Total {
			return true, true
		}
	}
	return len(list) > 0, false
}
