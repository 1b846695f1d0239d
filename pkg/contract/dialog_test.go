package contract_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// atDialogs is atDesk for a renderer that draws dialogs.
func atDialogs(t *testing.T, test func(d *desk)) {
	atDesk(t, func(d *desk) {
		d.win.UseDialogs(contract.Item{ID: "new", Label: "Ctrl+N", Detail: "New task"})
		test(d)
	})
}

// answer answers the open dialog, and returns the one that is open afterwards.
func (d *desk) answer(a contract.DialogAnswer) *contract.OpenDialog {
	d.win.AnswerDialog(d.settle().Dialog.Serial, a)
	return d.settle().Dialog
}

func labelsIn(d *contract.OpenDialog) (labels []string) {
	for _, item := range d.Items {
		labels = append(labels, item.Label)
	}
	return labels
}

func TestAHostCommandIsFoundOnlyWhenLookedFor(t *testing.T) {
	atDialogs(t, func(d *desk) {
		d.host.AddCommand(contract.CommandInfo{Name: "git:fix-2", Argument: "TEXT"}, func(p contract.RunParams) (contract.Outcome, error) {
			return contract.Outcome{Prompt: "!fix " + p.Argument}, nil
		})
		d.win.SetDraft("hello")
		d.win.Run("inbox", "")
		d.win.CancelDialog(d.settle().Dialog.Serial)
		d.settle()
		expect(d, "lists before a slash", d.host.Count(contract.CommandsList), 0)
		d.win.SetDraft("/git")
		d.settle()
		expect(d, "the offer", d.settle().Composer.Completions[0].Text, "/git:fix-2")

		release := d.host.Hold(contract.CommandsRun)
		d.send("/git:fix-2 this")
		d.win.SetDraft("typed meanwhile")
		release()
		frame := d.settle()
		expect(d, "the prompt, which is no shell command", textsIn(frame), []string{" !fix this"})
		expect(d, "the composer", frame.Composer.Text, "typed meanwhile")
	})
}

func TestALiveListIsAnsweredOnceAndRefreshed(t *testing.T) {
	atDialogs(t, func(d *desk) {
		jobs := []string{"build", "serve", "watch"}
		d.host.AddCommand(contract.CommandInfo{Name: "jobs"}, func(p contract.RunParams) (contract.Outcome, error) {
			if p.Answer.Button == "stop" {
				jobs = jobs[1:]
			} else if p.Answer.Item != "" {
				return contract.Outcome{Dialog: &contract.Dialog{ID: "log", Title: p.Answer.Item}}, nil
			}
			list := &contract.Dialog{Kind: contract.DialogList, Title: "Jobs", Live: true}
			for _, job := range jobs {
				list.Items = append(list.Items, contract.Item{ID: job, Label: job, Buttons: []contract.Button{{ID: "stop"}}})
			}
			return contract.Outcome{Dialog: list}, nil
		})
		d.send("/jobs")
		serial, stop := d.settle().Dialog.Serial, contract.DialogAnswer{Item: "build", Button: "stop"}
		d.win.AnswerDialog(serial, stop)
		d.win.AnswerDialog(serial, stop) // while the first is on its way
		expect(d, "after three clicks", labelsIn(d.answer(stop)), []string{"serve", "watch"})

		expect(d, "the dialog above", d.answer(contract.DialogAnswer{Item: "serve"}).Title, "serve")
		d.host.ChangeDialog("jobs", func() { jobs = jobs[:1] })
		d.win.CancelDialog(d.settle().Dialog.Serial)
		back := d.settle().Dialog
		expect(d, "back on the list", []any{back.Serial, labelsIn(back)}, []any{serial, []string{"serve"}})
		expect(d, "its pointer is kept", d.settle().Dialog == back, true)

		d.win.NewTask(project)
		expect(d, "after New Task", d.win.Frame().Dialog, nil)
	})
}

func TestALiveFormKeepsItsErrorsWhenRefreshed(t *testing.T) {
	atDialogs(t, func(d *desk) {
		title := "Before"
		d.host.AddCommand(contract.CommandInfo{Name: "size"}, func(p contract.RunParams) (contract.Outcome, error) {
			form := contract.Dialog{
				Kind: contract.DialogForm, Title: title, Live: true, Buttons: []contract.Button{{ID: "save"}}, Fields: []contract.Field{{Name: "n"}},
			}
			if p.Answer.Button != "" {
				return contract.Outcome{Dialog: form.WithErrors(map[string]string{"n": "Too small."})}, nil
			}
			return contract.Outcome{Dialog: &form}, nil
		})
		d.send("/size")
		d.answer(contract.DialogAnswer{Button: "save", Values: map[string]string{"n": "1"}})
		d.host.ChangeDialog("size", func() { title = "After" })
		form := d.settle().Dialog
		expect(d, "the form", []string{form.Title, form.Fields[0].Value, form.Fields[0].Error}, []string{"After", "1", "Too small."})
	})
}

func TestARenderersFormIsCheckedAndKeepsWhatWasTyped(t *testing.T) {
	atDialogs(t, func(d *desk) {
		var got []contract.DialogAnswer
		d.win.AddCommand(contract.CommandInfo{Name: "size"}, func(_ string, a contract.DialogAnswer) (contract.Outcome, error) {
			if a.Button == "" {
				return contract.Outcome{Dialog: &contract.Dialog{
					Kind: contract.DialogForm, Buttons: []contract.Button{{ID: "save"}},
					Fields: []contract.Field{{Name: "n", Type: contract.FieldNumber}, {Name: "on", Type: contract.FieldToggle}},
				}}, nil
			}
			if got = append(got, a); len(got) == 1 {
				return contract.Outcome{}, errors.New("not now")
			}
			return contract.Outcome{Note: "Saved."}, nil
		})
		save := func(n string) *contract.OpenDialog {
			return d.answer(contract.DialogAnswer{Button: "save", Values: map[string]string{"n": n, "on": "false"}})
		}
		d.send("/size")
		field := save("32,768").Fields[0]
		expect(d, "a number with a comma", []any{field.Value, field.Error != "", len(got)}, []any{"32,768", true, 0})
		expect(d, "a refusal", save(" 8 ").Error, "not now")
		expect(d, "the dialog once saved", save("8"), nil)
		expect(d, "the answer", []any{got[1].Values["n"], got[1].Changed, d.settle().Note.Text}, []any{"8", []string{"n"}, "Saved."})
	})
}

func TestARendererThatDrawsNoDialogsIsToldSo(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.host.AddCommand(contract.CommandInfo{Name: "jobs"}, func(contract.RunParams) (contract.Outcome, error) {
			return contract.Outcome{Dialog: &contract.Dialog{}}, nil
		})
		d.send("/jobs")
		frame := d.settle()
		expect(d, frame.Note.Text, []any{strings.Contains(frame.Note.Text, "cannot show dialogs"), frame.Composer.Text}, []any{true, "/jobs"})
	})
}

func TestThePaletteLeadsToTheModelPicker(t *testing.T) {
	atDialogs(t, func(d *desk) {
		d.win.Run("palette", "")
		expect(d, "a shortcut", d.settle().Dialog.Items[0].State, "Ctrl+N")
		d.win.SearchDialog("model")
		expect(d, "the picker", d.answer(contract.DialogAnswer{Item: d.settle().Dialog.Items[0].ID}).Title, "Model")
		d.win.SearchDialog("org/big")
		expect(d, "closed", d.answer(contract.DialogAnswer{Item: d.settle().Dialog.Items[0].ID}), nil)
		expect(d, "the model", d.settle().Toolbar.Model, "test/org/big")
	})
}

func TestAQuestionClosesWhenAnotherWindowAnswers(t *testing.T) {
	atDialogs(t, func(d *desk) {
		id := d.stored(project, "hello")
		d.win.Select(id)
		question := &contract.Dialog{Kind: contract.DialogList, Title: "Which?", Items: []contract.Item{{ID: "a", Label: "A"}}}
		d.host.SetActivity(id, contract.Activity{Approvals: []contract.PermissionRequest{{RequestID: "r", Dialog: question}}})
		expect(d, "it takes no keyboard by itself", d.settle().Dialog, nil)
		d.send("/answer")
		expect(d, "the question", d.settle().Dialog.Title, "Which?")
		d.host.SetActivity(id, contract.Activity{})
		expect(d, "once settled", d.settle().Dialog, nil)
	})
}

func TestSavingAProviderMovesNothingToIt(t *testing.T) {
	atDialogs(t, func(d *desk) {
		id := d.stored(project, "a private transcript")
		d.win.Select(id)
		d.send("/providers")
		items := d.settle().Dialog.Items
		d.answer(contract.DialogAnswer{Item: items[slices.IndexFunc(items, func(i contract.Item) bool { return i.Label == "Ollama" })].ID})
		expect(d, "closed", d.answer(contract.DialogAnswer{Button: "save", Values: map[string]string{"model": "other"}}), nil)
		frame := d.settle()
		expect(d, "providers", len(frame.Providers), 2)
		expect(d, "the task's model and the default", []any{frame.Toolbar.Model, frame.Settings.DefaultModelID, d.host.Count(contract.SessionConfigure)}, []any{"test/model", "", 0})
	})
}

func TestARefusedModelIsNotTheDefault(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.Select(d.stored(project, "hello"))
		d.settle()
		d.host.Fail(contract.SessionConfigure, contract.CodeAgentBusy.Errorf("busy"))
		d.win.ChooseModel("test/big")
		expect(d, "refused", d.settle().Settings.DefaultModelID, "")
		d.win.ChooseModel("test/big")
		expect(d, "accepted", d.settle().Settings.DefaultModelID, "big")
	})
}

func TestALateDialogWaitsForTypingOnOneTimer(t *testing.T) {
	atDialogs(t, func(d *desk) {
		d.host.AddCommand(contract.CommandInfo{Name: "jobs"}, func(contract.RunParams) (contract.Outcome, error) {
			return contract.Outcome{Dialog: &contract.Dialog{Title: "Jobs"}}, nil
		})
		d.send("/jobs")
		for typed := ""; typed != "aaaaa"; typed += "a" {
			d.win.EditDraft(typed, typed+"a")
			expect(d, "the dialog during typing", d.settle().Dialog, nil)
			<-time.After(100 * time.Millisecond)
		}
		<-d.win.Changed()
		wakes := 0
		for ; d.win.Frame().Dialog == nil; wakes++ {
			<-d.win.Changed()
		}
		expect(d, "the wakes: a second after the first key, and after the last", wakes, 2)
	})
}
