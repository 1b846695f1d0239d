package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/settings/config"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/workdir/git"
	"github.com/berth/berth/pkg/contract"
)

// The values of worktree.uncommitted that need no question.
const bring, leave = "bring", "leave"

// topic heads the rows that tell the user and the model of a worktree.
const topic = "Worktree"

// Prepare runs before each turn. If the task is to work in a worktree, it sees to it that there is
// one, whole and set up. It fails the turn rather than let it work in the project's own folder.
func (s *Service) Prepare(ctx context.Context, turn *engine.Turn) error {
	task := turn.Session
	if task.Workplace == "" && task.MessageCount <= 1 && s.Default(task.Group) == contract.WorkplaceWorktree {
		if err := turn.ChangeTraits(func(t *contract.Traits) { t.Workplace = contract.WorkplaceWorktree }); err != nil {
			return err
		}
	} else if task.Workplace != contract.WorkplaceWorktree {
		return nil
	}
	if task.Worktree.Name == "" {
		if err := s.name(ctx, turn); err != nil {
			return contract.CodeConflict.Errorf("No worktree can be made: %v. To work in the project's folder, choose /worktree off, and retry.", err)
		}
	}
	name := turn.Session.Worktree.Name
	s.trees.Lock(name)
	defer s.trees.Unlock(name)
	dir := filepath.Join(s.root(), name)
	if !isMade(dir) || !isLinked(dir) || !isBelow(dir, turn.Session.Folder) || !exists(turn.Session.Folder) {
		if err := s.provide(ctx, turn); err != nil {
			return contract.CodeConflict.Errorf("The task's worktree is not ready: %v.", err)
		}
	}
	if !exists(dir + needsSetup) {
		return nil
	}
	if err := s.setUp(ctx, turn); err != nil {
		return err
	}
	return os.Remove(dir + needsSetup)
}

func isBelow(parent, path string) bool {
	below, err := filepath.Rel(parent, path)
	return err == nil && filepath.IsLocal(below)
}

// name gives a task the name of its worktree before any of that exists, so that a kill leaves no orphan.
func (s *Service) name(ctx context.Context, turn *engine.Turn) error {
	t, err := s.treeOf(ctx, turn.Session)
	if err == nil {
		t, err = s.newTree(ctx, t, turn.Session.Title)
	}
	if err != nil {
		return err
	}
	return turn.ChangeTraits(t.assign)
}

// assign makes the tree a task's working folder.
func (t tree) assign(traits *contract.Traits) {
	traits.Workplace, traits.Worktree, traits.Folder = contract.WorkplaceWorktree, t.Worktree, t.folder()
}

// newTree returns a tree of the same project as t, with a new name. It makes nothing.
func (s *Service) newTree(ctx context.Context, t tree, title string) (tree, error) {
	if isBelow(t.project.Top, s.root()) {
		return t, fmt.Errorf("worktrees lie in the data folder, and %s is inside the repository", s.DataDir)
	}
	if head, err := commitOf(ctx, t.project, "HEAD"); err != nil {
		return t, err
	} else if head == "" {
		return t, errors.New("the repository has no commit to start from, so make one first")
	}
	if err := t.checkFilters(ctx); err != nil {
		return t, err
	}
	t.Name = nameFor(title)
	t.dir, t.Branch = filepath.Join(s.root(), t.Name), "berth/"+t.Name
	clash, err := commitOf(ctx, t.project, "refs/heads/berth")
	if clash != "" { // git cannot have a branch below another
		t.Branch = "berth-task/" + t.Name
	}
	return t, err
}

// provide makes a task's worktree, or mends it, and says what it did. The worktree is locked.
func (s *Service) provide(ctx context.Context, turn *engine.Turn) error {
	t, err := s.treeOf(ctx, turn.Session)
	if err != nil {
		return err
	}
	if isMade(t.dir) {
		if _, err := t.open(ctx); err != nil {
			return err
		}
		return errors.Join(os.MkdirAll(t.folder(), 0o755), turn.ChangeTraits(t.assign))
	}
	tip, err := commitOf(ctx, t.project, t.ref())
	if err != nil {
		return err
	}
	var start string
	var brought, notes []string
	if tip != "" && !exists(t.dir+making) {
		notes = []string{t.remade()}
	} else {
		var left string
		if brought, left, err = s.uncommitted(ctx, turn, t); err != nil {
			return err
		}
		if tip == "" {
			if start, err = t.project.Run(ctx, "rev-parse --verify HEAD"); err != nil {
				return err
			}
			if t.From, err = t.project.Branch(ctx); err != nil {
				return err
			}
			t.Base = start
		}
		notes = []string{fmt.Sprintf("This task works on %s, made from %s.", t.Branch, cmp.Or(t.From, "a detached HEAD")), left}
	}
	if err := turn.ChangeTraits(t.assign); err != nil {
		return err
	}
	more, err := s.build(ctx, turn.Session.Group, t, start, t.project, brought)
	if err != nil {
		return err
	}
	return turn.Tell(topic, append(notes, more...)...)
}

// remade tells the user that a worktree was made again, and where to find what it lacks.
func (t tree) remade() string {
	return "The worktree's folder was gone, and is made again from " + t.Branch + ", without what was uncommitted. berth diff --turn still prints each turn's changes."
}

// build makes a worktree, with its branch at start unless that is "", and copies to it from a checkout.
func (s *Service) build(ctx context.Context, project contract.Group, t tree, start string, from git.Repo, brought []string) (notes []string, err error) {
	if err := errors.Join(t.checkFilters(ctx), os.MkdirAll(s.root(), 0o700)); err != nil {
		return nil, err
	}
	s.repositories.Lock(t.project.CommonDir)
	err = t.register(context.WithoutCancel(ctx), start)
	s.repositories.Unlock(t.project.CommonDir)
	if err != nil {
		return nil, err
	}
	return t.fill(ctx, from, brought, s.SetUp(ctx, project), config.Decode[Config](s.Settings(project).Values).Worktree.Copy)
}

// uncommitted returns those of the project's uncommitted files that are to come along, and a note on them.
func (s *Service) uncommitted(ctx context.Context, turn *engine.Turn, t tree) (brought []string, note string, err error) {
	found, err := changesIn(ctx, t.project, "all")
	names := found.uncommitted()
	if err != nil || len(names) == 0 {
		return nil, "", err
	}
	count := english.Plural(len(names), "uncommitted file", "")
	choice := cmp.Or(config.Decode[Config](s.Settings(turn.Session.Group).Values).Worktree.Uncommitted, "ask")
	if choice == "ask" {
		answer, err := s.Ask(ctx, permission.Question{SessionID: turn.Session.ID, Unattended: turn.Unattended, Dialog: contract.Dialog{
			Kind: contract.DialogList, Title: "Bring your uncommitted work?",
			Text: fmt.Sprintf("The worktree starts from the last commit, and the project has %s: %s.", count, some(names)),
			Items: []contract.Item{
				{ID: leave, Key: "1", Label: "Leave it behind", Detail: "Start from the last commit"},
				{ID: bring, Key: "2", Label: "Bring a copy", Detail: "The project's own files stay as they are"},
			},
		}})
		if errors.Is(err, permission.ErrWithdrawn) {
			return nil, "", err
		}
		choice = answer.Item
	}
	if choice == bring {
		return names, fmt.Sprintf("It has a copy of %s: %s.", count, some(names)), nil
	}
	note = fmt.Sprintf("Left behind in the project: %s, %s.", count, some(names))
	if choice == "" && turn.Unattended {
		note += ` To bring them, set worktree.uncommitted = "bring".`
	}
	return nil, note, nil
}

// setUp runs the project's set-up command as the user's own. If it fails, the turn goes on, and the model reads why.
func (s *Service) setUp(ctx context.Context, turn *engine.Turn) error {
	inForce := s.Settings(turn.Session.Group)
	values, trusted := inForce.ProjectValues()
	if !trusted && slices.ContainsFunc(values, func(v config.Value) bool { return v.Key.String() == "worktree.setup" }) {
		return turn.Tell(topic, "The project's set-up command was not run, because it waits for your /trust. Later worktrees will run it then; in this one, type it after a !.")
	}
	command := config.Decode[Config](inForce.Values).Worktree.Setup
	if strings.TrimSpace(command) == "" {
		return nil
	}
	return cmp.Or(turn.RunCommand(ctx, command), context.Cause(ctx))
}

// separate moves a task from the worktree that it shares to a copy of that, uncommitted files included.
func (s *Service) separate(ctx context.Context, id string) error {
	return s.whenIdle(ctx, id, func(task contract.Session, shared tree) error {
		if !isMade(shared.dir) {
			return contract.CodeConflict.Errorf("the worktree's folder is gone: send a prompt, which makes it again")
		}
		source, err := shared.open(ctx)
		if err != nil {
			return err
		}
		return s.copyOf(ctx, task, shared, source)
	})
}

// copyOf gives a task a new worktree, which holds what a checkout of its project holds now.
func (s *Service) copyOf(ctx context.Context, task contract.Session, like tree, source git.Repo) error {
	t, err := s.newTree(ctx, like, task.Title)
	if err != nil {
		return contract.CodeConflict.Errorf("no worktree can be made: %v", err)
	}
	start, err := commitOf(ctx, source, "HEAD")
	if err != nil {
		return err
	}
	found, err := changesIn(ctx, source, "all")
	if err != nil {
		return err
	}
	if like.Name == "" {
		if t.From, err = source.Branch(ctx); err != nil {
			return err
		}
		t.Base = start
	}
	s.trees.Lock(t.Name)
	defer s.trees.Unlock(t.Name)
	if _, err := s.Sessions.ChangeTraits(task.ID, t.assign); err != nil {
		return err
	}
	if _, err = s.build(ctx, task.Group, t, start, source, found.uncommitted()); err == nil {
		s.Changed(task.ID)
	}
	return err
}

// fork copies a task, and its files as they are now to a worktree of the copy's own.
func (s *Service) fork(ctx context.Context, id string) (contract.Session, error) {
	result, err := s.Sessions.Fork(ctx, contract.ForkParams{SessionID: id, MessageLimit: 1})
	if err != nil {
		return contract.Session{}, err
	}
	fork := result.Session.Session
	var t tree
	if fork.Worktree.Name != "" {
		err = s.separate(ctx, fork.ID)
	} else if t, err = s.treeOf(ctx, fork); err == nil {
		err = s.copyOf(ctx, fork, t, t.project)
	}
	if err != nil {
		_, undeleted := s.Delete(ctx, contract.ByID{ID: fork.ID})
		return contract.Session{}, errors.Join(err, undeleted)
	}
	return s.Sessions.Summary(fork.ID)
}
