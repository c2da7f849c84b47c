package bundle

import (
	"errors"
	"fmt"
	"reflect"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/record"
)

// State is where an option is in its life.
type State string

// The states of an option.
const (
	Unpublished State = "unpublished"
	Published   State = "published"
	Archived    State = "archived"  // serves its subscribers and takes no new ones
	Suspended   State = "suspended" // serves nothing
)

// Option offers a source under an alias, which is the entry's name. The
// controls are in the same entry, so it is never live without them.
type Option struct {
	EventSource string   `json:"event_source"`
	Description string   `json:"description,omitempty"`
	State       State    `json:"state"`
	Controls    Controls `json:"controls"`
	// Source is the source as it was when the option was published. Another
	// source that takes its name is not served in its place.
	Source EventSource `json:"source"`
}

// Controls is everything that stands between a source and a subscriber.
type Controls struct {
	Approval bool            `json:"approval,omitzero"`
	Quota    *Quota          `json:"quota,omitzero"`
	Records  record.Controls `json:",embed"`
}

// Quota bounds what one connection receives; the stricter rate wins.
type Quota struct {
	MessagesPerSecond  *float64 `json:"messages_per_second,omitzero"`
	MegabytesPerSecond *float64 `json:"megabytes_per_second,omitzero"`
}

// Kind is option.
func (Option) Kind() Kind { return "option" }

func (o Option) validate(alias string) error {
	var state error
	if o.State != Unpublished && o.State != Published && o.State != Archived && o.State != Suspended {
		state = problem.At("state", "%q is not a state; use unpublished, published, archived or suspended", o.State)
	}
	return errors.Join(problem.Under("alias", kafka.CheckTopicName(alias)), state, problem.Under("controls.quota", o.Controls.Quota.validate()), o.checkDirection())
}

func (q *Quota) validate() error {
	switch {
	case q == nil:
		return nil
	case q.MessagesPerSecond == nil && q.MegabytesPerSecond == nil:
		return errors.New("the quota limits nothing; set messages_per_second, megabytes_per_second or both")
	case q.MessagesPerSecond != nil && *q.MessagesPerSecond <= 0, q.MegabytesPerSecond != nil && *q.MegabytesPerSecond <= 0:
		return errors.New(`a rate must be above zero; to serve nothing, set state = "suspended"`)
	}
	return nil
}

func (o Option) admit(w write) (Spec, error) {
	prior, _ := w.prior.(Option)
	wasPublished := w.prior != nil && prior.State != Unpublished
	if wasPublished {
		o.Source = prior.Source
		if o.EventSource != prior.EventSource {
			return nil, problem.At("event_source", "a published option stays on its source; declare another option")
		}
		if o.State == Unpublished && hasSubscribers(w.bundle, w.key.Name) {
			return nil, unmet("state", `the option still has subscribers; remove them first, or set state = "suspended" to stop serving them`)
		}
		if o.State == Suspended || o.State != Published && reflect.DeepEqual(o.Controls, prior.Controls) && prior.State != Suspended {
			return o, o.checkDirection() // taking away is never refused
		}
	}

	entry, source, err := require[EventSource](w, "event_source", o.EventSource)
	if err != nil {
		return nil, err
	}
	if entry.Owner != w.owner {
		return nil, problem.At("event_source", "%s belongs to the owner %q; only that owner can offer it", entry.Key, entry.Owner)
	}
	if !wasPublished {
		o.Source = source
	}
	return o, errors.Join(o.checkDirection(), problem.Under("controls", record.Check(o.Source.Records(), o.Controls.Records)))
}

// checkDirection refuses the controls that the gateway would not apply.
func (o Option) checkDirection() error {
	switch {
	case o.Source.Direction != Produce:
		return nil
	case o.Controls.Quota != nil:
		return problem.At("controls.quota", "a quota on a produce option is not supported yet")
	case !reflect.ValueOf(o.Controls.Records).IsZero():
		return problem.At("controls", "filtering, redactions, record_key and headers apply to what is read; a produce option can only have approval")
	}
	return nil
}

// supersedes is true if the option now offers something else than what was requested and approved.
func (o Option) supersedes(prior Spec) bool {
	before, ok := prior.(Option)
	return ok && (before.Source.Topic != o.Source.Topic || before.Source.Direction != o.Source.Direction)
}

func hasSubscribers(b *Bundle, alias string) bool {
	for _, subscription := range All[Subscription](b) {
		if entry, _, _ := follow[Option](b, subscription.Option); entry != nil && entry.Name == alias {
			return true
		}
	}
	return false
}

func (o Option) status(b *Bundle, self *Entry) error {
	entry, source := Get[EventSource](b, o.EventSource)
	switch {
	case entry == nil:
		return fmt.Errorf("%w: event_source %q is gone or unreadable", ErrDangling, o.EventSource)
	case entry.Owner != self.Owner || o.State != Unpublished && !source.sameStream(o.Source):
		return fmt.Errorf("%w: %s is no longer the source that the option was published on", ErrDangling, entry.Key)
	}
	return nil
}
