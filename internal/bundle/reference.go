package bundle

import (
	"errors"
	"fmt"
	"iter"
)

// ErrDangling is the status of an entry that has lost what it refers to.
var ErrDangling = errors.New("dangling")

// Ref names another entry. The UID is filled in when the referring entry is
// written, and never again: a name that is reused inherits nothing.
type Ref struct {
	Name string `json:"name"`
	UID  string `json:"uid"`
}

// Get returns the readable entry of kind S with the given name, or a nil entry.
func Get[S Spec](b *Bundle, name string) (*Entry, S) {
	var spec S
	entry := b.entries[Key{spec.Kind(), name}]
	if entry == nil {
		return nil, spec
	}
	spec, readable := entry.Spec.(S)
	if !readable {
		return nil, spec
	}
	return entry, spec
}

// All yields the readable entries of kind S, in no order.
func All[S Spec](b *Bundle) iter.Seq2[*Entry, S] {
	return func(yield func(*Entry, S) bool) {
		for _, entry := range b.entries {
			if spec, ok := entry.Spec.(S); ok && !yield(entry, spec) {
				return
			}
		}
	}
}

// require finds the entry that the setting at path names.
func require[S Spec](w write, path, name string) (*Entry, S, error) {
	entry, spec := Get[S](w.bundle, name)
	if entry == nil {
		return nil, spec, unmet(path, "the bundle has no readable %s; create it first", Key{spec.Kind(), name})
	}
	return entry, spec, nil
}

// follow finds the very entry that a reference was made to.
func follow[S Spec](b *Bundle, ref Ref) (*Entry, S, error) {
	entry, spec := Get[S](b, ref.Name)
	switch {
	case entry == nil:
		return nil, spec, fmt.Errorf("%w: %s is gone or unreadable", ErrDangling, Key{spec.Kind(), ref.Name})
	case entry.UID != ref.UID:
		return nil, spec, fmt.Errorf("%w: %s has been created anew, and inherits nothing", ErrDangling, entry.Key)
	}
	return entry, spec, nil
}

func (e *Entry) ref() Ref { return Ref{Name: e.Name, UID: e.UID} }

// standalone is embedded by the specs that refer to nothing that could go away.
type standalone struct{}

func (standalone) status(*Bundle, *Entry) error { return nil }
