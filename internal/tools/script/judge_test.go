//go:build unix

package script

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/tools/files"
)

// project makes a repository in a folder of its own, beside a file and a folder that are outside it.
func project(t *testing.T) files.Scope {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	bash(t, dir, `mkdir -p outside scratch project/{src/deep,odd,links}; touch secret outside/f; cd project
		touch a.txt b.txt 'c d.txt' src/{x,y}.go odd/--pre=sh; git init -q
		ln -s ../../secret links/out; ln -s ../../outside links/away; ln -s src/deep near`)
	return files.Scope{Project: dir + "/project", Scratch: dir + "/scratch"}
}

func bash(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// expect judges each line of a table. In it, ¶ is a line break and % the folder around the project.
func expect(t *testing.T, j Judge, free bool, table string) {
	t.Helper()
	for line := range strings.Lines(table) {
		command := strings.NewReplacer("¶", "\n", "%/", filepath.Dir(j.Scope.Project)+"/").Replace(strings.TrimSpace(line))
		if command != "" && j.Review(t.Context(), command).Free != free {
			t.Errorf("%s: free is %v", command, !free)
		}
	}
}

func patterns(t *testing.T, texts ...string) (list []Pattern) {
	t.Helper()
	for _, text := range texts {
		p, err := ParsePattern(text)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, p)
	}
	return list
}

func TestCommandsThatOnlyRead(t *testing.T) {
	expect(t, Judge{Scope: project(t)}, true, `
		ls | head
		ls -la src 'c d.txt' c\ d.txt missing
		ls --color=auto -R %/project/src %/scratch
		pwd; ls && echo "it's" done || true
		ls¶# a note¶cat a.txt # another
		ls -l \¶ src
		(ls; ls) | { sort -r | uniq -c; }
		! time ls
		cat src/../a.txt near/../x.go - /dev/null
		head -5 a.txt; head -n 5 a.txt; head -n5 a.txt; tail -n +2 a.txt; head -c -5 a.txt
		wc -l src/*.go *.txt s?c/*.go nothing*
		ls -d */
		grep -rn 'a|b$' . --include='*.go' -A 2
		grep -e /api/ -e ../up src/x.go
		grep /api/ a.txt; grep -- -x a.txt; grep "a\.b" a.txt
		rg -n --glob '!vendor' -t go TODO src; rg --files
		find . -name '*.go' -not -path './vendor/*' -type f
		find src \( -name a -o -newer a.txt \) -print
		sed -n '1,20p' a.txt; sed -n '/^func [A-Z]/,/^}/p;$=' src/x.go; sed 's/a\/b/c/g' a.txt
		sort -k2,2n -t / a.txt | cut -d / -f 1 | tr a-z A-Z | nl -ba
		diff -u a.txt b.txt; cmp a.txt b.txt; stat -c %s a.txt; file a.txt; du -sh .; tree -L 2 src
		jq -e '.scripts | keys' a.txt; sha256sum a.txt
		test -f a.txt && [ -d src ] && printf '%s: %5d\n' a 1
		ls 2>&1; ls 2>/dev/null; ls &>/dev/null; ls >&2; wc -l < a.txt; cat <<< text
		cat <<'END'¶$(touch x)¶END
		cd src && ls && cat ../a.txt
		cd src/deep && cd .. && cat x.go
		(cd src && ls); cat a.txt
		git status
		git status -sb -uall --porcelain=v2
		git diff
		git diff --stat --cached HEAD~1 -U5 -- src
		git --no-pager log --oneline -10 -n 3 --format='%h %s' --author a main..HEAD@{1}
		git -C src show HEAD:a.txt
		git blame -L 1,2 a.txt; git grep -n TODO; git ls-files; git rev-parse --abbrev-ref HEAD
		git branch; git branch -avv; git branch --list 'x*'; git branch -r --contains HEAD; git tag -l 'v*'; git remote -v; git stash list
	`)
}

// asking has the commands that need an answer, by the reason.
var asking = map[string]string{
	"other programs": `
			touch x
			./ls
			/bin/ls
			l?
			env
			env ls
			xargs cat
			bash -c ls
			awk 1 a.txt
			ls; touch x
			ls && touch x
			ls || touch x
			ls | tee x
			ls & touch x
			ls¶touch x
			(touch x)
			! touch x
			time touch x`,
	"outside": `
			cat ../secret
			cat %/secret
			cat src/../../secret
			cat links/out
			cat links/away/f
			cat links/away/../secret
			cat links/*
			cat */out
			cat links/*/f
			cat ../*
			cat .*/secret
			cat .?/secret
			cat ~/x
			cat /proc/self/cwd/a.txt
			ls ..
			ls /
			echo ../*
			cat < ../secret
			cat < /dev/tcp/127.0.0.1/1
			head -n 1 -- ../secret
			cut a.txt -d ../secret
			grep x ../secret
			grep -e x ../secret
			grep -C x ../secret
			grep -f ../secret a.txt
			grep -R x .
			rg -L x
			rg --files ..
			find .. -name x
			find -L .
			find . -follow
			find . -newer ../secret
			ls -LR
			du -L
			diff src links
			diff a.txt ../secret
			wc --files0-from=a.txt
			sha256sum -c a.txt
			test -f ../secret
			jq -n env
			jq -e '$ENV' a.txt
			jq 'import "x" as x; .' a.txt
			sed 'r ../secret' a.txt
			cd .. && ls
			cd && ls
			cd - && ls
			cd links/away && ls
			cd near/../.. && ls
			cd src; cat ../a.txt
			cd src || cat ../a.txt
			! cd src && cat ../a.txt
			cd src | cat ../a.txt
			cd src & cat ../a.txt
			(cd src) && cat ../a.txt
			cd links && cat out
			{ cd links; } && cat out
			git -C .. status
			git --git-dir=../x log
			git diff --no-index a.txt b.txt
			git diff ../secret a.txt
			git diff -O../secret
			git blame --contents ../secret a.txt`,
	"writes": `
			ls > x
			ls >> x
			ls &> x
			ls >| x
			ls >& x
			ls <> x
			> x
			(ls) > x
			ls > /dev/stdout
			ls {fd}>/dev/null
			cat > x <<END¶text¶END
			sort -o x a.txt
			sort -rox a.txt
			sort --output=x a.txt
			sort --out=x a.txt
			uniq a.txt x
			uniq *.txt
			sed -i s/a/b/ a.txt
			sed -n 'w x' a.txt
			sed 's/a/b/w x' a.txt
			sed -n -e p -e 'w x' a.txt
			sed 's/[/]/g;s/w x/' a.txt
			find . -delete
			find . -fprint x
			tree -o x
			tree -Lo 1 x
			file -C
			git diff --output=x
			git log --output x
			git log --diff-filter -- --output=x
			git branch x
			git branch -D x
			git branch --format --list x
			git tag v1
			git stash
			git stash -- list
			git stash pop
			git remote add x y
			git add .
			git checkout .
			git config a.b c
			git fetch`,
	"runs": `
			find . -exec touch x ';'
			find . -name x -ok touch x ';'
			rg --pre sh x
			rg -z x
			cd odd && rg x *
			sort --compress-program=sh a.txt
			sed 'e touch x' a.txt
			sed 's/a/b/e' a.txt
			test -v 'a[$(touch x)]'
			printf -v PATH .
			printf %n PATH
			git -c core.pager=sh log
			git -p log
			git diff --ext-diff
			git grep -Osh x
			git log --format=%G?
			git alias
			tail -f a.txt`,
	"what the shell does": `
			echo $(touch x)
			echo "$(touch x)"
			echo ` + "`ls`" + `
			cat $(echo ../secret)
			cat <(touch x)
			cat $F
			echo $HOME
			cat <<< $HOME
			echo ${x:=1}
			echo $((x))
			cat {a.txt,../secret}
			cat [.][.]/secret
			cat $'\x2e./secret'
			ls @(a)
			PATH=. ls
			PATH=.; ls
			export PATH=.
			ls() { touch x; }; ls
			for PATH in .; do ls; done
			[[ -v a[x] ]]
			cat <<END¶$(touch x)¶END
			cat <<END¶$HOME¶END
			cat <<END¶E\¶ND¶touch x¶END
			echo ""#;touch x
			ls # \¶touch x
			echo "$\¶(touch x)"
			ls 'open
			` + "ls\r#;touch x\nls \u202e",
}

func TestCommandsThatAsk(t *testing.T) {
	j := Judge{Scope: project(t), MayWrite: func(files.Place) bool { return true }}
	for reason, table := range asking {
		t.Run(reason, func(t *testing.T) { expect(t, j, false, table) })
	}
}

func TestNothingIsInsideWithoutAProject(t *testing.T) { expect(t, Judge{}, false, "ls\ncat a.txt") }

func TestTheHostsFolderIsOutside(t *testing.T) {
	scope := project(t)
	scope.Private = scope.Project + "/src/deep"
	expect(t, Judge{Scope: scope}, false, "cat src/deep/keys\ngrep -r key .\nrg key\ngit diff a.txt src")
	expect(t, Judge{Scope: scope}, true, "ls | grep a\ngit status")
}

func TestAProtectedFileIsNotShownAmongOthers(t *testing.T) {
	j := Judge{Scope: project(t), Protected: func(place files.Place) bool { return place.String() == "src/x.go" }}
	expect(t, j, false, `
		grep -r key .
		grep --recursive key
		grep -rl key a.txt src
		grep key src/*
		rg key
		cd src && rg -e key .
		rg key s*
		git diff
		git diff -- '*.go'
		git diff --stat -p
		git diff --stat -U1
		git diff --name-only -Skey
		git show
		git show --stat HEAD:src/x.go
		git log -p
		git log -L1,5:src/x.go
		git log --check
		git log -G key
		git grep key
		git cat-file -p HEAD:src/x.go
		git blame src/x.go`)
	expect(t, j, true, `
		grep -rn key a.txt src/y.go; rg key *.txt; ls | grep x
		rg --files; find src; ls -R
		git status; git log --oneline --stat -5 -- src; git diff --cached --name-only; git blame a.txt; git ls-tree -r HEAD`)

	// Outside a repository, git diff compares folders.
	bash(t, j.Scope.Project, "rm -rf .git")
	expect(t, j, false, "git diff src odd")
}

func TestGitAsksWhereTheRepositoryWouldRunAProgram(t *testing.T) {
	for _, setUp := range []string{
		"git config core.fsmonitor ./x",
		"git config diff.external ./x",
		"git config diff.a.textconv ./x",
		"git config filter.a.clean ./x",
		"git config include.path more; git config -f .git/more core.fsmonitor ./x",
		"git config core.hooksPath src; touch src/post-index-change",
		"git init -q sub; git -C sub config core.fsmonitor ./x; git update-index --add --cacheinfo 160000,$(git hash-object a.txt),sub",
		"git init -q --bare src",
	} {
		scope := project(t)
		bash(t, scope.Project, setUp)
		if (Judge{Scope: scope}).Review(t.Context(), "cd src && git status").Free {
			t.Errorf("free after %s", setUp)
		}
	}
}

func TestGitShowsNoContentFromAboveTheProject(t *testing.T) {
	j := Judge{Scope: project(t)}
	j.Scope.Project += "/src"
	expect(t, j, true, "git status")
	expect(t, j, false, "git diff\ngit show HEAD:a.txt")
}

func TestAllowedCommands(t *testing.T) {
	j := Judge{
		Scope:    project(t),
		Allow:    patterns(t, "go test *", "make", "rm build/*", "CI=* npm run test:* *", "git commit -m *", "echo '*' x", "rm '~/x'", "pushd *", "git * --dry-run"),
		MayWrite: func(place files.Place) bool { return strings.HasSuffix(place.Path, ".log") },
	}
	expect(t, j, true, `
		go test
		'go'  test -run 'A|B' ./... $PKG ~/x {a,b}
		go test ./... 2>&1 | tail -20
		cd src && make && go test $(ls) > out.log
		rm build/a; rm build/*.o; rm "build/a b"
		CI=1 npm run test:unit -- --watch
		git commit -m "$(cat <<'END'¶Fix it¶END¶)"
		git push origin --dry-run
		pushd .. && make
	`)
	expect(t, j, false, `
		go testx
		go vet
		go $X
		make install
		make $X
		./go test
		GOFLAGS=-x go test
		npm run test:unit
		CI=1 PATH=. npm run test:unit
		CI=$(touch x) npm run test:unit
		go test; touch x
		go test | sh
		go test $(touch x)
		go test <(touch x)
		go test ${x@P}
		go test > out.txt
		go test > ../out.log
		go test > $F.log
		go test < ../secret
		ls > out.log
		rm build/a src
		rm build/../a.txt
		rm build/.*/a.txt
		rm build/$X
		rm ~/x
		git commit -m "$(cat <<'END'¶END)"; touch x; "$(¶END¶)"
		git push origin
		cd .. && make
		pushd .. && cat secret
	`)
}

func TestWantedPatternsFreeTheCommand(t *testing.T) {
	j := Judge{Scope: project(t)}
	for command, want := range map[string]string{
		"go test ./... | tail":              "go test *",
		"go vet ./a && go vet ./b && make":  "go vet *, make",
		"npm run build -- --watch":          "npm run build *",
		"python3 -m pytest -x":              "python3 -m pytest *",
		"CGO_ENABLED=0 ./gradlew test $X":   "CGO_ENABLED=0 ./gradlew test *",
		"pytest tests/*.py":                 "pytest *",
		"rm -rf 'a b'; sudo ls; cat ../a":   "rm -rf 'a b', sudo ls, cat ../a",
		"git -c a=b push; git branch -D it": "git -c a=b push, git branch -D it",
		"rm $X":                             "",
		"$X a":                              "",
		"make | sh":                         "",
		"make > out":                        "",
	} {
		j.Allow = nil
		wanted := j.Review(t.Context(), command).Wanted
		j.Allow = patterns(t, wanted...)
		if got := strings.Join(wanted, ", "); got != want || j.Review(t.Context(), command).Free != (want != "") {
			t.Errorf("%s: wants %q, not %q, or they do not free it", command, got, want)
		}
	}
}

func TestFind(t *testing.T) {
	for _, test := range []struct {
		pattern string
		tables  [3]string // by finding
	}{
		{"git push *", [3]string{Absent: `
			git status
			git stash push
			git commit -m "push $X"
			echo git push
			git add *.go
			timeout 5 go test $PKG
			~/bin/lint $X; "$GOBIN/lint" run
			command -v git
			bash build.sh
			bash -c 'git log'
			ls 'open`, Possible: `
			git $X
			git pu*
			git {push,x}
			$GIT push
			sudo $X
			eval "$X"
			echo git push | sh
			echo push | xargs git
			git push 'open`, Present: `
			git push
			g'i't  pu\sh origin
			ls && git push
			ls | (git push) &
			echo "$(git push)"
			cat <<END¶$(git push)¶END
			for a in b; do if true; then git push; fi; done
			f() { git push; }
			X=1 /usr/bin/git push
			git -C src --no-pager -c a=b push
			sudo -u me env X=1 timeout 5 git push
			find . -exec git push ';'
			bash -lc 'ls; sh -c "git push"'
			nohup bash -c 'git push'
			eval git push
			env -S 'git push'`}},
		{"rm -rf *", [3]string{Absent: "rm x\nrm -r x\nfind . -name rm -rf", Possible: "rm $X", Present: "rm -rf x\nrm -fr x\nrm x -r -vf\nls | xargs rm -rf"}},
		{"git push --force*", [3]string{Absent: "git push origin", Present: "git push origin main --force-with-lease"}},
		{"make deploy", [3]string{Absent: "make\nmake deploy-docs", Present: "make -j4 deploy"}},
		{"cat .env*", [3]string{Absent: "cat env", Present: "cat .env.local x"}},
		{"*", [3]string{Present: "ls\n$X"}},
	} {
		p := patterns(t, test.pattern)[0]
		for want, table := range test.tables {
			for line := range strings.Lines(table) {
				command := strings.ReplaceAll(strings.TrimSpace(line), "¶", "\n")
				if got := p.Find(command); command != "" && got != Finding(want) {
					t.Errorf("%q in %q: finding %d, want %d", test.pattern, command, got, want)
				}
			}
		}
	}
}

func TestPatternsThatAreRefused(t *testing.T) {
	texts := []string{"", "a; b", "a | b", "a > b", "a $X", "a {b,c}", "a 'open", "a # note", "X=1", strings.Repeat("a", MaxPattern+1)}
	if i := slices.IndexFunc(texts, func(text string) bool { _, err := ParsePattern(text); return err == nil }); i >= 0 {
		t.Errorf("%q is taken as a pattern", texts[i])
	}
}
