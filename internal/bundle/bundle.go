// Package bundle is the policy that the provider writes and the gateway enforces.
//
// A Bundle is a header and a set of entries. Each kind of entry is a Spec, in
// a file of its own with its invariants. Granting is checked when an entry is
// written; taking away never is, so an entry can be left dangling, and Status
// then says why it grants nothing. A Store keeps a bundle in a topic or a file.
package bundle

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// FormatVersion is the newest stored form that this release reads, and the one that it writes.
const FormatVersion = 1

// Header identifies a bundle.
type Header struct {
	FormatVersion int    `json:"format_version"`
	ID            string `json:"id"`
}

// Bundle is a snapshot. One that a Store has returned is never changed.
type Bundle struct {
	Header
	// Revision grows with each change: it is a topic's offset, or a file's time in milliseconds.
	Revision int64
	entries  map[Key]*Entry
}

// New returns an empty bundle with a new id.
func New() *Bundle {
	return &Bundle{Header: Header{FormatVersion: FormatVersion, ID: newUID()}, entries: map[Key]*Entry{}}
}

// Clone returns a copy that can be changed.
func (b *Bundle) Clone() *Bundle {
	return &Bundle{Header: b.Header, entries: maps.Clone(b.entries)}
}

// Entry returns the entry with the given key, or nil.
func (b *Bundle) Entry(key Key) *Entry { return b.entries[key] }

// Entries returns all entries, by kind and name.
func (b *Bundle) Entries() []*Entry {
	return slices.SortedFunc(maps.Values(b.entries), func(x, y *Entry) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name))
	})
}

// Status is nil for an entry that is in force, and otherwise says why it is not.
func (b *Bundle) Status(entry *Entry) error {
	if entry.Unreadable != nil {
		return fmt.Errorf("unreadable: %w", entry.Unreadable)
	}
	return entry.Spec.status(b, entry)
}

// Expect refuses a bundle other than the one with the given id.
func (b *Bundle) Expect(id string) error {
	if b.ID != id {
		return fmt.Errorf("%w: it has the id %s, where %s was expected; check the bundle settings, or restore the original", ErrReplaced, b.ID, id)
	}
	return nil
}

func (h Header) check() error {
	switch {
	case h.FormatVersion > FormatVersion:
		return fmt.Errorf("the bundle has format_version %d and this release reads up to %d; upgrade Sluice", h.FormatVersion, FormatVersion)
	case h.FormatVersion < 1 || h.ID == "":
		return errors.New("the bundle has no format_version and id; it is damaged, or not a bundle")
	}
	return nil
}

// The ways in which a bundle can be gone. Neither means that it is empty.
var (
	ErrMissing  = errors.New("the bundle does not exist")
	ErrReplaced = errors.New("the bundle has been replaced")
)

const uidLength = 26

func newUID() string { return strings.ToLower(rand.Text()[:uidLength]) }
