package client

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSchemasAreMadePortableOrRefused(t *testing.T) {
	const empty = `{"properties":{},"type":"object"}`
	for written, want := range map[string]string{
		`null`: empty, `{}`: empty, `{"type":"object","properties":null,"required":null,"$schema":"x"}`: empty,
		`{"oneOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}`:    `{"properties":{"a":{},"b":{}},"type":"object"}`,
		`{"$defs":{"a.b":{}},"properties":{"a":{"$ref":"#/$defs/a.b"}}}`: `"$ref":"#/$defs/a.b"`,
		`{"properties":{"$ref":{"type":"string"}}}`:                      `"$ref":{"type":"string"}`,
		`{"properties":{"a":{"$ref":"#/$defs/gone"}}}`:                   "which it lacks",
		`{"properties":{"a":{"required":true}}}`:                         "not JSON Schema",
		`{"type":"string"}`:                                              "not that of an object",
		`{"description":"` + strings.Repeat("x", maxSchema) + `"}`:       "over 32 KiB",
	} {
		var schema any
		if err := json.Unmarshal([]byte(written), &schema); err != nil {
			t.Fatal(err)
		}
		got, err := portable(schema)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%.80s gives %.200s", written, got)
		}
	}
}
