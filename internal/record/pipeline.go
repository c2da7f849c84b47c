// Package record compiles an option's controls and applies them to fetched Kafka record batches.
//
// The provider calls Check and the gateway calls Compile, which are the same code. Below this package,
// batch knows Kafka's framing, fieldpath the redactions' paths, schema the JSON Schema, and
// jsonwalk makes the one pass over a JSON value. Another format is another valueControl.
package record

import (
	"cmp"
	"errors"
	"sync"

	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/record/digest"
	"sluice.local/terraform-provider-sluice/internal/record/jsonwalk"
	"sluice.local/terraform-provider-sluice/internal/record/schema"
	"sluice.local/terraform-provider-sluice/internal/record/verdict"
)

// Pipeline is an option's compiled controls. It is immutable and safe for concurrent use.
type Pipeline struct {
	envelope envelope
	filters  bool
	// newValueControl is nil when no control looks into values.
	newValueControl func() valueControl
	workers         sync.Pool
}

// valueControl filters and redacts the values of one format, for one goroutine.
type valueControl interface {
	// Apply returns what may be delivered, valid until the next call, or the reason why nothing may.
	Apply(value []byte) ([]byte, verdict.Verdict)
}

// Check reports what Compile would, without needing the hash keys.
func Check(source Source, controls Controls) error {
	_, err := Compile(source, controls, func(string) ([]byte, error) { return make([]byte, digest.MinKeySize), nil })
	return err
}

// Compile checks the controls against the source and prepares them for Rewrite.
func Compile(source Source, controls Controls, keys Keys) (*Pipeline, error) {
	root, err := compileSource(source)
	if err != nil {
		return nil, err
	}
	envelope, envelopeErr := compileEnvelope(controls, keys)
	newValueControl, valueErr := compileValueControl(root, controls, keys)
	if err := errors.Join(checkFit(source, controls), valueErr, envelopeErr); err != nil {
		return nil, err
	}
	return &Pipeline{envelope: envelope, filters: controls.SchemaFiltering, newValueControl: newValueControl}, nil
}

// checkFit refuses the controls that the source does not describe its values well enough for.
func checkFit(source Source, controls Controls) error {
	var problems []error
	if controls.SchemaFiltering && source.Schema == "" {
		problems = append(problems, problem.At("schema_filtering",
			"the event source has no schema to filter by; give it one, with format = %q", FormatJSON))
	}
	if len(controls.Redactions) > 0 && source.Format != FormatJSON {
		problems = append(problems, problem.At("redactions",
			"fields cannot be found in values of format %q; set format = %q on the event source", cmp.Or(source.Format, FormatUnknown), FormatJSON))
	}
	return errors.Join(problems...)
}

func compileValueControl(root *schema.Node, controls Controls, keys Keys) (newControl func() valueControl, err error) {
	paths, methods, err := compileRedactions(controls.Redactions, root, keys)
	var filter *schema.Node
	if controls.SchemaFiltering {
		filter = root
	}
	if err != nil || filter == nil && paths == nil {
		return nil, err
	}
	return func() valueControl {
		redactors := make([]jsonwalk.Redactor, len(methods))
		for i, m := range methods {
			redactors[i] = m.newRedactor()
		}
		return jsonwalk.New(filter, paths, redactors)
	}, nil
}
