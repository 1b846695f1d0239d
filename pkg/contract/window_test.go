package contract_test

import (
	"fmt"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestRule17AFailedCreateKeepsTheChoices(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.Choose(contract.Choices{Mode: contract.ModePlan, Workplace: contract.WorkplaceWorktree})
		d.host.Fail(contract.SessionCreate, diskFull())
		d.send("carefully")
		d.settle()
		d.win.Send()
		task := d.settle().Task
		expect(d, "the mode of the next attempt", task.Mode, contract.ModePlan)
		expect(d, "its workplace", task.Workplace, contract.WorkplaceWorktree)
	})
}

func TestATaskWithNoProjectCanTurnItsWorktreeOff(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.Run("worktree", "on")
		d.win.NewTask(contract.Temporary)
		d.win.Run("worktree", "off")
		expect(d, "the workplace", d.settle().Task.Workplace, contract.WorkplaceProject)
	})
}

func TestANoteOfSuccessWaitsForTheHost(t *testing.T) {
	for want, act := range map[string]func(*contract.Window){
		"Alerts are on.": func(w *contract.Window) { w.Run("alerts", "") },
		"Closed p. Opening it again brings its tasks back.": func(w *contract.Window) { w.CloseProject(project) },
	} {
		atDesk(t, func(d *desk) {
			d.stored(project)
			thaw := d.host.Freeze()
			act(d.win)
			early := d.settle().Note
			thaw()
			expect(d, "before the answer", early, nil)
			expect(d, "after it", d.settle().Note, &contract.Note{Text: want})
		})
	}
}

// long stores a task of more than two pages.
func (d *desk) long() string {
	id := d.stored(project)
	for i := range 120 {
		d.say(id, fmt.Sprint("message ", i))
	}
	return id
}

func TestAPageThatFailsLeavesTheOthersAndTheNote(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.Select(d.long())
		before := textsIn(d.settle())
		d.host.Fail(contract.SessionGet, diskFull())
		d.win.LoadOlder()
		d.settle()
		d.win.Run("mode", "nonsense")
		frame := d.pause()
		expect(d, "the messages", textsIn(frame), before)
		expect(d, "a later note stays", frame.Note != nil, true)
	})
}

func TestALatePromptOfACommandLeavesAnotherTaskAlone(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.host.AddCommand(contract.CommandInfo{Name: "review"}, func(contract.RunParams) (contract.Outcome, error) {
			return contract.Outcome{Prompt: "Review it."}, nil
		})
		other, asked := d.long(), d.stored(project)
		d.win.Select(asked)
		release := d.host.Hold(contract.CommandsRun)
		d.send("/review")
		d.win.Jump(contract.Hit{SessionID: other, MessageID: "said-3"})
		d.settle()
		release()
		expect(d, "the hit in view", d.settle().Transcript.Focus, "said-3")
		expect(d, "the prompts", d.prompts(asked), []string{"Review it."})
	})
}

func TestAnotherProjectsFilesAreNotOffered(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.host.AddFiles("main.go")
		d.win.SetDraft("see @ma")
		expect(d, "on offer", len(d.settle().Composer.Completions), 1)
		d.win.Home(contract.Temporary)
		expect(d, "with no project", len(d.settle().Composer.Completions), 0)
	})
}

func TestALateDialogWaitsForAPauseInTyping(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.host.AddSampleDialogs()
		d.win.UseDialogs()
		d.win.EditDraft("", "/confirm")
		d.win.Send()
		expect(d, "with no typing since, it opens at once", d.settle().Dialog != nil, true)
		d.win.CloseDialogs()

		release := d.host.Hold(contract.CommandsRun)
		d.send("/confirm")
		d.win.EditDraft("", "now tr") // the next key is the one that confirms
		release()
		expect(d, "while typing", d.settle().Dialog, nil)
		for d.win.Frame().Dialog == nil {
			<-d.win.Changed()
		}
		expect(d, "the composer", d.win.Frame().Composer.Text, "now tr")
	})
}

func TestAPromptIsNotSentWithoutTheChoicesThatItWasShownWith(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "old")
		d.win.Select(id)
		release := d.host.Hold(contract.SessionConfigure)
		d.host.Fail(contract.SessionConfigure, diskFull())
		d.win.Choose(contract.Choices{Mode: contract.ModePlan})
		d.send("only plan it")
		release()
		expect(d, "the composer", d.settle().Composer.Text, "only plan it")
		d.win.Send()
		d.settle()
		expect(d, "the prompts, after a second Send", d.prompts(id), []string{"old", "only plan it"})
	})
}

func TestACommandAboutTheLastMessageWaitsForTheTranscript(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "old")
		release := d.host.Hold(contract.SessionGet)
		d.win.Select(id)
		expect(d, "what the renderer is to copy", d.win.Run("copy", ""), "")
		d.send("/regenerate")
		early := d.settle().Note
		release()
		d.settle()
		expect(d, "the note while it loads", early, nil)
		expect(d, "the resends", d.host.Count(contract.AgentResend), 1)
	})
}
