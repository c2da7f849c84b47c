package topic

import (
	"slices"

	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// Setting returns the one value that stands for a key on topics that should agree:
// the first that differs from the recorded one, or else that in its own spelling.
// isSet is false if every topic leaves the key to its default.
func Setting(topics []*Topic, key, recorded string) (value string, isSet bool) {
	isSet = slices.ContainsFunc(topics, func(t *Topic) bool {
		_, overridden := t.Overrides[key]
		return overridden
	})
	for _, t := range topics {
		if value, stated := t.Effective[key]; stated && !topicconfig.Same(key, value, recorded) {
			return value, isSet
		}
	}
	return recorded, isSet
}

// Agree reports whether the topics all set each key to one value, or all leave it unset.
func Agree(topics []*Topic, keys []string) bool {
	for _, key := range keys {
		for _, t := range topics {
			if value, isSet := t.Overrides[key]; isSet && slices.ContainsFunc(topics, func(other *Topic) bool { return !other.overrides(key, value) }) {
				return false
			}
		}
	}
	return true
}
