package record_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"sluice.local/terraform-provider-sluice/internal/record"
	"sluice.local/terraform-provider-sluice/internal/testbed/property"
)

func decode(t failer, text string) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%s is not JSON: %v", text, err)
	}
	return value
}

// oracle applies controls the ordinary way: decode, validate with the library, change.
type oracle struct {
	filter *jsonschema.Schema
	hashed [][]step
}

func librarySchema(t failer, text string) *jsonschema.Schema {
	t.Helper()
	const url = "test://schema"
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(url, decode(t, text)); err != nil {
		t.Fatalf("%v", err)
	}
	return compiler.MustCompile(url)
}

// apply returns the changed value, or else filtered or withheld(reason).
func (o oracle) apply(value any) (changed any, refusal string) {
	if o.filter != nil {
		if o.filter.Validate(value) != nil {
			return nil, filtered
		}
		prune(value, o.filter)
	}
	for _, path := range o.hashed {
		var ok bool
		if value, ok = hashAt(value, path); !ok {
			return nil, withheld("wrong-type")
		}
	}
	return value, ""
}

func prune(value any, s *jsonschema.Schema) {
	if s == nil {
		s = &jsonschema.Schema{}
	}
	if s.Ref != nil {
		s = s.Ref
	}
	switch value := value.(type) {
	case object:
		for name, member := range value {
			if s.Properties[name] == nil {
				delete(value, name)
			}
			prune(member, s.Properties[name])
		}
	case []any:
		for i, item := range value {
			if i < len(s.PrefixItems) {
				prune(item, s.PrefixItems[i])
			} else {
				prune(item, s.Items2020)
			}
		}
	}
}

func hashAt(value any, path []step) (changed any, ok bool) {
	if value == nil {
		return nil, true
	}
	if len(path) == 0 {
		text, ok := value.(string)
		return hmacHex(text), ok
	}
	if name, isField := path[0].(string); isField {
		members, ok := value.(object)
		if member, present := members[name]; present {
			members[name], ok = hashAt(member, path[1:])
		}
		return members, ok
	}
	items, ok := value.([]any)
	for i := 0; ok && i < len(items); i++ {
		if path[0] == i || path[0] == (everyElement{}) {
			items[i], ok = hashAt(items[i], path[1:])
		}
	}
	return items, ok
}

// checkAgainstOracle adds to the controls those of some drawn paths that Check accepts, and tries drawn values.
func checkAgainstOracle(t *rapid.T, source record.Source, controls record.Controls, o oracle, seen map[string]int) {
	for range rapid.IntRange(0, 4).Draw(t, "paths") {
		text, steps := drawPath(t)
		extended := controls
		extended.Redactions = append(extended.Redactions, hash(text))
		if record.Check(source, extended) == nil {
			controls, o.hashed = extended, append(o.hashed, steps)
		}
	}
	p := compile(t, source, controls)
	for range 10 {
		in := drawValue(t, 0)
		if len(o.hashed) > 0 && oneIn(t, 2) {
			in = drawValueAlong(t, rapid.SampledFrom(o.hashed).Draw(t, "along"))
		}
		got := outcome(t, p, in)
		want, refusal := o.apply(decode(t, in))
		switch {
		case refusal != "":
			seen[refusal]++
			if got != refusal {
				t.Fatalf("%s: got %s, want %s", in, got, refusal)
			}
		case reflect.DeepEqual(want, decode(t, in)):
			seen["unchanged"]++
			if got != in {
				t.Fatalf("%q: got %q, want it byte for byte", in, got)
			}
		default:
			seen["changed"]++
			if !reflect.DeepEqual(decode(t, got), want) {
				t.Fatalf("%s: got %s, want %v", in, got, want)
			}
		}
	}
}

// wantVariety guards against generators that stop reaching an outcome.
func wantVariety(t *testing.T, seen map[string]int, outcomes ...string) {
	t.Helper()
	t.Log(seen)
	for _, outcome := range outcomes {
		if seen[outcome] < 50 {
			t.Errorf("only %d values were %s", seen[outcome], outcome)
		}
	}
}

func TestFilteringAgreesWithTheLibrary(t *testing.T) {
	seen := map[string]int{}
	property.Check(t, func(t *rapid.T) {
		text := spell(t, drawSchema(t, 0))
		t.Log(text)
		checkAgainstOracle(t, jsonSource(text), filteringAnd(), oracle{filter: librarySchema(t, text)}, seen)
	})
	wantVariety(t, seen, "changed", "unchanged", filtered, withheld("wrong-type"))
}

func TestRedactionAgreesWithDecoding(t *testing.T) {
	seen := map[string]int{}
	property.Check(t, func(t *rapid.T) { checkAgainstOracle(t, schemaless, redacting(), oracle{}, seen) })
	wantVariety(t, seen, "changed", "unchanged", withheld("wrong-type"))
}

func TestNumbersAgreeWithTheLibrary(t *testing.T) {
	keywords := rapid.SampledFrom([]string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "const", "multipleOf"})
	divisors := rapid.StringMatching(`(0\.0?)?[1-9][0-9]?(e-?[0-9]{1,2})?`)
	property.Check(t, func(t *rapid.T) {
		keyword, limits := keywords.Draw(t, "keyword"), numbers
		if keyword == "multipleOf" {
			limits = divisors
		}
		text := `{"` + keyword + `":` + limits.Draw(t, "limit") + `,"type":"` + rapid.SampledFrom([]string{"number", "integer"}).Draw(t, "type") + `"}`
		p, library := compile(t, jsonSource(text), filtering), librarySchema(t, text)
		for _, number := range rapid.SliceOfN(numbers, 10, 10).Draw(t, "numbers") {
			if got, want := outcome(t, p, number) != filtered, library.Validate(decode(t, number)) == nil; got != want {
				t.Fatalf("%s on %s: got %v, want %v", text, number, got, want)
			}
		}
	})
}
