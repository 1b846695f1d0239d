package testscripts

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// A word is a command of the script language.
type word struct {
	// usage starts with the word. It gives the arguments: [OPTIONAL], and MANY...
	usage string
	do    action
	// not is "! word", if there is such a thing.
	not action
}

type action func(sc *scene, ctx context.Context, args []string) error

// errUsage is an action's answer to arguments that it does not know.
var errUsage = errors.New("usage")

func words() []word {
	return []word{
		{usage: "open [-as WINDOW] [ARG...]", do: (*scene).open},
		{usage: "needs INTERFACE...", do: (*scene).needs},
		{usage: "launch WINDOW ARG...", do: (*scene).launch},
		{usage: "window WINDOW", do: (*scene).bringForward},
		{usage: "quit", do: (*scene).quit},
		{usage: "restart", do: (*scene).restart},
		{usage: "exits [STATUS]", do: (*scene).exits},
		{usage: "freeze host|renderer", do: signaller(sigStop)},
		{usage: "thaw host|renderer", do: signaller(sigCont)},
		{usage: "crash host|renderer", do: (*scene).crash},
		{usage: "terminate host|renderer", do: signaller(sigTerm)},
		{usage: "console TEXT", do: (*scene).console},
		{usage: "keys KEYS", do: (*scene).keys},

		{usage: "new task [in GROUP]", do: (*scene).newTask},
		{usage: "type TEXT", do: (*scene).typeText},
		{usage: "send [TEXT]", do: (*scene).send},
		{usage: "steer TEXT", do: sendsBy(Steerer.Steer)},
		{usage: "queue TEXT", do: sendsBy(Steerer.Queue)},
		{usage: "paste text|file FILE", do: (*scene).paste},
		{usage: "select TASK", do: (*scene).selectTask},
		{usage: "press stop|quit", do: (*scene).press},
		{usage: "answer once|task|always|pattern|edits|deny", do: (*scene).answer},
		{usage: "plan approve|reject [PERMISSIONS]", do: (*scene).plan},
		{usage: "choose LABEL", do: (*scene).choose},
		{usage: "enter LABEL TEXT", do: (*scene).enter},
		{usage: "confirm", do: (*scene).confirm},
		{usage: "jump", do: (*scene).jump},
		{usage: "add provider", do: (*scene).addProvider},
		{usage: "repeat N WORD...", do: (*scene).repeat},

		{usage: "see [-once] TEXT...", do: (*scene).see, not: (*scene).seeNo},
		{usage: "draft TEXT", do: (*scene).draft},
		{usage: "rows [TASK...]", do: (*scene).rows},
		{usage: "offers send|stop", do: (*scene).offers},

		{usage: "install agent PROGRAM", do: (*scene).installAgent},
		{usage: "reply LINE...", do: (*scene).reply},
		{usage: "replies FILE", do: (*scene).replies},
		{usage: "held [NAME]", do: (*scene).held},
		{usage: "release [NAME]", do: (*scene).release},
		{usage: "request N", do: (*scene).request},
		{usage: "requests N", do: (*scene).requests},

		{usage: "given TASK MESSAGES", do: (*scene).given},
		{usage: "stored [TASK...]", do: (*scene).stored},
		{usage: "transcript TASK [MESSAGE...]", do: (*scene).transcript},
		{usage: "rpc METHOD [PARAMS]", do: (*scene).rpc},
	}
}

func commands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for _, w := range words() {
		commands[w.name()] = func(ts *testscript.TestScript, negated bool, args []string) {
			sc := ts.Value(sceneKey{}).(*scene)
			sc.ts = ts
			ctx, cancel := context.WithTimeout(context.Background(), sc.patience)
			defer cancel()
			if err := w.run(ctx, sc, negated, args); err != nil {
				ts.Logf("%s", sc.report())
				ts.Fatalf("%v", err)
			}
		}
	}
	return commands
}

func (w word) name() string { return strings.Fields(w.usage)[0] }

func (w word) run(ctx context.Context, sc *scene, negated bool, args []string) error {
	do := w.do
	if negated {
		if do = w.not; do == nil {
			return fmt.Errorf("%s cannot be negated", w.name())
		}
	}
	err := errUsage
	if w.takes(len(args)) {
		err = do(sc, ctx, args)
	}
	if errors.Is(err, errUsage) {
		return fmt.Errorf("usage: %s", w.usage)
	}
	return err
}

// takes reports whether the usage allows n arguments.
func (w word) takes(n int) bool {
	least, most, optional := 0, 0, false
	for _, arg := range strings.Fields(w.usage)[1:] {
		if optional = optional || strings.HasPrefix(arg, "["); !optional {
			least++
		}
		optional = optional && !strings.HasSuffix(arg, "]")
		most++
	}
	return n >= least && (n <= most || strings.Contains(w.usage, "..."))
}

func (sc *scene) repeat(ctx context.Context, args []string) error {
	n, err := strconv.Atoi(args[0])
	if err != nil {
		return errUsage
	}
	w, err := lookUp(args[1])
	for i := 0; i < n && err == nil; i++ {
		err = w.run(ctx, sc, false, args[2:])
	}
	return err
}

func lookUp(name string) (word, error) {
	for _, w := range words() {
		if w.name() == name {
			return w, nil
		}
	}
	return word{}, fmt.Errorf("%q is not one of Berth's words", name)
}

// optional returns the argument at index i, or "" if there are not that many.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
