// Package record compiles an option's controls and applies them to fetched Kafka record batches.
package record

import "errors"

var errUnsupported = errors.New("record controls are not supported yet")

// CheckSource reports what is wrong with a source's format and schema.
func CheckSource(Source) error { return errUnsupported }

// Check reports what Compile would, without needing the hash keys.
func Check(Source, Controls) error { return errUnsupported }

// Pipeline is an option's compiled controls. It is immutable and safe for concurrent use.
type Pipeline struct{}

// Compile checks the controls against the source and prepares them for Rewrite.
func Compile(Source, Controls, Keys) (*Pipeline, error) { return nil, errUnsupported }

// Result is what a subscriber may receive of one partition's fetched records.
type Result struct {
	// Batches is empty but not nil when nothing survives.
	Batches []byte
	// Next is the offset after the last batch scanned.
	Next int64

	Delivered, Filtered, Withheld int
}

// Rewrite applies the controls to one partition's record bytes of a Fetch response.
func (p *Pipeline) Rewrite(fetched []byte, from int64, budget int) (Result, error) {
	return Result{}, errUnsupported
}
