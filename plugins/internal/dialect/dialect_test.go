package dialect

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// outline returns what a reader sees, with emphasis as <…>, formulas as «…» and cells as […].
func outline(source string) string {
	var out strings.Builder
	around := func(entering bool, opener, closer string) {
		out.WriteString(map[bool]string{true: opener, false: closer}[entering])
	}
	_ = ast.Walk(NewParser().Parse(text.NewReader([]byte(source))), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *ast.Text:
			around(entering, string(n.Value([]byte(source))), "")
		case *Math:
			around(entering, "«"+n.Source, "»")
		case *MathBlock:
			around(entering, "«"+n.Source, "»")
		case *ast.Emphasis:
			around(entering, "<", ">")
		case *gfm.TableCell:
			around(entering, "[", "]")
		}
		return ast.WalkContinue, nil
	})
	return out.String()
}

func TestCodeInProseKeepsItsCharacters(t *testing.T) {
	for _, source := range []string{
		"*.go and *.ts", "(*.go) or (*.ts)", "文件*.go和*.ts", "src/**/*.go and lib/**/*.ts", "**/*.go, **/*.ts", "count(*), max(*)",
		"x**n + y**n", "(a)**(b) + (c)**(d)", "__init__.py, __main__ and __post_init__",
	} {
		if got := outline(source); got != source {
			t.Errorf("%q reads %q", source, got)
		}
	}
}

func TestWhatOnlyLooksLikeCodeIsStillMarkup(t *testing.T) {
	for source, want := range map[string]string{
		"**.env** and **/api/** (*so*)":  "<.env> and </api/> (<so>)",
		"Hyper**T**ext, the**bold one**": "Hyper<T>ext, the<bold one>",
		"__two words__, __Bold__, _so_":  "<two words>, <Bold>, <so>",
		"**all *.go files** and *this*.": "<all *.go files> and <this>.",
		"$$f(x)\n=\n- a\n$$":             "«$$f(x)\n=\n- a\n$$»",
		"a|b\n-|-\n|1|2|3|4|\n5|6":       "[a][b][1][2|3|4][5][6]",
	} {
		if got := outline(source); got != want {
			t.Errorf("%q:\n got %q\nwant %q", source, got, want)
		}
	}
}
