package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// annotations are the keywords that say nothing about a value.
var annotations = []string{
	"$schema", "$id", "id", "$anchor", "$comment", "$defs", "definitions",
	"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly",
	"contentEncoding", "contentMediaType",
}

// countKeywords are those that the library reads into an int, without checking that they fit.
var countKeywords = []string{"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}

const maxCountDigits = 18

// constraints, with countKeywords, are the keywords that a Node enforces. Every other one is refused.
var constraints = []string{
	"$ref", "type", "enum", "const", "pattern", "format",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"properties", "additionalProperties", "required",
	"items", "prefixItems", "additionalItems",
}

// checkKeywords refuses whatever in one subschema would otherwise be accepted and ignored.
func checkKeywords(s *jsonschema.Schema, keywords map[string]any) error {
	var refusals []error
	for _, keyword := range slices.Sorted(maps.Keys(keywords)) {
		if reason := refusal(s, keyword, keywords[keyword]); reason != "" {
			refusals = append(refusals, fmt.Errorf("%q at %s %s", keyword, locationOf(s), reason))
		}
	}
	return errors.Join(refusals...)
}

func refusal(s *jsonschema.Schema, keyword string, value any) string {
	isCount := slices.Contains(countKeywords, keyword)
	text, _ := value.(string)
	switch {
	case keyword == "$schema" && strings.Contains(text, "/meta/"):
		return "names one vocabulary, which is not supported yet; name a whole draft"
	case slices.Contains(annotations, keyword) || strings.HasPrefix(keyword, "x-"):
		return ""
	case !isCount && !slices.Contains(constraints, keyword):
		return `is not supported yet; remove it, or begin its name with "x-" if it is only a note`
	case s.Ref != nil && keyword != "$ref":
		return "is not supported yet beside $ref; move it into the schema that is referred to"
	case !isInDraft(keyword, s.DraftVersion):
		return fmt.Sprintf("has no effect in draft %d; name a draft that has it in $schema, or remove it", s.DraftVersion)
	case isCount && decimalOf(value).point > maxCountDigits:
		return fmt.Sprintf("has more than %d digits; lower it, or remove it", maxCountDigits)
	case keyword == "multipleOf" && len(decimalOf(value).digits) > maxDivisorDigits:
		return fmt.Sprintf("is not supported yet with more than %d significant digits", maxDivisorDigits)
	case keyword == "const" && isComposite(value), keyword == "enum" && s.Enum != nil && slices.ContainsFunc(s.Enum.Values, isComposite):
		return "is not supported yet with objects or arrays; describe them with properties or items"
	default:
		return ""
	}
}

func isInDraft(keyword string, draft int) bool {
	switch keyword {
	case "const":
		return draft >= 6
	case "prefixItems":
		return draft >= 2020
	case "additionalItems":
		return draft < 2020
	default:
		return true
	}
}

func isComposite(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	default:
		return false
	}
}

// decimalOf reads a decoded JSON number. The metaschema has refused other types by now.
func decimalOf(value any) decimal {
	text, _ := value.(json.Number)
	return parseDecimal([]byte(text), nil)
}
