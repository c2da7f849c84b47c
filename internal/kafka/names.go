package kafka

import (
	"fmt"
	"regexp"
	"strings"
)

// ReservedPrefix begins the topics, groups and transactional ids that belong to Sluice itself.
const ReservedPrefix = "_sluice"

// SubscriberPrefix begins subscribers' groups and transactional ids. The bundle's
// transactional id is outside it, so that a gateway cannot fence its writers.
const SubscriberPrefix = ReservedPrefix + ".app_"

// MaxTopicName is the length of the longest name that Kafka takes.
const MaxTopicName = 249

var topicCharacters = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

// IsReserved reports whether a topic belongs to Sluice or to Kafka. Kafka takes
// "." and "_" for the same character, so ".sluice" would block "_sluice".
func IsReserved(topic string) bool {
	switch topic {
	case "__consumer_offsets", "__transaction_state", "__share_group_state", "__cluster_metadata", "__remote_log_metadata":
		return true
	}
	return strings.HasPrefix(strings.ReplaceAll(topic, ".", "_"), ReservedPrefix)
}

// CheckTopicSyntax refuses a name that Kafka would.
func CheckTopicSyntax(name string) error {
	if !topicCharacters.MatchString(name) || len(name) > MaxTopicName || name == "." || name == ".." {
		return fmt.Errorf("%q is not a topic name: use 1 to %d ASCII letters, digits, '.', '_' and '-'", name, MaxTopicName)
	}
	return nil
}

// CheckTopicName also refuses the names that no resource may use.
func CheckTopicName(name string) error {
	if IsReserved(name) {
		return fmt.Errorf("%q is reserved: Kafka's internal topics and names that begin with %s cannot be used; choose another name", name, ReservedPrefix)
	}
	return CheckTopicSyntax(name)
}
