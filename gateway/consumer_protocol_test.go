package gateway

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"sluice.local/terraform-provider-sluice/internal/testbed/property"
)

// Renaming the bytes must equal encoding the renamed value, whatever a newer client appends.
func TestRenamingChangesOnlyTheTopics(t *testing.T) {
	rename := func(topic string) (string, bool) { return "real." + topic, !strings.HasPrefix(topic, "x") }
	property.Check(t, func(rt *rapid.T) {
		version := rapid.Int16Range(0, 3).Draw(rt, "version")
		topics := rapid.SliceOfN(rapid.StringMatching(`[abx]{1,3}`), 0, 4).Draw(rt, "topics")
		partitions := rapid.SliceOfN(rapid.Int32(), 0, 3).Draw(rt, "partitions")
		userData, newer := rapid.SliceOf(rapid.Byte()).Draw(rt, "user data"), rapid.SliceOf(rapid.Byte()).Draw(rt, "newer fields")
		encode := func(topics []string) (subscription, assignment []byte) {
			s := kmsg.ConsumerMemberMetadata{Version: version, Topics: topics, UserData: userData}
			a := kmsg.ConsumerMemberAssignment{Version: version, UserData: userData}
			for _, topic := range topics {
				s.OwnedPartitions = append(s.OwnedPartitions, kmsg.ConsumerMemberMetadataOwnedPartition{Topic: topic, Partitions: partitions})
				a.Topics = append(a.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: topic, Partitions: partitions})
			}
			return slices.Concat(s.AppendTo(nil), newer), slices.Concat(a.AppendTo(nil), newer)
		}
		var renamed []string
		for _, topic := range topics {
			if name, kept := rename(topic); kept {
				renamed = append(renamed, name)
			}
		}

		subscription, assignment := encode(topics)
		wantSubscription, wantAssignment := encode(renamed)
		if err := renameSubscription(&subscription, rename); err != nil || !bytes.Equal(subscription, wantSubscription) {
			rt.Fatalf("subscription: got %q, %v; want %q", subscription, err, wantSubscription)
		}
		if err := renameAssignment(&assignment, rename); err != nil || !bytes.Equal(assignment, wantAssignment) {
			rt.Fatalf("assignment: got %q, %v; want %q", assignment, err, wantAssignment)
		}
	})
}

func TestASubscriptionMayEndBeforeItsOwnedPartitions(t *testing.T) {
	encode := func(topic string) []byte {
		encoded := (&kmsg.ConsumerMemberMetadata{Topics: []string{topic}}).AppendTo(nil)
		encoded[1] = 1 // the version
		return encoded
	}
	subscription := encode("alias")
	err := renameSubscription(&subscription, func(string) (string, bool) { return "real", true })
	if want := encode("real"); err != nil || !bytes.Equal(subscription, want) {
		t.Errorf("got %q, %v; want %q", subscription, err, want)
	}
}

func TestScrubbingReachesEveryDepth(t *testing.T) {
	response := &kmsg.ProduceResponse{Version: 12, Topics: []kmsg.ProduceResponseTopic{{Partitions: make([]kmsg.ProduceResponseTopicPartition, 1)}}}
	clean := response.AppendTo(nil)
	response.UnknownTags.Set(9, []byte("address"))
	response.Topics[0].Partitions[0].UnknownTags.Set(9, []byte("name"))
	response.Topics[0].Partitions[0].ErrorMessage = new("name")
	if scrub(response); !bytes.Equal(response.AppendTo(nil), clean) {
		t.Errorf("got %q", response.AppendTo(nil))
	}
}
