// Package topic reconciles Kafka topics without losing records by accident.
//
// A caller states a Goal for the topics that it owns. Admin.Plan shows and
// checks the Changes that lead there, and Admin.Apply works them out afresh,
// checks them again and makes them. A topic is owned by its ID, never by its
// name alone.
package topic

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ID tells a topic from an earlier or later one of the same name.
type ID [16]byte

// String spells the id as Kafka's tools do.
func (id ID) String() string { return base64.RawURLEncoding.EncodeToString(id[:]) }

// ParseID is the inverse of String.
func ParseID(text string) (ID, error) {
	decoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(decoded) != len(ID{}) {
		return ID{}, fmt.Errorf("%q is not a topic id", text)
	}
	return ID(decoded), nil
}

// Owned is the topics that a caller has created or imported, by name.
type Owned map[string]ID

func (o Owned) names() []string { return slices.Sorted(maps.Keys(o)) }

// Topic is a topic as a broker describes it.
type Topic struct {
	Name       string
	ID         ID
	Partitions []Partition // by index
	// Overrides is the settings made on the topic itself; Effective adds the defaults.
	Overrides, Effective map[string]string
}

// Partition is where one partition lives.
type Partition struct {
	Leader      int32 // -1 if there is none
	LeaderEpoch int32
	// Replicas starts with the preferred leader. While Moving, it is the move's target.
	Replicas []int32
	InSync   []int32
	Moving   bool
}

// ReplicationFactor returns the number of replicas that all partitions of the
// topics have, or 0 if they differ.
func ReplicationFactor(topics ...*Topic) int16 {
	factor := 0
	for _, t := range topics {
		for _, p := range t.Partitions {
			if factor != 0 && factor != len(p.Replicas) {
				return 0
			}
			factor = len(p.Replicas)
		}
	}
	return int16(factor)
}

// Spec is what a topic should be.
type Spec struct {
	Name       string
	Partitions int32
	// MorePartitionsAllowed accepts a topic that someone has grown.
	MorePartitionsAllowed bool
	// ReplicationFactor 0 leaves the choice to the broker.
	ReplicationFactor int16
	// Config has the declared keys. Any other key belongs to someone else.
	Config map[string]string
}

// CollisionKey is equal for names that Kafka refuses to hold side by side.
func CollisionKey(name string) string { return strings.ReplaceAll(name, ".", "_") }
