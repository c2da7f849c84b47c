package gateway

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/gateway/policy"
)

const (
	maxMembersPerConnection = 1024
	maxPatternLength        = 4 << 10
)

type groupMember struct{ group, member string }

// membership is what a member of a KIP-848 group has subscribed to. A heartbeat
// states only what has changed, and the broker would match a pattern against
// real names, so the gateway remembers both and tells the broker the resulting
// topics. Clients state everything again after they reconnect.
type membership struct {
	aliases []string
	pattern *regexp.Regexp
	told    []string
}

func subscriberConsumerGroupHeartbeat(s subscriber, request *kmsg.ConsumerGroupHeartbeatRequest) (*kmsg.ConsumerGroupHeartbeatResponse, error) {
	if err := s.hide(&request.Group); err != nil {
		return nil, err
	}
	key, stated := groupMember{request.Group, request.MemberID}, request.SubscribedTopicNames != nil || request.SubscribedTopicRegex != nil
	m := s.members[key]
	delete(s.members, key)
	if stated && (m == nil || request.MemberEpoch == 0) {
		m = new(membership)
	}
	if m != nil {
		if refusal := m.restate(request); refusal != "" {
			return &kmsg.ConsumerGroupHeartbeatResponse{ErrorCode: kerr.InvalidRegularExpression.Code, ErrorMessage: &refusal}, nil
		}
		request.SubscribedTopicNames, request.SubscribedTopicRegex = nil, nil
		if topics := m.topics(s.rights.Reads); stated || !slices.Equal(topics, m.told) {
			request.SubscribedTopicNames, m.told = topics, topics
		}
	}

	response, err := request.RequestWith(s.ctx, s)
	if err != nil || m == nil || request.MemberEpoch < 0 {
		return response, err
	}
	if response.MemberID != nil && *response.MemberID != "" {
		key.member = *response.MemberID // before version 1, the broker chooses it
	}
	if s.members == nil || len(s.members) >= maxMembersPerConnection {
		s.members = map[groupMember]*membership{}
	}
	s.members[key] = m
	return response, nil
}

// restate says what is wrong with the request's pattern, if anything.
func (m *membership) restate(request *kmsg.ConsumerGroupHeartbeatRequest) (refusal string) {
	if request.SubscribedTopicNames != nil {
		m.aliases = request.SubscribedTopicNames
	}
	switch pattern := request.SubscribedTopicRegex; {
	case pattern == nil:
	case *pattern == "":
		m.pattern = nil
	case len(*pattern) > maxPatternLength:
		return fmt.Sprintf("a pattern has at most %d bytes", maxPatternLength)
	default:
		compiled, err := regexp.Compile(`^(?:` + *pattern + `)$`)
		if err != nil {
			return err.Error()
		}
		m.pattern = compiled
	}
	return ""
}

// topics is never nil, which would mean "unchanged".
func (m *membership) topics(views policy.Views) []string {
	topics := []string{}
	for _, view := range views.All() {
		if slices.Contains(m.aliases, view.Alias) || m.pattern != nil && m.pattern.MatchString(view.Alias) {
			topics = append(topics, view.Topic)
		}
	}
	slices.Sort(topics)
	return topics
}
