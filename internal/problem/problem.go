// Package problem ties an error to the setting that caused it, so that the
// provider can point at the attribute and the gateway can name it in its log.
package problem

import (
	"errors"
	"fmt"
)

// Field is an error in one setting.
type Field struct {
	// Path is spelled as in HCL: redactions[1].path, configs["retention.ms"].min.
	Path    string
	Message string
	cause   error
}

func (f *Field) Error() string { return f.Path + ": " + f.Message }

func (f *Field) Unwrap() error { return f.cause }

// At reports a problem with the setting at path.
func At(path, format string, args ...any) error {
	return &Field{Path: path, Message: fmt.Sprintf(format, args...)}
}

// Under moves every problem in err below the setting at parent.
func Under(parent string, err error) error {
	var moved []error
	for _, one := range Split(err) {
		if field, ok := errors.AsType[*Field](one); ok {
			moved = append(moved, &Field{Path: parent + "." + field.Path, Message: field.Message, cause: field.cause})
		} else {
			moved = append(moved, &Field{Path: parent, Message: one.Error(), cause: one})
		}
	}
	return errors.Join(moved...)
}

// Split undoes errors.Join, at any depth.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	// fmt.Errorf with two %w unwraps alike, but has words of its own.
	if !ok || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return []error{err}
	}
	var all []error
	for _, inner := range joined.Unwrap() {
		all = append(all, Split(inner)...)
	}
	return all
}
