package bundle

import (
	"errors"
	"fmt"

	"sluice.local/terraform-provider-sluice/internal/problem"
)

// Change is one write to a bundle. It either applies whole, or leaves the bundle as it was.
type Change struct {
	key      Key
	owner    string
	spec     Spec   // nil to delete
	newUID   string // set when creating
	bundleID string // empty when creating
	replaces *Key   // set when renaming
}

// Create adds an entry, whose name must be free.
func Create(owner, name string, spec Spec) Change {
	return Change{key: Key{spec.Kind(), name}, owner: owner, spec: spec, newUID: newUID()}
}

// Update replaces the spec of an entry in the bundle with the given id.
func Update(bundleID, owner, name string, spec Spec) Change {
	return Change{key: Key{spec.Kind(), name}, owner: owner, spec: spec, bundleID: bundleID}
}

// Rename is Create and Delete in one step, so that a guardrail is never absent.
func Rename(bundleID, owner, from, to string, spec Spec) Change {
	change := Create(owner, to, spec)
	change.bundleID, change.replaces = bundleID, &Key{spec.Kind(), from}
	return change
}

// Delete removes an entry, if it is there, whatever refers to it.
func Delete(bundleID, owner string, key Key) Change {
	return Change{key: key, owner: owner, bundleID: bundleID}
}

// ExistsError is a Create of a name that is taken.
type ExistsError struct{ Key Key }

func (e *ExistsError) Error() string { return e.Key.String() + " already exists in the bundle" }

// unmetError is a refusal that another change to the bundle could lift.
type unmetError struct{ error }

func (e *unmetError) Unwrap() error { return e.error }

func unmet(path, format string, args ...any) error {
	return &unmetError{problem.At(path, format, args...)}
}

// OnlyUnmet reports whether err is a refusal that other changes to the bundle could lift.
func OnlyUnmet(err error) bool {
	for _, one := range problem.Split(err) {
		if _, ok := errors.AsType[*unmetError](one); !ok {
			return false
		}
	}
	return err != nil
}

// Apply makes the change to b, which must be a clone.
func (c Change) Apply(b *Bundle) error {
	creating := c.newUID != ""
	if !creating || c.replaces != nil {
		if err := b.Expect(c.bundleID); err != nil {
			return err
		}
	}
	prior := b.entries[c.key]
	switch {
	case creating && prior != nil && prior.UID == c.newUID:
		return nil // an earlier attempt was committed, and only its reply was lost
	case creating && prior != nil:
		return &ExistsError{c.key}
	case c.spec == nil:
		if err := checkOwner(prior, c.owner); err != nil {
			return err
		}
		delete(b.entries, c.key)
		return nil
	case !creating && prior == nil:
		return fmt.Errorf("%s has been removed from the bundle since the plan; plan again", c.key)
	}
	if c.replaces == nil {
		return b.put(c.owner, c.key.Name, c.spec, c.newUID)
	}
	err := checkOwner(b.entries[*c.replaces], c.owner)
	if err == nil {
		err = b.put(c.owner, c.key.Name, c.spec, c.newUID)
	}
	if err == nil {
		delete(b.entries, *c.replaces)
	}
	return err
}

// Preview writes a spec to b, which must be a clone, whether or not its name is taken.
func (b *Bundle) Preview(owner, name string, spec Spec) error {
	return b.put(owner, name, spec, "")
}

// Forget takes an entry out of b, which must be a clone.
func (b *Bundle) Forget(key Key) { delete(b.entries, key) }

// Validate checks what can be checked without a bundle.
func Validate(name string, spec Spec) error {
	if err := spec.validate(name); err != nil {
		return err
	}
	if compiled, ok := spec.(interface{ compiles(name string) error }); ok {
		return compiled.compiles(name)
	}
	return nil
}

func (b *Bundle) put(owner, name string, spec Spec, uid string) error {
	w := write{bundle: b, key: Key{spec.Kind(), name}, owner: owner}
	prior := b.entries[w.key]
	if err := checkOwner(prior, owner); err != nil {
		return err
	}
	if prior != nil {
		w.prior, uid = prior.Spec, prior.UID
	}
	if !uidPattern.MatchString(uid) {
		uid = newUID()
	}

	if err := Validate(name, spec); err != nil {
		return err
	}
	pinned, err := spec.admit(w)
	if err != nil {
		return err
	}
	if option, ok := pinned.(Option); ok && option.supersedes(w.prior) {
		uid = newUID()
	}
	entry, err := newEntry(w.key, owner, uid, pinned)
	if err != nil {
		return err
	}
	b.entries[w.key] = entry
	return nil
}

// checkOwner lets anyone repair an entry that is too damaged to name an owner.
func checkOwner(entry *Entry, owner string) error {
	if entry != nil && entry.Owner != "" && entry.Owner != owner {
		return fmt.Errorf("%s belongs to the owner %q, and the provider's owner is %q; only its owner can change it", entry.Key, entry.Owner, owner)
	}
	return nil
}

// write is the circumstances in which a spec is admitted.
type write struct {
	bundle *Bundle
	key    Key
	owner  string
	prior  Spec // nil when creating
}
