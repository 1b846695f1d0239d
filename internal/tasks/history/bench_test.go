package history_test

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

var (
	corpusMB       = flag.Int("corpus-mb", 64, "the size of BenchmarkImport's sessions")
	corpusSessions = flag.Int("corpus-sessions", 64, "their number")
	corpusDir      = flag.String("corpus-dir", "", "a folder in which to leave them")
)

func BenchmarkImport(b *testing.B) {
	dir := cmp.Or(*corpusDir, b.TempDir())
	writeCorpus(b, dir)
	b.SetBytes(int64(*corpusMB) * 1e6)
	for b.Loop() {
		r := newRig(b)
		report, err := contract.HistoryImport.Call(b.Context(), r.Client, contract.HistoryParams{From: "claude", Path: dir})
		if err != nil || report.Added != *corpusSessions {
			b.Fatal(report, err)
		}
		b.ReportMetric(float64(report.Messages), "messages")
	}
}

// writeCorpus writes sessions as Claude Code does, with text from Berth's source. It is a hard
// case: every line is part of the conversation.
func writeCorpus(b *testing.B, dir string) {
	var source []byte
	files, _ := filepath.Glob("../../*/*/*.go")
	for _, name := range files {
		data, _ := os.ReadFile(name)
		source = append(source, data...)
	}
	random := rand.New(rand.NewPCG(1, 2))
	text := func(mean int) []byte {
		size := min(1+int(random.ExpFloat64()*float64(mean)), len(source)/2)
		return plainjson.Raw(string(source[random.IntN(len(source)-size):][:size]))
	}
	for session := range *corpusSessions {
		f, err := os.Create(filepath.Join(dir, fmt.Sprint(session, ".jsonl")))
		if err != nil {
			b.Fatal(err)
		}
		w, size, lines := bufio.NewWriter(f), 0, 0
		line := func(kind, members string, args ...any) {
			lines++
			n, _ := fmt.Fprintf(w, `{"parentUuid":"%036d","isSidechain":false,"cwd":"/src/p%d","sessionId":"s%d","type":%q,%s,"uuid":"%036d","timestamp":"2026-03-01T10:00:00.000Z"}`+"\n",
				lines-1, session%20, session, kind, fmt.Sprintf(members, args...), lines)
			size += n
		}
		const reply = `"message":{"id":"m%d","model":"claude-x","role":"assistant","usage":{"input_tokens":9,"output_tokens":99,"cache_read_input_tokens":9999},"content":[`
		for step := 0; size < *corpusMB*1e6 / *corpusSessions; step++ {
			if step%8 == 0 {
				line("user", `"message":{"role":"user","content":%s}`, text(300))
			}
			line("assistant", reply+`{"type":"thinking","thinking":%s,"signature":"%0400d"}]}`, step, text(500), step)
			line("assistant", reply+`{"type":"text","text":%s}]}`, step, text(300))
			line("assistant", reply+`{"type":"tool_use","id":"t%[1]d","name":"Bash","input":{"command":%s}}]}`, step, text(100))
			line("user", `"message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"t%d","content":%s}]},"toolUseResult":{"stdout":%[2]s}`, step, text(3000))
		}
		if err := cmp.Or(w.Flush(), f.Close()); err != nil {
			b.Fatal(err)
		}
	}
}
