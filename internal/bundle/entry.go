package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sluice.local/terraform-provider-sluice/internal/problem"
)

// maxEntrySize keeps an entry under the 1 MiB that a broker takes by default.
const maxEntrySize = 900 << 10

// Kind is a type of entry. Its Terraform resource is sluice_<kind>.
type Kind string

// Key identifies an entry.
type Key struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

func (k Key) String() string { return fmt.Sprintf("%s %q", k.Kind, k.Name) }

// Spec is the content of one kind of entry.
type Spec interface {
	Kind() Kind
	// validate checks what needs no other entry.
	validate(name string) error
	// admit checks the spec against the bundle, and returns it with its references pinned.
	admit(write) (Spec, error)
	// status says why a stored entry is not in force.
	status(*Bundle, *Entry) error
}

var decoders = map[Kind]func([]byte) (Spec, error){
	Tenant{}.Kind():         decode[Tenant],
	EventSource{}.Kind():    decode[EventSource],
	Option{}.Kind():         decode[Option],
	Application{}.Kind():    decode[Application],
	AccessRequest{}.Kind():  decode[AccessRequest],
	AccessDecision{}.Kind(): decode[AccessDecision],
	Subscription{}.Kind():   decode[Subscription],
	TopicPolicy{}.Kind():    decode[TopicPolicy],
	RequestPolicy{}.Kind():  decode[RequestPolicy],
}

// decode refuses members that it does not know: one of them could be a control.
func decode[S Spec](raw []byte) (Spec, error) {
	var spec S
	return spec, json.Unmarshal(raw, &spec, json.RejectUnknownMembers(true))
}

// Entry is one object in a bundle. It is never changed, only replaced.
type Entry struct {
	Key
	Owner string
	// UID is new each time that a name is created, so that nothing carries over from its last use.
	UID string
	// Spec is nil if Unreadable is not.
	Spec       Spec
	Unreadable error

	stored jsontext.Value // kept as it was read, so that a write loses no unreadable entry
}

type storedEntry struct {
	Key
	Owner string         `json:"owner"`
	UID   string         `json:"uid"`
	Spec  jsontext.Value `json:"spec"`
}

// Same reports whether two entries have the same stored form.
func (e *Entry) Same(other *Entry) bool {
	return other != nil && bytes.Equal(e.stored, other.stored)
}

func newEntry(key Key, owner, uid string, spec Spec) (*Entry, error) {
	rawSpec, err := json.Marshal(spec, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	stored, err := json.Marshal(storedEntry{Key: key, Owner: owner, UID: uid, Spec: rawSpec})
	if err != nil {
		return nil, err
	}
	if len(stored) > maxEntrySize {
		return nil, fmt.Errorf("%s takes %d bytes, and an entry has at most %d; shorten it", key, len(stored), maxEntrySize)
	}
	return &Entry{Key: key, Owner: owner, UID: uid, Spec: spec, stored: stored}, nil
}

var uidPattern = regexp.MustCompile(fmt.Sprintf(`^[a-z0-9]{%d}$`, uidLength))

// readEntry never fails: what it cannot read becomes an unreadable entry.
func readEntry(key Key, raw []byte) *Entry {
	entry := &Entry{Key: key, stored: bytes.Clone(raw)}
	var stored storedEntry
	err := json.Unmarshal(raw, &stored, json.RejectUnknownMembers(true))
	entry.Owner, entry.UID = stored.Owner, stored.UID
	decodeSpec, known := decoders[key.Kind]
	switch {
	case err != nil:
		entry.Unreadable = err
	case !known:
		entry.Unreadable = errors.New("this release does not know the kind")
	case stored.Key != key || stored.Owner == "" || !uidPattern.MatchString(stored.UID):
		entry.Unreadable = errors.New("its name, owner or uid is damaged")
	default:
		spec, err := decodeSpec(stored.Spec)
		if err == nil {
			err = spec.validate(key.Name)
		}
		if entry.Unreadable = err; err == nil {
			entry.Spec = spec
		}
	}
	return entry
}

var namePattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,127}$`)

// CheckName refuses a name that could not be told apart in an id or a user name.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return problem.At("name", "%q is not a name: use up to 128 ASCII letters, digits, '.', '_' and '-', beginning with a letter or digit", name)
	}
	return nil
}
