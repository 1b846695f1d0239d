package archive

import (
	"bytes"
	"strings"
	"testing"
)

func TestEachJoinedExportIsUpgradedFromItsOwnFormat(t *testing.T) {
	if format != 1+len(upgrades()) {
		t.Errorf("format %d has %d upgrades", format, len(upgrades()))
	}
	marksTitles := func(line []byte) []byte { return bytes.Replace(line, []byte(`"title":"`), []byte(`"title":"new `), 1) }
	joined := strings.Replace(sample, "{\"end\":\"a\"}\n", "{\"end\":\"a\"}\n{\"berthExport\":2}\n", 1)
	var out bytes.Buffer
	w, _ := NewWriter(&out, nil)
	problems, err := read(strings.NewReader(joined), copier{w}, []upgrade{marksTitles})
	if want := strings.Replace(sample, "世界", "new 世界", 1); err != nil || problems != nil || out.String() != want {
		t.Errorf("got %q, %v and\n%s", problems, err, &out)
	}
}
