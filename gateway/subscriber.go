package gateway

import (
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/gateway/policy"
	"sluice.local/terraform-provider-sluice/internal/kafka"
)

const maxHiddenID = 1024

// hiddenTopic answers every name that is not one of the subscriber's aliases, so
// that a topic that it may not see looks the same as one that does not exist.
var hiddenTopic = kerr.TopicAuthorizationFailed.Code

// subscriber is a session, with what its application may see at this moment.
type subscriber struct {
	*session
	rights *policy.Application
}

// subscribed is decoded, for a subscriber's handler.
func subscribed[Request kmsg.Request, Response kmsg.Response](handle func(subscriber, Request) (Response, error)) handler {
	return decoded(func(s *session, request Request) (response Response, err error) {
		current, err := s.asSubscriber()
		if err != nil {
			return response, err
		}
		return handle(current, request)
	})
}

func (s *session) asSubscriber() (subscriber, error) {
	current := s.policies.Current()
	if err := errors.Join(outdated(current), s.expired()); err != nil {
		return subscriber{}, err
	}
	rights := current.Application(s.application.Name)
	if rights == nil || rights.UID != s.application.UID || !s.stillProves(current, rights) {
		return subscriber{}, errors.New("the application has been removed, or no longer accepts what it signed in with")
	}
	return subscriber{s, rights}, nil
}

// hide moves group and transactional ids into the application's own part of the
// cluster's. Uids have one length, so no two applications' prefixes overlap.
func (s subscriber) hide(ids ...*string) error {
	for _, id := range ids {
		if id == nil { // a producer without transactions
			continue
		}
		if *id == "" || len(*id) > maxHiddenID {
			return fmt.Errorf("a subscriber's group or transactional id has 1 to %d bytes", maxHiddenID)
		}
		*id = s.prefix() + *id
	}
	return nil
}

// hideAll is hide for a list.
func (s subscriber) hideAll(ids []string) error {
	for i := range ids {
		if err := s.hide(&ids[i]); err != nil {
			return err
		}
	}
	return nil
}

// reveal undoes hide, and reports whether the id is the application's.
func (s subscriber) reveal(id *string) (own bool) {
	*id, own = strings.CutPrefix(*id, s.prefix())
	return own
}

func (s subscriber) prefix() string { return kafka.SubscriberPrefix + s.rights.UID + "." }

// toReal gives a request's topics their real names, and sets aside those that are not aliases among the views.
func toReal[Topic any](views policy.Views, topics *[]Topic, name func(*Topic) *string) (hidden []Topic) {
	return renameAll(topics, name, views.TopicOf)
}

// toAlias gives a response's topics their aliases, and drops those that have none.
func toAlias[Topic any](views policy.Views, topics *[]Topic, name func(*Topic) *string) {
	renameAll(topics, name, views.AliasOf)
}

// renameAll never turns a list into nil, which some requests take to mean "all".
func renameAll[Topic any](topics *[]Topic, name func(*Topic) *string, rename renamer) (nameless []Topic) {
	renamed := (*topics)[:0]
	for _, topic := range *topics {
		if other, ok := rename(*name(&topic)); ok {
			*name(&topic) = other
			renamed = append(renamed, topic)
		} else {
			nameless = append(nameless, topic)
		}
	}
	*topics = renamed
	return nameless
}
