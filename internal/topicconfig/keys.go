// Package topicconfig knows Kafka's topic settings: their types, how a broker
// reads their values, and where their defaults come from.
package topicconfig

import (
	"maps"
	"slices"
)

// Type is the type that a broker parses a value as.
type Type int

// The types of topic setting.
const (
	Text Type = iota
	Integer
	Decimal
	Boolean
	List
)

// brokerKey is a broker setting that gives a topic setting its default.
type brokerKey struct {
	name  string
	scale int64 // what turns the broker's unit into the topic's
}

type key struct {
	valueType Type
	defaults  []brokerKey // by precedence
}

const (
	minute = 60_000
	hour   = 60 * minute
)

func from(name string) []brokerKey { return []brokerKey{{name, 1}} }

var keys = map[string]key{
	"cleanup.policy":                          {List, from("log.cleanup.policy")},
	"compression.gzip.level":                  {Integer, from("compression.gzip.level")},
	"compression.lz4.level":                   {Integer, from("compression.lz4.level")},
	"compression.type":                        {Text, from("compression.type")},
	"compression.zstd.level":                  {Integer, from("compression.zstd.level")},
	"delete.retention.ms":                     {Integer, from("log.cleaner.delete.retention.ms")},
	"errors.deadletterqueue.group.enable":     {Boolean, nil},
	"file.delete.delay.ms":                    {Integer, from("log.segment.delete.delay.ms")},
	"flush.messages":                          {Integer, from("log.flush.interval.messages")},
	"flush.ms":                                {Integer, []brokerKey{{"log.flush.interval.ms", 1}, {"log.flush.scheduler.interval.ms", 1}}},
	"follower.replication.throttled.replicas": {List, nil},
	"index.interval.bytes":                    {Integer, from("log.index.interval.bytes")},
	"leader.replication.throttled.replicas":   {List, nil},
	"local.retention.bytes":                   {Integer, from("log.local.retention.bytes")},
	"local.retention.ms":                      {Integer, from("log.local.retention.ms")},
	"max.compaction.lag.ms":                   {Integer, from("log.cleaner.max.compaction.lag.ms")},
	"max.decompressed.message.bytes":          {Integer, from("max.decompressed.message.bytes")},
	"max.message.bytes":                       {Integer, from("message.max.bytes")},
	"message.downconversion.enable":           {Boolean, from("log.message.downconversion.enable")},
	"message.timestamp.after.max.ms":          {Integer, from("log.message.timestamp.after.max.ms")},
	"message.timestamp.before.max.ms":         {Integer, from("log.message.timestamp.before.max.ms")},
	"message.timestamp.difference.max.ms":     {Integer, from("log.message.timestamp.difference.max.ms")},
	"message.timestamp.type":                  {Text, from("log.message.timestamp.type")},
	"min.cleanable.dirty.ratio":               {Decimal, from("log.cleaner.min.cleanable.ratio")},
	"min.compaction.lag.ms":                   {Integer, from("log.cleaner.min.compaction.lag.ms")},
	"min.insync.replicas":                     {Integer, from("min.insync.replicas")},
	"preallocate":                             {Boolean, from("log.preallocate")},
	"remote.copy.lag.bytes":                   {Integer, from("log.remote.copy.lag.bytes")},
	"remote.copy.lag.ms":                      {Integer, from("log.remote.copy.lag.ms")},
	"remote.log.copy.disable":                 {Boolean, nil},
	"remote.log.delete.on.disable":            {Boolean, nil},
	"remote.storage.enable":                   {Boolean, nil},
	"retention.bytes":                         {Integer, from("log.retention.bytes")},
	"retention.ms":                            {Integer, []brokerKey{{"log.retention.ms", 1}, {"log.retention.minutes", minute}, {"log.retention.hours", hour}}},
	"segment.bytes":                           {Integer, from("log.segment.bytes")},
	"segment.index.bytes":                     {Integer, from("log.index.size.max.bytes")},
	"segment.jitter.ms":                       {Integer, []brokerKey{{"log.roll.jitter.ms", 1}, {"log.roll.jitter.hours", hour}}},
	"segment.ms":                              {Integer, []brokerKey{{"log.roll.ms", 1}, {"log.roll.hours", hour}}},
	"unclean.leader.election.enable":          {Boolean, from("unclean.leader.election.enable")},
}

// TypeOf returns a key's type. A key that only some vendor knows is Text.
func TypeOf(name string) (t Type, known bool) {
	k, known := keys[name]
	return k.valueType, known
}

// Keys lists Apache Kafka's topic settings.
func Keys() []string { return slices.Sorted(maps.Keys(keys)) }

// ForBrokerKey returns the topic setting whose default a broker setting is.
// Only the first of a key's defaults can change on a running broker.
func ForBrokerKey(brokerName string) (name string, found bool) {
	for name, k := range keys {
		if len(k.defaults) > 0 && k.defaults[0].name == brokerName {
			return name, true
		}
	}
	return "", false
}
