package apidoc

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// proseOf returns a page without its blocks of code.
func proseOf(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile("(?ms)^ *```.*?^ *```").ReplaceAllString(string(page), "")
}

// anchorsOf returns what GitHub makes of a page's headings.
func anchorsOf(prose string) (anchors []string) {
	dropped := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	const root = "../../.."
	manual, _ := filepath.Glob(root + "/docs/*.md")
	readme, anchors := filepath.Join(root, "README.md"), map[string][]string{}
	pages := append([]string{readme, filepath.Join(root, "CONTRIBUTING.md")}, manual...)
	for _, page := range pages {
		anchors[page] = anchorsOf(proseOf(t, page))
	}
	for _, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(proseOf(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors[target], link[2]) {
				t.Errorf("%s: the link %s leads nowhere", filepath.Base(page), link[0][1:])
			}
		}
	}
	contents := proseOf(t, readme)
	for _, page := range manual {
		if !strings.Contains(contents, "(docs/"+filepath.Base(page)+")") {
			t.Errorf("README.md does not list %s", filepath.Base(page))
		}
	}
}
