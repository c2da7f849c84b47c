package record

import (
	"errors"
	"fmt"

	"sluice.local/terraform-provider-sluice/internal/problem"
)

// WithheldHeader is the header that tells why a record's value is empty.
const WithheldHeader = "sluice-withheld"

// The values of KeyControl.Action.
const (
	KeyPass = "pass"
	KeyDrop = "drop"
	KeyHash = "hash"
)

// envelope is the compiled controls on what surrounds a value: its key and headers.
type envelope struct {
	dropKey bool
	hashKey *hashing
	// headers is nil when all pass.
	headers map[string]bool
}

func (e envelope) changesNothing() bool { return !e.dropKey && e.hashKey == nil && e.headers == nil }

func compileEnvelope(controls Controls, keys Keys) (envelope, error) {
	var e envelope
	err := errors.Join(e.compileKey(controls, keys), e.compileHeaders(controls))
	return e, err
}

func (e *envelope) compileKey(controls Controls, keys Keys) (err error) {
	control := controls.RecordKey
	switch {
	case control == nil && len(controls.Redactions) > 0:
		return problem.At("record_key", "record keys often hold personal data, so an option that redacts must say what happens to them; "+
			"set record_key = { action = %q }, or %q or %q", KeyDrop, KeyHash, KeyPass)
	case control == nil:
		return nil
	case control.Action != KeyPass && control.Action != KeyDrop && control.Action != KeyHash:
		return problem.At("record_key.action", "%q is not an action; use %q, %q or %q", control.Action, KeyPass, KeyDrop, KeyHash)
	case control.Action != KeyHash && control.Hash != nil:
		return problem.At("record_key.hash", "the action %q does not hash; set action = %q, or remove hash", control.Action, KeyHash)
	case control.Action != KeyHash:
		e.dropKey = control.Action == KeyDrop
		return nil
	case control.Hash == nil:
		return problem.At("record_key.hash", "the action %q needs a hash; give its algorithm and key", KeyHash)
	default:
		e.hashKey, err = compileHash(*control.Hash, keys)
		return problem.Under("record_key.hash", err)
	}
}

func (e *envelope) compileHeaders(controls Controls) error {
	if len(controls.Redactions) == 0 && len(controls.Headers) == 0 {
		if controls.Headers != nil {
			// The stored form cannot tell an empty list from none, which would let every header through.
			return problem.At("headers", "an empty list is not supported yet on an option that does not redact; "+
				"list a name that no record uses to drop every header, or leave headers out to pass them all")
		}
		return nil
	}
	e.headers = make(map[string]bool, len(controls.Headers))
	for i, name := range controls.Headers {
		if name == WithheldHeader {
			return problem.At(fmt.Sprintf("headers[%d]", i), "only the gateway writes %s, and it always passes; remove it from the list", name)
		}
		e.headers[name] = true
	}
	return nil
}
