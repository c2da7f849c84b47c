package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const longestValue = 36

type field struct{ path, value string }

// compare prints a record as written beside the record as received, field by field.
func compare(written, received string) error {
	before, beforeErr := fieldsOf(written)
	after, afterErr := fieldsOf(received)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	delivered := map[string]string{}
	for _, f := range after {
		delivered[f.path] = f.value
	}
	row("", fmt.Sprintf("%-16s %s", "written", "received"))
	for _, f := range before {
		value := cmp.Or(delivered[f.path], "(removed: not in the schema)")
		if len(value) > longestValue {
			value = value[:longestValue] + `..."`
		}
		row(f.path, fmt.Sprintf("%-16s %s", f.value, value))
	}
	return nil
}

// fieldsOf lists a document's strings and numbers.
func fieldsOf(document string) (fields []field, _ error) {
	decoder := jsontext.NewDecoder(strings.NewReader(document))
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return fields, nil
		} else if err != nil {
			return nil, err
		}
		container, position := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && position%2 == 1
		if kind := token.Kind(); !isName && (kind == '"' || kind == '0') {
			value := token.String()
			if kind == '"' {
				value = `"` + value + `"`
			}
			fields = append(fields, field{strings.ReplaceAll(string(decoder.StackPointer())[1:], "/", "."), value})
		}
	}
}
