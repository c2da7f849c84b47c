package record_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/record"
)

// wantProblems checks that err is exactly the wanted problems, each given as "path: part of the message".
func wantProblems(t *testing.T, err error, wanted ...string) {
	t.Helper()
	problems := problem.Split(err)
	if len(problems) != len(wanted) {
		t.Errorf("got %v, want %q", err, wanted)
		return
	}
	for i, want := range wanted {
		path, words, _ := strings.Cut(want, ": ")
		if field, ok := errors.AsType[*problem.Field](problems[i]); !ok || field.Path != path || !strings.Contains(field.Message, words) {
			t.Errorf("got %v, want %s", problems[i], want)
		}
	}
}

func TestCheckSourceFormats(t *testing.T) {
	wantProblems(t, record.CheckSource(record.Source{}))
	wantProblems(t, record.CheckSource(schemaless))
	wantProblems(t, record.CheckSource(claims))
	wantProblems(t, record.CheckSource(record.Source{Schema: "{}"}), "format: a schema needs a format")
	wantProblems(t, record.CheckSource(record.Source{Format: "JSON"}), `format: use "json"`)
	wantProblems(t, record.CheckSource(record.Source{Format: record.FormatAvroBinary}), "format: not supported yet")
	wantProblems(t, record.Check(record.Source{Format: record.FormatAvroJSON}, record.Controls{}), "format: not supported yet")
}

func TestCheckSourceRefusesSchemas(t *testing.T) {
	onDisk := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(onDisk, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for schema, want := range map[string]string{
		" \n":                           "blank",
		"{\n\"type\":\"null\",\n}":      "not valid JSON: line 2",
		"{}{}":                          "not one JSON document",
		"\xff\xfe{\x00}\x00":            "UTF-16",
		`{"type":"null","type":"null"}`: "duplicate",
		`{"type":"text"}`:               "does not compile",
		`{"pattern":"(?=a)"}`:           "does not compile",
		`{"$ref":"#/$defs/none"}`:       "does not compile",
		`{"$ref":"#"}`:                  "leads back to itself",

		`{"$ref":"other.json"}`:                              `"other.json", and a schema never loads`,
		`{"$ref":"file://` + onDisk + `"}`:                   "never loads",
		`{"$schema":"file://` + onDisk + `"}`:                "never loads",
		`{"$ref":"http://json-schema.org/draft-07/schema#"}`: "never loads",

		`{"items":{"oneOf":[{}]}}`:             `"oneOf" at #/items is not supported yet`,
		`{"Required":["a"]}`:                   `"Required" at # is not supported yet`,
		`{"enum":[{"a":1}]}`:                   "not supported yet with objects",
		`{"const":[]}`:                         "not supported yet with objects",
		`{"additionalItems":false}`:            "no effect in draft 2020",
		`{"multipleOf":1.0000000000000000001}`: "significant digits",
		`{"minLength":1e30}`:                   "more than 18 digits",
		`{"items":{"$ref":"#","maxItems":1}}`:  "beside $ref",
		`{"$schema":"https://json-schema.org/draft/2020-12/meta/core"}`: "one vocabulary",

		`{"maximum":1e999999}`:                                   "more than 1000 digits",
		`{"default":` + nested(128) + `}`:                        "deeper than 128",
		`{"title":"` + strings.Repeat("x", 1<<20) + `"}`:         "the limit is 1048576",
		`{"examples":[` + strings.Repeat("{},", 10_000) + `{}]}`: "more than 10000",
	} {
		wantProblems(t, record.CheckSource(jsonSource(schema)), "schema: "+want)
	}
}

func TestCheckPaths(t *testing.T) {
	for path, want := range map[string]string{
		"patient.name":                 "not a JSON path",
		"$":                            "whole value",
		"$..name":                      "not supported yet",
		"$.patient.*":                  "not supported yet",
		"$.lines[-1].note":             "not supported yet",
		"$.lines[0:2].note":            "not supported yet",
		"$.lines[0,1].note":            "not supported yet",
		"$.lines[?@.a].note":           "not supported yet",
		"$.patient.SSN":                "did you mean $.patient.ssn?",
		"$.pateint.name":               "did you mean $.patient.name?",
		"$.lines.note":                 "did you mean $.lines[*].note?",
		"$.patient[0]":                 "$.patient is not an array",
		"$.id.x":                       "$.id is not an object",
		"$.patient.age":                "not a string",
		"$.patient.address":            "not a string",
		"$" + strings.Repeat(".a", 65): "the limit is 64",
	} {
		wantProblems(t, record.Check(claims, redacting(replace(path))), "redactions[0].path: "+want)
	}
}

func TestCheckConflictingPaths(t *testing.T) {
	for _, c := range [][3]string{
		{"$.a", "$['a']", "overlaps"},
		{"$.a.b", "$.a", "overlaps"},
		{"$.a[*].b", "$.a[2].b", "overlaps"},
		{"$.a.b", "$.a[*].c", "an object or an array"},
	} {
		wantProblems(t, record.Check(schemaless, redacting(replace(c[0]), hash(c[1]))), "redactions[1].path: "+c[2])
	}
}

func TestCheckRefusesPathsThatMultiply(t *testing.T) {
	var redactions []record.Redaction
	for i := range 40 {
		redactions = append(redactions, replace(fmt.Sprintf("$%s[0]%s.f%d", strings.Repeat("[*]", i), strings.Repeat("[*]", 40-i), i)))
	}
	wantProblems(t, record.Check(schemaless, redacting(redactions...)), "redactions: distinct positions")
}

func TestCheckResultsAgainstTheSchema(t *testing.T) {
	wantProblems(t, record.Check(claims, redacting(replace("$.id"), hash("$.patient.address.zip"), replace("$.status"))),
		"redactions[0].replace: minLength", "redactions[1].hash: maxLength", "redactions[2].replace: enum")

	items := func(schema string) record.Source { return jsonSource(`{"items":` + schema + `}`) }
	wantProblems(t, record.Check(items(`{"pattern":"^[0-9a-f]{64}$"}`), redacting(hash("$[*]"))))
	wantProblems(t, record.Check(items(`{"pattern":"^[0-9]"}`), redacting(hash("$[*]"))), "redactions[0].hash: pattern")

	tuple := jsonSource(`{"prefixItems":[{"type":"string"},{"type":"number"}],"items":false}`)
	wantProblems(t, record.Check(tuple, redacting(hash("$[0]"))))
	wantProblems(t, record.Check(tuple, redacting(hash("$[*]"))), "redactions[0].path: not a string")
	wantProblems(t, record.Check(tuple, redacting(hash("$[2]"))), "redactions[0].path: no such element")
}

func TestCheckControls(t *testing.T) {
	hashWith := func(algorithm, key string) record.Controls {
		return redacting(record.Redaction{Path: "$.a", Hash: &record.Hash{Algorithm: algorithm, Key: key}})
	}
	key := func(action string, h *record.Hash) record.Controls {
		return record.Controls{RecordKey: &record.KeyControl{Action: action, Hash: h}}
	}
	for _, c := range []struct {
		controls record.Controls
		want     string
	}{
		{filtering, "schema_filtering: no schema"},
		{redacting(record.Redaction{Path: "$.a"}), "redactions[0]: exactly one"},
		{redacting(record.Redaction{Path: "$.a", Replace: new(""), Hash: keyedHash}), "redactions[0]: exactly one"},
		{redacting(record.Redaction{Path: "$.a", Replace: new("\xff")}), "redactions[0].replace: UTF-8"},
		{redacting(make([]record.Redaction, 1001)...), "redactions: the limit is 1000"},
		{hashWith("", ""), "redactions[0].hash.algorithm: HMAC-SHA-256"},
		{hashWith("SHA-256", "research"), "redactions[0].hash.key: use HMAC-SHA-256"},
		{hashWith("HMAC-SHA-512", ""), "redactions[0].hash.key: needs a key"},
		{record.Controls{Redactions: []record.Redaction{replace("$.a")}}, "record_key: must say"},
		{key("Drop", nil), "record_key.action: not an action"},
		{key("hash", nil), "record_key.hash: needs a hash"},
		{key("pass", keyedHash), "record_key.hash: does not hash"},
		{key("hash", &record.Hash{Algorithm: "MD5"}), "record_key.hash.algorithm: not a hash algorithm"},
		{record.Controls{Headers: []string{}}, "headers: an empty list"},
		{record.Controls{Headers: []string{"a", record.WithheldHeader}}, "headers[1]: only the gateway"},
	} {
		wantProblems(t, record.Check(schemaless, c.controls), c.want)
	}
	wantProblems(t, record.Check(record.Source{}, redacting(replace("$.a"))), `redactions: format "unknown"`)
}

func TestOnlyCompileNeedsTheKeys(t *testing.T) {
	for name, want := range map[string]string{"short": "32 bytes or more", "absent": "no such key"} {
		controls := redacting(record.Redaction{Path: "$.a", Hash: &record.Hash{Algorithm: "HMAC-SHA-256", Key: name}})
		wantProblems(t, record.Check(schemaless, controls))
		_, err := record.Compile(schemaless, controls, testKeys)
		wantProblems(t, err, "redactions[0].hash.key: "+want)
	}
	_, err := record.Compile(schemaless, redacting(hash("$.a")), nil)
	wantProblems(t, err, "redactions[0].hash.key: no keys are configured")
}

func TestStoredForm(t *testing.T) {
	controls := filteringAnd(record.Redaction{Path: "$.a", Replace: new("")}, hash("$.b"))
	controls.Headers = []string{"trace"}
	const want = `{"schema_filtering":true,"redactions":[{"path":"$.a","replace":""},` +
		`{"path":"$.b","hash":{"algorithm":"HMAC-SHA-256","key":"research"}}],"record_key":{"action":"drop"},"headers":["trace"]}`
	if got, err := json.Marshal(controls); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
