package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The limits on a schema's text. They are checked before the library sees it,
// whose cost grows with the square of the subschemas and with the size of a number.
const (
	MaxSize       = 1 << 20
	MaxDepth      = 128
	MaxSubschemas = 10_000
	MaxDigits     = 1000
)

// documentURL is where the schema pretends to live. No loader serves the scheme.
const documentURL = "sluice://schema/"

// document is a schema as decoded JSON, and as the library understood it.
type document struct {
	decoded any
	root    *jsonschema.Schema
}

func parse(text string) (*document, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("the schema has %d bytes, and the limit is %d", len(text), MaxSize)
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if err := checkText(text); err != nil {
		return nil, err
	}
	decoded, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("the schema is not one JSON document: %w", err)
	}

	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(documentURL, decoded); err != nil {
		return nil, err
	}
	root, err := compiler.Compile(documentURL)
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, errExternal(load.URL)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema does not compile: %s", strings.ReplaceAll(err.Error(), documentURL, ""))
	}
	return &document{decoded: decoded, root: root}, nil
}

func errExternal(address string) error {
	return fmt.Errorf("the schema refers to %q, and a schema never loads another document; "+
		"copy what it needs into $defs, and name a standard draft in $schema", strings.TrimPrefix(address, documentURL))
}

// checkText enforces the limits, and refuses repeated keys, of which the library would silently take the last.
func checkText(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("the schema is blank; give a JSON Schema, or leave the attribute out")
	}
	if strings.HasPrefix(text, "\xff\xfe") || strings.ContainsRune(text, 0) {
		return errors.New("the schema looks like UTF-16; save it as UTF-8")
	}
	decoder := jsontext.NewDecoder(bytes.NewBufferString(text))
	line := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	subschemas := 0
	for {
		token, err := decoder.ReadToken()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return fmt.Errorf("the schema is not valid JSON: line %d: %w", line(syntax.ByteOffset), syntax.Err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the schema is not valid JSON: %w", err)
		}
		kind := token.Kind()
		if kind == '{' || kind == 't' || kind == 'f' {
			subschemas++
		}
		switch {
		case subschemas > MaxSubschemas:
			return fmt.Errorf("the schema has more than %d objects and booleans; share repeated parts with $ref", MaxSubschemas)
		case decoder.StackDepth() > MaxDepth:
			return fmt.Errorf("line %d of the schema nests deeper than %d levels; flatten it with $ref", line(decoder.InputOffset()), MaxDepth)
		case kind == '0' && isOutsized(token.String()):
			return fmt.Errorf("line %d of the schema has a number of more than %d digits", line(decoder.InputOffset()), MaxDigits)
		}
	}
}

func isOutsized(number string) bool {
	if len(number) > MaxDigits {
		return true
	}
	_, exponent, found := strings.Cut(strings.ToLower(number), "e")
	if !found {
		return false
	}
	power := parseExponent([]byte(exponent))
	return max(power, -power) > MaxDigits
}

// keywordsOf returns a subschema as it was written: the library's form omits the keywords that it ignores.
func (d *document) keywordsOf(s *jsonschema.Schema) (map[string]any, error) {
	fragment, local := strings.CutPrefix(s.Location, documentURL+"#")
	if !local {
		return nil, errExternal(s.Location)
	}
	pointer, err := url.PathUnescape(fragment)
	if err != nil {
		return nil, err
	}
	value := d.decoded
	for token := range jsontext.Pointer(pointer).Tokens() {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[token]
		case []any:
			index, err := strconv.Atoi(token)
			if err != nil || index < 0 || index >= len(parent) {
				return nil, fmt.Errorf("the schema has nothing at %s", locationOf(s))
			}
			value = parent[index]
		}
	}
	switch keywords := value.(type) {
	case map[string]any:
		return keywords, nil
	case bool:
		return map[string]any{}, nil
	default:
		return nil, fmt.Errorf("%s is not a schema", locationOf(s))
	}
}

func locationOf(s *jsonschema.Schema) string { return strings.TrimPrefix(s.Location, documentURL) }
