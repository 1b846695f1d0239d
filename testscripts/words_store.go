package testscripts

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// This file has the words that reach the store, as any script would: through berth rpc.

// withHost runs use with a connection to the host, which ends before it returns.
func (sc *scene) withHost(ctx context.Context, use func(host contract.Caller) error) error {
	cmd, err := sc.command("rpc")
	if err != nil {
		return err
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()

	client := contract.NewClient(rpc.Lines(bufio.NewReader(out), in)) // closing it leaves out open, for the last replies
	if _, err = contract.AppHandshake.Call(ctx, client, contract.HandshakeParams{ProtocolVersion: contract.ProtocolVersion}); err == nil {
		err = use(client)
	}
	client.Close()
	<-client.Done()
	if failed := cmd.Wait(); failed != nil && (err == nil || stderr.Len() > 0) {
		return errors.Join(err, fmt.Errorf("berth rpc: %w\n%s", failed, &stderr))
	}
	return err
}

func (sc *scene) rpc(ctx context.Context, args []string) error {
	return sc.withHost(ctx, func(host contract.Caller) error {
		var result json.RawMessage
		err := host.Call(ctx, args[0], json.RawMessage(cmp.Or(optional(args, 1), "{}")), &result)
		fmt.Fprintf(sc.ts.Stdout(), "%s\n", result)
		return err
	})
}

// given stores a task whose nth message reads "TITLE line N.".
func (sc *scene) given(ctx context.Context, args []string) error {
	t := parseTask(args[0])
	n, err := strconv.Atoi(args[1])
	if err != nil || n < 0 {
		return errUsage
	}
	create := contract.CreateParams{ID: uuid.NewString()}
	if t.group != "Temporary" {
		create.ProjectPath = sc.path(t.group)
		if err := os.MkdirAll(create.ProjectPath, 0o700); err != nil {
			return err
		}
	}
	messages := make([]contract.Message, n)
	for i := range messages {
		messages[i] = contract.Message{
			ID:        uuid.NewString(),
			Role:      []contract.Role{contract.RoleUser, contract.RoleAssistant}[i%2],
			Content:   fmt.Sprintf("%s line %d.", t.title, i+1),
			CreatedAt: contract.TimeOf(time.Now()).String(),
		}
	}
	return sc.withHost(ctx, func(host contract.Caller) error {
		_, err := contract.SessionCreate.Call(ctx, host, create)
		if err == nil && n > 0 {
			_, err = contract.SessionReplaceMessages.Call(ctx, host, contract.ReplaceParams{SessionID: create.ID, Messages: messages})
		}
		if err == nil { // last, because a first prompt replaces the title "New task"
			_, err = contract.SessionRename.Call(ctx, host, contract.RenameParams{ID: create.ID, Title: t.title})
		}
		if err != nil || len(t.marks) == 0 {
			return err
		}
		tasks, ids, err := storedTasks(ctx, host)
		if i := slices.Index(ids, create.ID); i >= 0 && !t.fits(tasks[i]) {
			return fmt.Errorf("given sets no marks, and it stored %s", tasks[i])
		}
		return err
	})
}

// storedTasks returns the store's tasks from the newest, and their ids.
func storedTasks(ctx context.Context, host contract.Caller) (tasks []task, ids []string, err error) {
	all, err := contract.SessionList.Call(ctx, host, contract.ListParams{Drafts: true})
	drafts := map[string]contract.Draft{}
	for _, draft := range all.Drafts {
		drafts[draft.SessionID] = draft
	}
	for _, s := range all.Sessions {
		tasks, ids = append(tasks, taskOfSession(s, drafts[s.ID])), append(ids, s.ID)
	}
	return tasks, ids, err
}

func (sc *scene) stored(ctx context.Context, args []string) error {
	want, err := parseTasks(storedMarks(), args...)
	if err != nil {
		return err
	}
	return sc.withHost(ctx, func(host contract.Caller) error {
		return poll(ctx, func() error {
			tasks, _, err := storedTasks(ctx, host)
			return cmp.Or(err, compareTasks("the store", tasks, want))
		})
	})
}

func (sc *scene) transcript(ctx context.Context, args []string) error {
	which, err := parseTasks(storedMarks(), args[0])
	if err != nil {
		return err
	}
	want := args[1:]
	return sc.withHost(ctx, func(host contract.Caller) error {
		compare := func() error {
			got, err := storedMessages(ctx, host, which[0])
			if err == nil && !slices.EqualFunc(got, want, messageFits) {
				return fmt.Errorf("the transcript has%s\nand should have%s", list(got), list(want))
			}
			return err
		}
		// An outside agent may store any status, so an unknown one gets a look, but no wait.
		if unknown := checkStatuses(want); unknown != nil && compare() != nil {
			return unknown
		}
		return poll(ctx, compare)
	})
}

func checkStatuses(messages []string) error {
	known := strings.Fields("error aborted interrupted denied running")
	for _, text := range messages {
		head, _, _ := strings.Cut(text, "):")
		if who, status, ok := strings.Cut(head, " ("); ok && head != text && !strings.Contains(who, ":") && !slices.Contains(known, status) {
			return fmt.Errorf("%q has the status %q, and Berth's are: %s", text, status, strings.Join(known, ", "))
		}
	}
	return nil
}

func storedMessages(ctx context.Context, host contract.Caller, which task) (lines []string, err error) {
	tasks, ids, err := storedTasks(ctx, host)
	i := slices.IndexFunc(tasks, which.fits)
	if i < 0 {
		return nil, cmp.Or(err, fmt.Errorf("the store has%s\nand no %s", list(tasks), which))
	}
	detail, err := contract.SessionGet.Call(ctx, host, contract.GetParams{ID: ids[i]})
	if detail.Session == nil {
		return nil, cmp.Or(err, fmt.Errorf("%s is gone", which))
	}
	for _, m := range detail.Session.Messages {
		lines = append(lines, describeMessage(&m))
	}
	return lines, nil
}

// describeMessage writes "WHO (STATUS): TEXT +FILE", with no status if all went well.
func describeMessage(m *contract.Message) string {
	who, status, text := string(m.Role), m.Status, m.Content
	if m.Role == contract.RoleTool {
		card := m.Card()
		who, status, text = card.Tool, card.Status, card.Subject
	}
	if status != "" && status != contract.MessageComplete {
		who += " (" + string(status) + ")"
	}
	for _, file := range m.Attachments {
		text += " +" + file.Name
	}
	return strings.Join(strings.Fields(who+": "+text), " ")
}

// messageFits reports whether got is want, in which a final "..." stands for any ending.
func messageFits(got, want string) bool {
	start, open := strings.CutSuffix(want, "...")
	return got == want || open && strings.HasPrefix(got, start)
}
