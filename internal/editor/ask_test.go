package editor_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

const write = `call Write {"path":"new.txt","content":"hello\n"}` + "\n\n"

func TestAnotherWindowAnswersFirst(t *testing.T) {
	r, c := start(t, write+"hold\ntext Written.")
	end := c.say("Write it")
	asked := next(c, c.requests)
	enginetest.Call(r, contract.PermissionsResolve, contract.ResolveParams{RequestID: r.Approval().RequestID, Decision: contract.AllowOnce})
	next(c, asked.ctx.Done())
	r.Model.Release("")
	c.ends(end, "end_turn")
	c.shows(`edit: Write new.txt [completed] PROJECT/new.txt new => "hello\n"`, "agent: Written.")
}

func TestOnlyAnOfferedAllowanceAllows(t *testing.T) {
	r, c := start(t, write+write+"text Then not.")
	end := c.say("Write it")
	next(c, c.requests).choose("deny")
	next(c, c.requests).choose("allow-always")
	c.ends(end, "end_turn")
	if screen := c.screen(); r.File("new.txt") != "absent" || strings.Count(screen, "[failed]") != 2 || strings.Count(screen, "counts as a denial") != 1 {
		t.Errorf("the file is %q, and the editor shows:\n%s", r.File("new.txt"), screen)
	}
}

func TestAnApprovalOutlivesTheEditor(t *testing.T) {
	r, c := start(t, write+"text Written.")
	c.say("Write it")
	next(c, c.requests)
	c.quit()
	later := connect(r, acp.ClientCapabilities{})
	must(later.load("task"))
	next(later, later.requests).choose("accept-edits")
	r.Ends("completed")
	later.awaitText("Written.")
	later.awaitUpdate(func(u acp.SessionUpdate) bool {
		return u.CurrentModeUpdate != nil && u.CurrentModeUpdate.CurrentModeId == "accept-edits"
	})
}

func TestQuestions(t *testing.T) {
	const script = `call AskUser {"question":"Which?","choices":["Red","Blue"]}` + "\n\n" + `call AskUser {"question":"Your name?"}` + "\n\ntext Thanks."
	t.Run("as options", func(t *testing.T) {
		r, c := start(t, script)
		end := c.say("Ask")
		asked := next(c, c.requests)
		if asked.Options[1].Name != "Blue" {
			t.Fatalf("the options are %+v", asked.Options)
		}
		asked.choose(string(asked.Options[1].OptionId))
		next(c, c.requests).choose("skip")
		c.ends(end, "end_turn")
		r.Told("The user answered: Blue", "No answer")
	})
	t.Run("as forms", func(t *testing.T) {
		r := newRig(t, script)
		c := connect(r, acp.ClientCapabilities{Elicitation: &acp.ElicitationCapabilities{Form: &acp.ElicitationFormCapabilities{}}})
		c.open()
		end := c.say("Ask")
		next(c, c.forms).answer <- map[string]acp.ElicitationContentValue{"other": acp.NewElicitationContentValueString("Green")}
		next(c, c.forms).answer <- nil
		again := next(c, c.forms)
		if !strings.Contains(again.Message, "Fill this in") {
			t.Errorf("the form says %q", again.Message)
		}
		again.answer <- map[string]acp.ElicitationContentValue{"own": acp.NewElicitationContentValueString("Ada")}
		c.ends(end, "end_turn")
		r.Told("The user answered: Green", "The user answered: Ada")
	})
}

func TestAPlanIsAnsweredWithinItsPrompt(t *testing.T) {
	const plan = `call SubmitPlan {"title":"Greet","markdown":"1. Write new.txt","question":"Go?"}` + "\n\n"
	r, c := start(t, plan+plan+plan+write+"text Carried out.")
	must(c.SetSessionMode(r.Ctx, acp.SetSessionModeRequest{SessionId: "task", ModeId: "plan"}))
	end := c.say("Plan it")
	next(c, c.requests).choose("reject")
	c.ends(end, "end_turn")

	end = c.say("Once more")
	next(c, c.requests).answer <- acp.NewRequestPermissionOutcomeCancelled()
	c.ends(end, "end_turn")
	if r.Detail().Live.Plan == nil {
		t.Error("a plan with no answer no longer waits")
	}

	end = c.say("And again")
	asked := next(c, c.requests)
	if content, _ := asked.ToolCall.Content.Value(); !strings.Contains(c.drawn(content), "1. Write new.txt") {
		t.Errorf("the request shows %s", c.drawn(content))
	}
	asked.choose("accept-edits")
	c.ends(end, "end_turn")
	if screen := c.screen(); r.File("new.txt") != "hello\n" || !strings.HasSuffix(screen, "Carried out.") {
		t.Errorf("the editor shows:\n%s", screen)
	}
	c.awaitUpdate(func(u acp.SessionUpdate) bool {
		return u.CurrentModeUpdate != nil && u.CurrentModeUpdate.CurrentModeId == "accept-edits"
	})
}

func TestASubagentsCallIsShownWhenItAsks(t *testing.T) {
	r, c := start(t, `call Task {"agent":"writer","description":"Write it","prompt":"Write new.txt"}`+"\n\ntext Inner words.\n"+write+"text Report.\n\ntext Outer.")
	mkdirFor(t, filepath.Join(r.Project, ".berth/agents/writer.md"))
	r.WriteFile(".berth/agents/writer.md", "---\ndescription: Writes\n---\nWrite files.")
	end := c.say("Delegate")
	next(c, c.requests).choose("allow-once")
	c.ends(end, "end_turn")
	if screen := c.screen(); !strings.Contains(screen, "edit: Write new.txt [completed]") || strings.Contains(screen, "agent: Inner") {
		t.Errorf("the editor shows:\n%s", screen)
	}
}
