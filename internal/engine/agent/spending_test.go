package agent_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

// configure gives the project a trusted config.toml: top, then the scripted model's table with model in it.
func configure(r *enginetest.Rig, top, model string) {
	if err := os.MkdirAll(filepath.Join(r.Project, ".berth"), 0o700); err != nil {
		r.Fatal(err)
	}
	r.WriteFile(".berth/config.toml", top+"\n[models.\"openai/"+modeltest.Model+"\"]\n"+model)
	if trust := enginetest.Call(r, contract.ConfigGet, contract.ByPath{Path: r.Project}).Trust; trust.Pending {
		enginetest.Call(r, contract.ConfigTrust, contract.TrustParams{Path: r.Project, Digest: trust.Digest})
	}
}

// price makes a thousand tokens of input cost a dollar, cached ones a tenth of that, and output ten times it.
const price = "price = {input = 1000, cache_read = 100, output = 10000}"

const globbing = "call Glob {\"pattern\":\"*\"}\n"

func spends(r *enginetest.Rig, what string, got contract.Spending, requests, tokens int64, dollars float64) {
	r.Helper()
	if got.Requests != requests || got.Tokens() != tokens || math.Abs(got.CostUSD-dollars) > 1e-9 {
		r.Errorf("%s spent %+v, want %d requests, %d tokens and $%v", what, got, requests, tokens, dollars)
	}
}

func ledger(r *enginetest.Rig) (total contract.Spending) {
	for _, row := range enginetest.Call(r, contract.UsageReport, contract.UsageParams{}).Rows {
		total = total.Plus(row.Spending)
	}
	return total
}

func TestEveryRequestOfATurnCounts(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, globbing+"usage 1000 100\n\nstatus 500\nretry-after 0.01\n\n"+
		"text Done.\nusage 2000 100 1000\n\ntext A summary.\nusage 500 50\n\ntext Half\nfinish content_filter\nusage 100 10")
	configure(r, "", price)
	r.Send("go")
	spends(r, "the turn", *r.Ends("completed").Spent, 2, 3200, 4.1)
	messages := r.Detail().Messages
	if got := messages[len(messages)-1].Spent.Describe(); got != "3,200 tokens · 33% cached · $4.10" {
		t.Errorf("the last reply says %q", got)
	}
	enginetest.Call(r, contract.AgentCompact, r.By())
	spends(r, "the summary", *r.Ends("completed").Spent, 1, 550, 1)
	r.Send("again")
	spends(r, "the failure", *r.Ends("error").Spent, 1, 110, 0.2)

	r.Restart()
	spends(r, "the task", r.Detail().Spent, 4, 3860, 5.3)
	rows := enginetest.Call(r, contract.UsageReport, contract.UsageParams{}).Rows
	if len(rows) != 1 || rows[0].Project != r.Detail().Group || !strings.HasSuffix(rows[0].Model, "/"+modeltest.Model) || rows[0].Spending != r.Detail().Spent {
		t.Errorf("the ledger has %+v", rows)
	}
}

func TestGoingBackNeitherDoublesNorErasesSpending(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "always\ntext Yes.\nusage 1000 100")
	configure(r, "", price)
	r.Chat("one")
	r.Chat("two")
	enginetest.Call(r, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: r.Detail().Messages[2].ID})
	r.Ends("completed")
	spends(r, "a fork", enginetest.Call(r, contract.SessionFork, contract.ForkParams{SessionID: r.Task}).Session.Spent, 0, 0, 0)
	enginetest.Call(r, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: r.Detail().Messages[0].ID})
	spends(r, "the rewound task", r.Detail().Spent, 3, 3300, 6)
	enginetest.Call(r, contract.SessionDelete, contract.ByID{ID: r.Task})
	spends(r, "the ledger", ledger(r), 3, 3300, 6)
}

func TestAStoppedReplyIsNotTakenToBeFree(t *testing.T) {
	t.Parallel()
	for protocol, want := range map[string]string{"openai": "tokens not reported", "anthropic": "cost unknown"} {
		r := enginetest.New(t, "text Half\nhold\nusage 1000 100")
		r.Use(protocol)
		r.Send("go")
		r.AwaitText()
		r.Stop()
		if got := r.Detail().Spent.Describe(); !strings.HasSuffix(got, want) {
			t.Errorf("%s: the task spent %q, want %q", protocol, got, want)
		}
	}
}

func TestRepliesStoredWithNoChargeAreCountedOnce(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "always\ntext Yes.\nusage 1000 100")
	configure(r, "", price)
	day := time.Date(2026, 3, 4, 12, 0, 0, 0, time.Local)
	reply := func(id, provider string, after time.Duration) contract.Message {
		return contract.Message{
			ID: id, Role: contract.RoleAssistant, Content: "Old.", CreatedAt: contract.TimeOf(day.Add(after)).String(),
			ProviderID: provider, ModelID: modeltest.Model, Usage: &contract.Usage{InputTokens: 1000, TotalTokens: 1000},
		}
	}
	enginetest.Call(r, contract.SessionDelete, contract.ByID{ID: r.Task})
	enginetest.Call(r, contract.SessionImport, contract.ImportParams{
		Session:  contract.ImportedSession{ID: r.Task, Title: "Old", Mode: contract.ModeAgent, ProjectPath: r.Project, CreatedAt: contract.TimeOf(day), UpdatedAt: contract.TimeOf(day)},
		Messages: []contract.Message{{ID: "p", Role: contract.RoleUser, Content: "hi"}, reply("a", "openai", time.Minute), reply("b", "gone", time.Hour)},
	})
	fork := enginetest.Call(r, contract.SessionFork, contract.ForkParams{SessionID: r.Task}).Session.ID
	enginetest.Call(r, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: "p"})
	r.Chat("new")
	for range 2 {
		spends(r, "the ledger", ledger(r), 3, 3100, 3)
	}
	if got := r.Detail().Spent.Describe(); got != "3,100 tokens · $3.00 + unknown" {
		t.Errorf("the task spent %q", got)
	}
	r.Task = fork
	spends(r, "its fork", r.Detail().Spent, 0, 0, 0)
	if rows := enginetest.Call(r, contract.UsageReport, contract.UsageParams{}).Rows; rows[0].Day != "2026-03-04" {
		t.Errorf("the ledger starts with %+v", rows[0])
	}
	if rows := enginetest.Call(r, contract.UsageReport, contract.UsageParams{Since: "2026-03-05"}).Rows; len(rows) != 1 {
		t.Errorf("since the next day, the ledger has %+v", rows)
	}
}

func TestAnOutsideAgentsTurnCounts(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	turn := enginetest.Call(r, contract.SessionBeginTurn, contract.BeginTurnParams{SessionID: r.Task, ModelID: "theirs"})
	enginetest.Call(r, contract.SessionEndTurn, contract.EndTurnParams{TurnID: turn.TurnID, Usage: &contract.Usage{InputTokens: 70, OutputTokens: 7}})
	spends(r, "the ledger", ledger(r), 1, 77, 0)
	spends(r, "the task", r.Detail().Spent, 1, 77, 0)
}

func TestTheSpendingLimitPausesAndAsks(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, strings.Repeat(globbing+"usage 1000 0\n\n", 2)+strings.Repeat("call Glob {\"pattern\":\"*.go\"}\nusage 1000 0\n\n", 2)+"text Done.\nusage 1000 0")
	configure(r, "spending_limit = 1.5", price)
	r.Send("go")
	for i, decision := range []contract.Decision{contract.AllowOnce, contract.Deny} {
		request := r.Approval()
		if asked := len(r.Model.Requests()); asked != 2*(i+1) || !strings.Contains(request.Dialog.Text, "its limit is $1.50") {
			t.Fatalf("after %d requests it asks %+v", asked, request.Dialog)
		}
		spends(r, "the waiting task", r.Detail().Spent, int64(2*(i+1)), int64(2000*(i+1)), float64(2*(i+1)))
		enginetest.Call(r, contract.PermissionsResolve, contract.ResolveParams{RequestID: request.RequestID, Decision: decision})
	}
	r.Ends("SPENDING_LIMIT")
	enginetest.Call(r, contract.AgentRetry, r.By())
	spends(r, "the retry", *r.Ends("completed").Spent, 1, 1000, 1)
	messages := r.Detail().Messages
	spends(r, "the turn with its retry", *messages[len(messages)-1].Spent, 5, 5000, 5)
}

func TestTheSpendingLimitEndsATurnThatNobodyAnswers(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "always\n"+globbing+"usage 1000 0")
	configure(r, "spending_limit = 1", price)
	enginetest.Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "go", Unattended: true})
	spends(r, "the turn", *r.Ends("SPENDING_LIMIT").Spent, 1, 1000, 1)
	r.Send("again")
	r.Approval()
	r.Stop()
	spends(r, "the task", r.Detail().Spent, 2, 2000, 2)
}

func TestALimitThatCannotHoldSaysSoOnce(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	configure(r, "spending_limit = 1", "")
	r.Chat("one")
	noticed(r, "The spending limit does not hold")
	r.Chat("two")
	noticed(r)
}
