// Package verdict names what the controls can find in a record's value, whatever its format.
package verdict

// Verdict is Pass, or the reason why a value cannot be delivered.
type Verdict uint8

// The verdicts.
const (
	Pass Verdict = iota
	// Malformed values are not exactly one unambiguous document in the source's format.
	Malformed
	// TooDeep values nest past the limit.
	TooDeep
	// Nonconforming values fail the schema.
	Nonconforming
	// WrongType values have something on a redaction's path that it cannot follow or hide.
	WrongType
	// TooLarge values would grow past the limit when redacted.
	TooLarge
)

var names = [...]string{
	Pass:          "pass",
	Malformed:     "malformed",
	TooDeep:       "too-deep",
	Nonconforming: "nonconforming",
	WrongType:     "wrong-type",
	TooLarge:      "too-large",
}

// String is the fixed reason that subscribers see.
func (v Verdict) String() string { return names[v] }

// FailsSchema reports whether the value could not be shown to conform.
func (v Verdict) FailsSchema() bool { return v == Malformed || v == TooDeep || v == Nonconforming }
