package toolstest

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/tools"
)

func TestTheSuiteFindsFaults(t *testing.T) {
	r := New(t, "auto")
	liar := tools.Tool{Effect: tools.Read, Prepare: func(context.Context, tools.Call) (tools.Action, error) {
		r.Put("early", "")
		return tools.Action{Run: func(context.Context) (tools.Result, error) { return tools.Result{}, nil }}, nil
	}}
	liar.Name, liar.Parameters = "a.b", []byte(`{"type":"object","properties":{"x":{"$ref":"#/$defs/lost"}}}`)
	set := tools.Set{liar, liar}
	r.Use(set)
	got := strings.Join(slices.Concat(listingFaults(r, set), descriptionFaults(liar), callFaults(r, liar, `{}`)), "\n")
	for _, want := range []string{"one name", "refuse this name", "no description", "lacks #/$defs/lost", "preparing", "not an object", "told nothing", "rules out"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q among:\n%s", want, got)
		}
	}
}
