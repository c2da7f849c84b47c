package record_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/record"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestRedaction(t *testing.T) {
	p := compile(t, schemaless, redacting(
		replace("$.p.name"), hash("$.p.ssn"), replace("$.l[*].note"), replace("$.l[1].code"), replace(`$['a.*b']["é"]`)))
	malformed, wrongType := withheld("malformed"), withheld("wrong-type")
	hashed := `{"p":{"ssn":"` + hmacHex("1/é😀") + `"}}`

	for name, c := range map[string]struct{ in, want string }{
		"the rest stays byte for byte": {
			` { "z":12345678901234567890123, "p" : { "name" : "Ann" } ,"a":1.50E+2,"s":"é\u00e9\/<" }` + "\r\n",
			` { "z":12345678901234567890123, "p" : { "name" : "X" } ,"a":1.50E+2,"s":"é\u00e9\/<" }` + "\r\n",
		},
		"hash":            {`{"p":{"ssn":"1/é😀"}}`, hashed},
		"hash of escapes": {`{"p":{"ssn":"\u0031\/\u00E9\ud83d\ude00"}}`, hashed},
		"index beside wildcard": {
			`{"l":[{"note":"n","code":"c"},{"note":"n","code":"c"},null]}`,
			`{"l":[{"note":"X","code":"c"},{"note":"X","code":"X"},null]}`,
		},
		"quoted names":        {`{"a.*b":{"é":"s"}}`, `{"a.*b":{"é":"X"}}`},
		"escaped keys":        {`{"\u0070":{"n\u0061me":"s"}}`, `{"\u0070":{"n\u0061me":"X"}}`},
		"same name elsewhere": {`{"name":"s","q":{"name":"s"}}`, `{"name":"s","q":{"name":"s"}}`},
		"null field":          {`{"p":{"name":null}}`, `{"p":{"name":null}}`},
		"null parent":         {`{"p":null}`, `{"p":null}`},
		"deepest allowed":     {`{"q":` + nested(255) + `}`, `{"q":` + nested(255) + `}`},

		"too deep":             {`{"q":` + nested(256) + `}`, withheld("too-deep")},
		"repeated key":         {`{"p":{"name":"a","name":"s"}}`, malformed},
		"repeated escaped key": {`{"p":null,"\u0070":{"name":"s"}}`, malformed},
		"byte-order mark":      {"\ufeff" + `{"p":{"name":"s"}}`, malformed},
		"registry prefix":      {"\x00\x00\x00\x00\x01" + `{"p":{"name":"s"}}`, malformed},
		"trailing bytes":       {`{}s`, malformed},
		"trailing comma":       {`{},`, malformed},
		"second document":      {"{}\n" + `{"p":{"name":"s"}}`, malformed},
		"invalid UTF-8":        {"{\"p\xff\":{\"name\":\"s\"}}", malformed},
		"lone surrogate":       {`{"p\ud800":{"name":"s"}}`, malformed},
		"comment":              {`{/*s*/}`, malformed},
		"empty":                {``, malformed},
		"number field":         {`{"p":{"ssn":123}}`, wrongType},
		"object field":         {`{"p":{"name":{"first":"s"}}}`, wrongType},
		"array for object":     {`{"p":[{"name":"s"}]}`, wrongType},
		"object for array":     {`{"l":{"note":"s"}}`, wrongType},
		"array in array":       {`{"l":[[{"note":"s"}]]}`, wrongType},
		"encoded twice":        {`"{\"p\":{\"name\":\"s\"}}"`, wrongType},
	} {
		if got := outcome(t, p, c.in); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestHashAlgorithms(t *testing.T) {
	mac := hmac.New(sha512.New, []byte(testKey))
	mac.Write([]byte("s"))
	for h, want := range map[record.Hash]string{
		{Algorithm: "SHA-256"}:                       fmt.Sprintf("%x", sha256.Sum256([]byte("s"))),
		{Algorithm: "SHA-512"}:                       fmt.Sprintf("%x", sha512.Sum512([]byte("s"))),
		{Algorithm: "HMAC-SHA-256", Key: "research"}: hmacHex("s"),
		{Algorithm: "HMAC-SHA-512", Key: "research"}: fmt.Sprintf("%x", mac.Sum(nil)),
	} {
		p := compile(t, schemaless, redacting(record.Redaction{Path: "$[*]", Hash: &h}))
		if got := outcome(t, p, `["s","s"]`); got != fmt.Sprintf("[%q,%[1]q]", want) {
			t.Errorf("%s: got %s, want %s twice", h.Algorithm, got, want)
		}
	}
}

func TestReplacementIsEscaped(t *testing.T) {
	p := compile(t, schemaless, redacting(record.Redaction{Path: "$.a", Replace: new("\"é\\\n")}))
	if got, want := outcome(t, p, `{"a":"s"}`), `{"a":"\"é\\\n"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestValueThatOutgrowsTheLimitIsWithheld(t *testing.T) {
	p := compile(t, schemaless, redacting(record.Redaction{Path: "$[*]", Replace: new(strings.Repeat("x", 1<<20))}))
	if got := outcome(t, p, "["+strings.Repeat(`"",`, 1000)+`""]`); got != withheld("too-large") {
		t.Errorf("got %.40s", got)
	}
}

func TestFiltering(t *testing.T) {
	const (
		ab   = `{"properties":{"a":{},"b":{}}}`
		tree = `{"properties":{"n":{"type":"integer"},"kids":{"items":{"$ref":"#"}}}}`
	)
	for _, c := range []struct{ schema, in, want string }{
		{ab, `{"x":1,"y":{"a":[2]},"a":1,"z":3,"b":2,"w":4}`, `{"a":1,"b":2}`},
		{ab, `{ "x" : "," , "b" : 1.0 , "y" : 2 }`, `{ "b" : 1.0 }`},
		{ab, `{"x":1}`, `{}`},
		{ab, `{"\u0061":{"x":1},"b":[{"x":1},2]}`, `{"\u0061":{},"b":[{},2]}`},
		{ab, `{"a":1,"a":2}`, filtered},
		{ab, `{"x":tru}`, filtered},
		{ab, `{"x":` + nested(256) + `}`, filtered},
		{ab, ``, filtered},
		{`{"additionalProperties":true}`, `{"x":1}`, `{}`},
		{`{"additionalProperties":false}`, `{"x":1}`, filtered},
		{`{"additionalProperties":{"type":"string"}}`, `{"x":1}`, filtered},
		{`{"additionalProperties":{"properties":{"a":{}}}}`, `{"x":{"z":0,"a":1}}`, `{}`},
		{`{"required":["x"],"minProperties":2}`, `{"x":1,"y":2}`, `{}`},
		{`{"required":["x"]}`, `{"y":2}`, filtered},
		{tree, `{"n":1,"kids":[{"x":0,"kids":[{"n":2,"x":0}]}]}`, `{"n":1,"kids":[{"kids":[{"n":2}]}]}`},
		{tree, `{"kids":[{"kids":[{"n":"2"}]}]}`, filtered},
		{`{"$defs":{"a/b %~":{"type":"null"}},"items":{"$ref":"#/$defs/a~1b%20%25~0"}}`, `[1]`, filtered},
		{`{"maximum":9007199254740992}`, `9007199254740993`, filtered},
		{`{"exclusiveMinimum":0}`, `1e-99999999999999999999999`, `1e-99999999999999999999999`},
		{`{"maximum":1e1000}`, `1e99999999999999999999999`, filtered},
		{`{"type":"integer","multipleOf":1024}`, `1e999999999`, `1e999999999`},
		{`{"multipleOf":0.01}`, `19.99`, `19.99`},
		{`{"multipleOf":0.01}`, `19.991`, filtered},
		{`{"enum":[100,"a"]}`, `1.0e2`, `1.0e2`},
		{`{"maxLength":1}`, `"\ud83d\ude00"`, `"\ud83d\ude00"`},
		{`{"format":"date"}`, `"soon"`, `"soon"`},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","format":"date"}`, `"soon"`, filtered},
		{`{"$schema":"http://json-schema.org/draft-04/schema#","maximum":1,"exclusiveMaximum":true}`, `1`, filtered},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{}],"additionalItems":false}`, `[1,2]`, filtered},
		{"\ufeff{\r\n\"type\": \"null\"\r\n}\r\n", `1`, filtered},
	} {
		if got := outcome(t, compile(t, jsonSource(c.schema), filtering), c.in); got != c.want {
			t.Errorf("%s on %.60s: got %s, want %s", c.schema, c.in, got, c.want)
		}
	}
}

func TestFilteringJudgesTheOriginalValue(t *testing.T) {
	source := jsonSource(`{"properties":{"a":{"maxLength":1},"b":{"type":"integer"}}}`)
	both, redactionOnly := compile(t, source, filteringAnd(replace("$.a"))), compile(t, source, redacting(replace("$.a")))
	for _, c := range []struct{ in, wantBoth, wantRedactionOnly string }{
		{`{"x":0,"a":"s"}`, `{"a":"X"}`, `{"x":0,"a":"X"}`},
		{`{"a":"long"}`, filtered, `{"a":"X"}`},
		{`{"a":1,"b":1}`, withheld("wrong-type"), withheld("wrong-type")},
		{`{"a":1,"b":"1"}`, filtered, withheld("wrong-type")},
	} {
		if got := outcome(t, both, c.in); got != c.wantBoth {
			t.Errorf("%s with filtering: got %s, want %s", c.in, got, c.wantBoth)
		}
		if got := outcome(t, redactionOnly, c.in); got != c.wantRedactionOnly {
			t.Errorf("%s without filtering: got %s, want %s", c.in, got, c.wantRedactionOnly)
		}
	}
}
