package script

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// withSubcommands are the programs whose first argument says what they do.
	withSubcommands = strings.Fields(`go git gh npm pnpm yarn bun deno cargo rustup make just task mvn mvnw gradle gradlew dotnet swift
		pip pip3 uv poetry bundle rake rails mix composer docker podman kubectl helm terraform aws gcloud az brew apt apt-get systemctl npx bunx uvx`)
	// withScripts are the arguments after which the next one says it too.
	withScripts = strings.Fields("run exec compose tool -m")
	// neverWidened are the programs that, with any arguments, are as good as every command.
	neverWidened = strings.Fields(`rm mv cp ln dd chmod chown kill pkill tee tar rsync curl wget ssh scp nc awk`)
	interpreters = strings.Fields("python python3 node ruby perl php pwsh powershell cmd")
	subcommand   = regexp.MustCompile(`^[a-z][\w:.-]*$`)
)

// suggest returns the pattern that a user who allows a call most likely wants: "go test *" for
// "go test ./x". It is the call itself where anything wider would be rash, and "" if that is no pattern.
func suggest(c call) string {
	name, _ := c.words[0].program()
	at := func(i int) string {
		if i < len(c.words) && c.words[i].kind == fixed {
			return c.words[i].text
		}
		return ""
	}
	_, reader := readers[name]
	keep := 1
	switch hasSubcommands := slices.Contains(withSubcommands, name); {
	case slices.Contains(withScripts, at(1)) && (hasSubcommands || strings.HasPrefix(name, "python") && at(1) == "-m"):
		keep = 3
	case hasSubcommands:
		keep = 2
	case slices.Contains(slices.Concat(interpreters, shells), name) && (at(1) == "" || at(1) == "-" || at(1) == "-s"):
		return "" // it runs whatever its input says
	case reader || slices.Contains(slices.Concat(neverWidened, interpreters, launchers, shells, evaluators, stateful), name):
		return spell(c)
	}
	if _, reads := gitCommands[at(1)]; keep > 1 && !subcommand.MatchString(at(keep-1)) || name == "git" && reads {
		return spell(c)
	}
	if start := spell(call{c.settings, c.words[:keep]}); start != "" && len(start) < MaxPattern-1 {
		return start + " *"
	}
	return ""
}
