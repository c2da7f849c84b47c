package bundle

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/record"
)

// Direction is whether subscribers read or write a source.
type Direction string

// The directions.
const (
	Consume Direction = "consume"
	Produce Direction = "produce"
)

// EventSource is a topic that options can offer.
type EventSource struct {
	standalone
	Topic     string        `json:"topic"`
	Direction Direction     `json:"direction"`
	Format    record.Format `json:"format"`
	Schema    string        `json:"schema,omitempty"`
}

// Kind is event_source.
func (EventSource) Kind() Kind { return "event_source" }

// Records is what record controls need to know of the source.
func (s EventSource) Records() record.Source {
	return record.Source{Format: s.Format, Schema: s.Schema}
}

func (s EventSource) validate(name string) error {
	var direction error
	if s.Direction != Consume && s.Direction != Produce {
		direction = problem.At("direction", "%q is not a direction; use consume or produce", s.Direction)
	}
	return errors.Join(CheckName(name), problem.Under("topic", kafka.CheckTopicName(s.Topic)), direction)
}

func (s EventSource) compiles(string) error { return record.CheckSource(s.Records()) }

func (s EventSource) admit(w write) (Spec, error) {
	for entry, other := range All[EventSource](w.bundle) {
		if other.Topic == s.Topic && entry.Owner != w.owner {
			return nil, problem.At("topic", "the owner %q already offers %s, as %s; all sources of a topic have one owner", entry.Owner, s.Topic, entry.Key)
		}
	}
	if w.prior == nil {
		return s, nil
	}
	for entry, option := range All[Option](w.bundle) {
		if option.EventSource == w.key.Name && option.State != Unpublished && !option.Source.sameStream(s) {
			return nil, unmet("name", "%s was published on this source, so its topic, direction, format and schema cannot change; "+
				"declare another source and option, or unpublish that one first", entry.Key)
		}
	}
	return s, nil
}

// sameStream overlooks how the schema's file was saved.
func (s EventSource) sameStream(other EventSource) bool {
	return s.Topic == other.Topic && s.Direction == other.Direction && s.Format == other.Format &&
		(s.Schema == other.Schema || compact(s.Schema) == compact(other.Schema))
}

func compact(schema string) string {
	value := jsontext.Value(strings.TrimPrefix(schema, "\ufeff"))
	_ = value.Compact() // what is not JSON stays as it is
	return string(value)
}
