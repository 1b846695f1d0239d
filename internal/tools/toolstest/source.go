// Package toolstest checks that a source of tools keeps the contract of package tools, and has a
// rig on which to test a tool.
package toolstest

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// portableName matches the names that every model server takes.
var portableName = regexp.MustCompile(`^[a-zA-Z_][\w-]{0,63}$`)

// TestSource checks a source. For each check, open is given a new rig under the auto permission
// mode, sets up what the examples need, and returns the source. The examples are arguments, by
// the tool's name, with which a call succeeds. Every tool must have one.
func TestSource(t *testing.T, open func(*Rig) tools.Source, examples map[string]string) {
	start := func(t *testing.T) (*Rig, tools.Set) {
		r := New(t, contract.PermissionAuto)
		r.Use(open(r))
		set, err := r.Runner.Sources[0].Tools(t.Context(), r.Task())
		r.OK(err)
		return r, set
	}
	r, set := start(t)
	if len(set) != len(examples) {
		t.Errorf("the source has %d tools, and there are examples for %d", len(set), len(examples))
	}
	t.Run("listing", func(t *testing.T) {
		for _, fault := range listingFaults(r, set) {
			t.Error(fault)
		}
	})
	for _, tool := range set {
		t.Run(tool.Name, func(t *testing.T) {
			args, ok := examples[tool.Name]
			if !ok {
				t.Fatal("the tool has no example")
			}
			r, set := start(t)
			for _, fault := range slices.Concat(descriptionFaults(tool), callFaults(r, set.Find(tool.Name), args)) {
				t.Error(fault)
			}
		})
	}
}

// listingFaults checks that the list is the same for concurrent callers, and is theirs to change.
func listingFaults(r *Rig, first tools.Set) (faults []string) {
	describe := func(set tools.Set) string { return fmt.Sprint(set.Offer(contract.ModeAgent)) }
	want, lists := describe(first), make([]string, 4)
	var listing sync.WaitGroup
	for i := range lists {
		listing.Go(func() {
			set, _ := r.Runner.Sources[0].Tools(r.Context(), r.Task())
			lists[i] = describe(set)
			clear(set)
		})
	}
	listing.Wait()
	if slices.ContainsFunc(lists, func(got string) bool { return got != want }) {
		faults = append(faults, "the list changes from one call to the next")
	}
	if unique, _ := tools.Gather(r.Context(), r.Task(), first); len(unique) != len(first) {
		faults = append(faults, "two tools have one name")
	}
	return faults
}

func descriptionFaults(tool tools.Tool) (faults []string) {
	if !portableName.MatchString(tool.Name) {
		faults = append(faults, "some model servers refuse this name")
	}
	if strings.TrimSpace(tool.Description) == "" {
		faults = append(faults, "it has no description")
	}
	schema := gjson.ParseBytes(tool.Parameters)
	if !json.Valid(tool.Parameters) || schema.Get("type").Str != "object" {
		faults = append(faults, "its schema is not that of an object")
	}
	for _, ref := range schema.Get(`@dig:$ref`).Array() {
		if path, local := strings.CutPrefix(ref.Str, "#/"); local && !schema.Get(strings.ReplaceAll(path, "/", ".")).Exists() {
			faults = append(faults, "its schema lacks "+ref.Str)
		}
	}
	return faults
}

// callFaults makes the example's call in every way that must change nothing, and then in earnest.
func callFaults(r *Rig, tool tools.Tool, args string) (faults []string) {
	before := contents(r.Project)
	check := func(ok bool, fault string) {
		if !ok {
			faults = append(faults, fault)
		}
	}
	unchanged := func() bool { return contents(r.Project) == before }
	call := tools.Call{Task: r.Task(), ID: "call", Args: json.RawMessage(args)}

	action, err := tool.Prepare(r.Context(), call)
	check(err == nil && action.Run != nil, fmt.Sprint("the example cannot be prepared: ", err))
	check(unchanged(), "preparing a call changed the project")
	check(tool.Effect != tools.Write || action.Place.Path != "", "it writes, and does not say where")
	check(r.Run(tool.Name, `[]`).IsError && unchanged(), "it takes arguments that are not an object")

	stopped, stop := context.WithCancel(r.Context())
	stop()
	check(r.run(stopped, tool.Name, args).IsError && unchanged(), "a call that was stopped went ahead")

	denied := r.Runner.Run(r.Context(), tool, call, tools.Caller{Approver: denier{}})
	check(denied.Status() == contract.MessageDenied && unchanged(), "a call that was denied went ahead")

	row := r.Run(tool.Name, args)
	check(!row.IsError, fmt.Sprintf("the example failed: %s", row.ToolResult))
	check(strings.TrimSpace(tools.ModelText(row)) != "", "the model is told nothing")
	check(tool.Effect != tools.Read && tool.Effect != tools.Own || unchanged(), "it changed the project, which its effect rules out")
	return faults
}

type denier struct{}

func (denier) Approve(context.Context, tools.Request) error { return tools.CodeDenied.Errorf("denied") }

// contents lists the names and bytes of all that is in a folder.
func contents(dir string) string {
	var list strings.Builder
	folder := os.DirFS(dir)
	_ = fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, _ error) error {
		data, _ := fs.ReadFile(folder, name) // a folder has none
		fmt.Fprintf(&list, "%s %q\n", name, data)
		return nil
	})
	return list.String()
}
