package record_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// The pools are small, so that generated schemas, paths and values often meet.
var (
	fieldNames = rapid.SampledFrom([]string{"a", "b", "é", `q"`})
	texts      = rapid.SampledFrom([]string{"", "a", "ab", "é😀", "X", "a,\\\"\n", "2024-02-30", "2024-02-29"})
	numbers    = rapid.OneOf(
		rapid.SampledFrom([]string{"0", "-0", "1", "1.0", "10e-1", "2.5", "-3", "9007199254740993", "9007199254740992"}),
		rapid.StringMatching(`-?(0|[1-9][0-9]{0,3}|[1-9][0-9]{45})(\.[0-9]{1,3})?([eE][-+]?[0-9]{1,2})?`))
	typeNames = rapid.SampledFrom([]string{"object", "array", "string", "number", "integer", "boolean", "null"})
)

type object = map[string]any

func oneIn(t *rapid.T, n int) bool {
	// IntRange favours its ends, which a remainder evens out.
	return rapid.IntRange(0, 1000*n-1).Draw(t, "chance")%n == n-1
}

func drawScalar(t *rapid.T) any {
	switch rapid.IntRange(0, 5).Draw(t, "scalar") {
	case 0, 1:
		return texts.Draw(t, "text")
	case 2, 3:
		return json.Number(numbers.Draw(t, "number"))
	case 4:
		return rapid.Bool().Draw(t, "bool")
	default:
		return nil
	}
}

func drawSchema(t *rapid.T, depth int) any {
	if depth > 0 && oneIn(t, 8) {
		return rapid.SampledFrom([]any{object{"$ref": "#"}, true, false}).Draw(t, "leaf")
	}
	s := object{}
	sometimes := func(keyword string, n int, draw func() any) {
		if oneIn(t, n) {
			s[keyword] = draw()
		}
	}
	sometimes("type", 4, func() any { return rapid.SliceOfNDistinct(typeNames, 2, 5, rapid.ID).Draw(t, "types") })
	sometimes("enum", 12, func() any { return []any{drawScalar(t), drawScalar(t), drawScalar(t)} })
	sometimes("const", 25, func() any { return drawScalar(t) })
	sometimes("pattern", 8, func() any { return rapid.SampledFrom([]string{"^a", "^.{2}$", `\d`}).Draw(t, "pattern") })
	sometimes("multipleOf", 6, func() any {
		return rapid.SampledFrom([]json.Number{"2", "0.01", "2.5", "3e2", "999999999999999999"}).Draw(t, "divisor")
	})
	sometimes("required", 6, func() any { return rapid.SliceOfNDistinct(fieldNames, 1, 2, rapid.ID).Draw(t, "required") })
	for _, keyword := range []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"} {
		sometimes(keyword, 8, func() any { return json.Number(numbers.Draw(t, keyword)) })
	}
	for _, keyword := range []string{"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"} {
		sometimes(keyword, 10, func() any { return rapid.IntRange(0, 3).Draw(t, keyword) })
	}
	if depth < 2 {
		child := func() any { return drawSchema(t, depth+1) }
		sometimes("items", 2, child)
		sometimes("additionalProperties", 4, child)
		sometimes("prefixItems", 5, func() any { return []any{child()} })
		properties := object{}
		for _, name := range rapid.SliceOfN(fieldNames, 0, 4).Draw(t, "properties") {
			properties[name] = child()
		}
		s["properties"] = properties
	}
	return s
}

// drawValue returns JSON text with random white space and escapes.
func drawValue(t *rapid.T, depth int) string {
	space := func() string { return rapid.SampledFrom([]string{"", "", " ", "\r\n\t"}).Draw(t, "space") }
	var parts []string
	switch {
	case depth < 3 && oneIn(t, 2):
		for _, name := range rapid.SliceOfNDistinct(fieldNames, 0, 4, rapid.ID).Draw(t, "names") {
			parts = append(parts, space()+spell(t, name)+space()+":"+drawValue(t, depth+1))
		}
		return space() + "{" + strings.Join(parts, ",") + space() + "}" + space()
	case depth < 3 && oneIn(t, 2):
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			parts = append(parts, drawValue(t, depth+1))
		}
		return space() + "[" + strings.Join(parts, ",") + space() + "]" + space()
	default:
		return space() + spell(t, drawScalar(t)) + space()
	}
}

func spell(t *rapid.T, value any) string {
	if text, ok := value.(string); ok && oneIn(t, 3) {
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune(text)) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
		return `"` + escaped.String() + `"`
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

// A step is a field's name, an index, or everyElement.
type (
	step         any
	everyElement struct{}
)

func drawPath(t *rapid.T) (text string, steps []step) {
	text = "$"
	for range rapid.IntRange(1, 3).Draw(t, "steps") {
		switch {
		case !oneIn(t, 3):
			name := fieldNames.Draw(t, "name")
			text, steps = text+"['"+name+"']", append(steps, name)
		case oneIn(t, 2):
			index := rapid.IntRange(0, 1).Draw(t, "index")
			text, steps = fmt.Sprintf("%s[%d]", text, index), append(steps, index)
		default:
			text, steps = text+"[*]", append(steps, everyElement{})
		}
	}
	return text, steps
}

// drawValueAlong returns a value that has a string at the path, among random neighbours.
func drawValueAlong(t *rapid.T, path []step) string {
	if len(path) == 0 {
		return spell(t, texts.Draw(t, "text"))
	}
	if name, isField := path[0].(string); isField {
		return `{"before":` + drawValue(t, 2) + "," + spell(t, name) + ":" + drawValueAlong(t, path[1:]) + `,"after":` + drawValue(t, 2) + "}"
	}
	return "[" + drawValueAlong(t, path[1:]) + ", " + drawValueAlong(t, path[1:]) + "]"
}
