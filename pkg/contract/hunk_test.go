package contract_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestChangedWords(t *testing.T) {
	types := map[byte]string{' ': contract.LineContext, '-': contract.LineDeleted, '+': contract.LineAdded}
	for _, marked := range [][]string{
		{" func f() {", "-\treturn sum(«a», b)", "+\treturn sum(«größe», b«, c»)", " }"},
		{"-one two three", "+«first line»", "+one two three"},
		{"-nothing at all", "+in common here"},
		{"-\tindented", "+\tindented«  »"},
		{"+only added"},
	} {
		var hunk contract.Hunk
		for _, line := range marked {
			hunk.Lines = append(hunk.Lines, contract.DiffLine{Type: types[line[0]], Text: strings.NewReplacer("«", "", "»", "").Replace(line[1:])})
		}
		for i, ranges := range hunk.ChangedWords() {
			got := hunk.Lines[i].Text
			for _, r := range slices.Backward(ranges) {
				got = got[:r.From] + "«" + got[r.From:r.To] + "»" + got[r.To:]
			}
			if got != marked[i][1:] {
				t.Errorf("got %q, want %q", got, marked[i][1:])
			}
		}
	}
}
