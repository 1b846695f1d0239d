package contract_test

import (
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestOccurrences(t *testing.T) {
	for _, c := range []struct {
		text, query string
		want        []string
	}{
		{"Cat, cat and CAT", " cat ", []string{"Cat", "cat", "CAT"}},
		{"İİ \xff Kelvin K", "k", []string{"K", "K"}},
		{"a-b and ab", "a-b", []string{"a-b"}},
		{"a bold\n  │ move.", "**bold** move", []string{"bold\n  │ move"}},
		{"注意\n事项", "意事", []string{"意\n事"}},
		{"anything", "**", nil},
		{"anything", " ", nil},
	} {
		var got []string
		for _, at := range contract.Occurrences(c.text, c.query) {
			got = append(got, c.text[at.From:at.To])
		}
		expect(t, c.query, got, c.want)
	}
}
