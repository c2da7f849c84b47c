package policy

import (
	"crypto/sha256"
	"maps"
	"slices"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/record"
)

// View is one topic as an option shows it.
type View struct {
	Alias     string
	Topic     string
	Direction bundle.Direction
	Pipeline  *record.Pipeline
	Quota     *bundle.Quota
}

// TopicID is the id that a subscriber is shown. A consume view keeps the real
// one, by which groups assign partitions. A produce view gets its own, since
// clients take two names with one id for a renamed topic.
func (v *View) TopicID(actual [16]byte) [16]byte {
	if v.Direction == bundle.Consume || actual == [16]byte{} {
		return actual
	}
	digest := sha256.Sum256(append(actual[:], v.Alias...))
	return [16]byte(digest[:])
}

// Views is an application's views in one direction. The zero value has none.
type Views struct {
	byAlias, byTopic map[string]*View
}

// ByAlias returns the view with that alias, or nil.
func (v Views) ByAlias(alias string) *View { return v.byAlias[alias] }

// ByTopic returns the view of that real topic, or nil.
func (v Views) ByTopic(topic string) *View { return v.byTopic[topic] }

// TopicOf returns the real topic behind an alias.
func (v Views) TopicOf(alias string) (string, bool) {
	if view := v.byAlias[alias]; view != nil {
		return view.Topic, true
	}
	return "", false
}

// AliasOf returns the alias of a real topic.
func (v Views) AliasOf(topic string) (string, bool) {
	if view := v.byTopic[topic]; view != nil {
		return view.Alias, true
	}
	return "", false
}

// All returns the views, in no order.
func (v Views) All() []*View { return slices.Collect(maps.Values(v.byAlias)) }

// add refuses a second view of a topic, and withdraws the first. A reply names
// only the real topic, so the gateway could not tell whose controls apply.
func (v *Views) add(view *View) (ok bool) {
	if v.byAlias == nil {
		v.byAlias, v.byTopic = map[string]*View{}, map[string]*View{}
	}
	if other, taken := v.byTopic[view.Topic]; taken {
		if other != nil {
			delete(v.byAlias, other.Alias)
		}
		v.byTopic[view.Topic] = nil
		return false
	}
	v.byAlias[view.Alias], v.byTopic[view.Topic] = view, view
	return true
}

// Empty reports whether there is no view.
func (v Views) Empty() bool { return len(v.byAlias) == 0 }
