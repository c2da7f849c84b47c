package gateway

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// classicGroupsOnly refuses KIP-848 groups, whose topic ids and patterns are not translated.
func classicGroupsOnly(*session, *kmsg.ConsumerGroupHeartbeatRequest) (*kmsg.ConsumerGroupHeartbeatResponse, error) {
	return &kmsg.ConsumerGroupHeartbeatResponse{
		ErrorCode:    kerr.UnsupportedVersion.Code,
		ErrorMessage: new("Subscribers cannot use this group protocol yet; set group.protocol=classic"),
	}, nil
}
