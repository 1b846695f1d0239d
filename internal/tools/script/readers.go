package script

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// readers has, for each program that can be used to only read, the check that it is so used.
// A comment names the options that are left out because they write, run a program, follow links
// out of the project, or read the names of files from a file.
var readers = map[string]func(site, []word) bool{
	"true": printsOnly, "false": printsOnly, "echo": printsOnly, "basename": printsOnly, "dirname": printsOnly, "tr": printsOnly,
	"printf": checkPrintf, "test": checkTest, "[": checkTest, "find": checkFind, "git": checkGit, "tree": checkTree,
	"grep": grep.check, "egrep": grep.check, "fgrep": grep.check,
	"md5sum": checksum.check, "sha1sum": checksum.check, "sha256sum": checksum.check, "shasum": checksum.check,

	"pwd": usage{switches: "-LP"}.check,
	// Not -L or -H.
	"ls": usage{switches: `-1aAbBcCdfFgGhiklmnopqQrRsStuUvxX --all --almost-all --classify --color --directory --full-time
		--group-directories-first --human-readable --recursive --reverse --size`, values: "--sort --time --time-style --ignore"}.check,
	"cat":  usage{switches: "-AbeEnstTuv --number --show-all --show-ends"}.check,
	"tac":  usage{}.check,
	"rev":  usage{}.check,
	"nl":   usage{values: "-bnvw", texts: "-s"}.check,
	"head": usage{switches: "-qv --quiet", values: "-nc --lines --bytes", counts: true}.check,
	// Not -f, which never ends.
	"tail": usage{switches: "-qv --quiet", values: "-nc --lines --bytes", counts: true}.check,
	// Not --files0-from.
	"wc":     usage{switches: "-clLmw --bytes --chars --lines --words --max-line-length"}.check,
	"cut":    usage{switches: "-ns --complement --only-delimited", values: "-bcf --bytes --characters --fields", texts: "-d --delimiter --output-delimiter"}.check,
	"paste":  usage{switches: "-s", texts: "-d"}.check,
	"column": usage{switches: "-t", texts: "-s"}.check,
	"comm":   usage{switches: "-123"}.check,
	"cmp":    usage{switches: "-bls --silent --quiet"}.check,
	"od":     usage{switches: "-abcdovx", values: "-AjNt"}.check,
	// Not -o, -T, --compress-program or --files0-from.
	"sort": usage{switches: "-bcdfghMnrsuVz --human-numeric-sort --ignore-case --numeric-sort --reverse --stable --unique --version-sort",
		values: "-k --key", texts: "-t --field-separator"}.check,
	// A second operand is written.
	"uniq": usage{switches: "-cdiu --count --ignore-case --repeated --unique", values: "-fsw",
		also: func(_ site, given invocation) bool { return len(given.paths) <= 1 }}.check,
	// Not -l, which runs pr, and no folders, in which it follows links.
	"diff": usage{switches: "-abBciNpqsuwy --brief --color --ignore-all-space --side-by-side --unified", values: "-CUW", also: noFolders}.check,
	"stat": usage{values: "-cf --format --printf"}.check,
	// Not -C, -f, -m or -z.
	"file":     usage{switches: "-bi --brief --mime --mime-type --mime-encoding"}.check,
	"readlink": usage{switches: "-efmn"}.check,
	"realpath": usage{switches: "-ems", values: "--relative-to"}.check,
	// Not -L or --files0-from.
	"du": usage{switches: "-abchkmsx --all --apparent-size --human-readable --summarize --total", values: "-d --max-depth --exclude"}.check,
	// Not -i, -f or -e, and only scripts that print.
	"sed": usage{switches: "-nEr --quiet", script: printingScript.MatchString}.check,
	// Not -f, -L, --rawfile or --slurpfile, and no filter that reads the environment or a module.
	"jq": usage{switches: "-acCejMnrRsS --compact-output --raw-output --slurp --sort-keys --tab",
		script: func(filter string) bool { return !reachingFilter.MatchString(filter) }}.check,
	// Not --pre, --hostname-bin, -z, -L, -f or --ignore-file.
	"rg": usage{
		switches: `-0abcFHiIlnNopPqsSuUvwx --case-sensitive --column --count --count-matches --files --files-with-matches
			--files-without-match --fixed-strings --heading --hidden --ignore-case --invert-match --json --line-number --multiline
			--no-filename --no-heading --no-ignore --no-line-number --no-messages --only-matching --pcre2 --quiet --smart-case --stats
			--trim --vimgrep --with-filename --word-regexp`,
		values: "-ABCdmMtT --after-context --before-context --color --context --max-columns --max-count --max-depth --sort --type --type-not",
		texts:  "-egr --glob --iglob --regexp --replace", script: anyText,
		also: func(s site, given invocation) bool { return given.has("--files") || mayDescend(s, given) },
	}.check,
}

// Not -R, -S, -d, -f or --exclude-from.
var grep = usage{
	switches: `-abcEFGhHiIlLnoPqrsvwxz --color --colour --count --extended-regexp --files-with-matches --files-without-match
		--fixed-strings --ignore-case --invert-match --line-buffered --line-number --line-regexp --no-filename --no-messages --null
		--only-matching --perl-regexp --quiet --recursive --text --with-filename --word-regexp --context`,
	values: "-ABCm --after-context --before-context --binary-files --exclude --exclude-dir --include --max-count",
	texts:  "-e --regexp", counts: true, script: anyText,
	also: func(s site, given invocation) bool { return !given.has("-r --recursive") || mayDescend(s, given) },
}

// Not -c.
var checksum = usage{switches: "-bt --tag", values: "-a"}

var (
	// printingScript matches sed's p, d, q and =, and s/a/b/ with no w or e. Brackets are left out,
	// because systems differ on whether a slash in them ends an expression.
	printingScript = func() *regexp.Regexp {
		const text = `(?:[^/\\\[\n]|\\[^\n]|\[[^/\\\[\]\n]+\])*`
		const address = `(?:\d+|\$|/` + text + `/)`
		const command = ` *(?:` + address + `(?:,(?:` + address + `|\+\d+))?!?)? *(?:[pdq=]|s/` + text + `/` + text + `/[gpI\d]*) *`
		return regexp.MustCompile(`^` + command + `(?:;` + command + `)*;?$`)
	}()
	reachingFilter = regexp.MustCompile(`(?i)env|import|include|module|get_`)
	// plainFormat has no %n, which sets a variable, and does not start an option such as -v.
	plainFormat = regexp.MustCompile(`^(?:[^%-]|%[-\d.]*[sdfx%])(?:[^%]|%[-\d.]*[sdfx%])*$`)
)

func anyText(string) bool { return true }

// printsOnly is for a program that opens no file, whatever its arguments.
func printsOnly(site, []word) bool { return true }

func noFolders(s site, given invocation) bool {
	return !slices.ContainsFunc(given.paths, func(name string) bool {
		info, err := os.Stat(s.join(name))
		return err == nil && info.IsDir()
	})
}

// mayDescend is for a program that searches each folder that it is given, and with no path its own.
func mayDescend(s site, given invocation) bool {
	return s.mayShowAnyFile() || len(given.paths) > 0 && noFolders(s, given)
}

func checkPrintf(_ site, args []word) bool {
	return len(args) > 0 && args[0].kind == fixed && plainFormat.MatchString(args[0].text)
}

// checkTree leaves out -o, -R, -l and --fromfile. To tree, the letters after -L are more options, not its value.
func checkTree(s site, args []word) bool {
	tree := usage{switches: "-aCdDfFhinpsu --dirsfirst --gitignore --noreport --prune", values: "-ILP --charset --filelimit"}
	return tree.check(s, args) && !slices.ContainsFunc(args, func(w word) bool {
		return w.isOption() && strings.ContainsAny(w.text[:len(w.text)-1], "ILP")
	})
}

// checkTest leaves out -v and -R, whose operand can have a subscript that runs a command.
func checkTest(s site, args []word) bool {
	operators := strings.Fields("-e -f -d -s -r -w -x -L -h -n -z -a -o -eq -ne -lt -le -gt -ge -nt -ot")
	return !slices.ContainsFunc(args, func(w word) bool {
		return w.isOption() && !slices.Contains(operators, w.text) || !s.inside(w.text)
	})
}

// checkFind leaves out -exec, -ok, -delete, -fprint, -fls, -files0-from, -L and -follow.
func checkFind(s site, args []word) bool {
	const (
		alone    = "( ) ! -a -and -o -or -not -depth -empty -executable -ls -print -print0 -prune -quit -readable -xdev"
		withText = "-name -iname -path -ipath -wholename -regex -iregex -type -maxdepth -mindepth -size -mtime -mmin -perm -printf"
	)
	for ; len(args) > 0 && !args[0].isOption() && args[0].text != "(" && args[0].text != "!"; args = args[1:] {
		if !s.inside(args[0].text) {
			return false
		}
	}
	for ; len(args) > 0; args = args[1:] {
		switch name := args[0].text; {
		case slices.Contains(strings.Fields(alone), name):
		case len(args) > 1 && (slices.Contains(strings.Fields(withText), name) || name == "-newer" && s.inside(args[1].text)):
			args = args[1:]
		default:
			return false
		}
	}
	return true
}
