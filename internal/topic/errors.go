package topic

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// ExistsError is a topic that was to be created, but is there already.
type ExistsError struct{ Name string }

func (e *ExistsError) Error() string { return fmt.Sprintf("topic %q already exists", e.Name) }

// RecreatedError is a topic that has the name of an owned one, but another id.
type RecreatedError struct {
	Name         string
	Owned, Found ID
}

func (e *RecreatedError) Error() string {
	return fmt.Sprintf("topic %q was deleted and created again by someone else: its id is now %s, not %s", e.Name, e.Found, e.Owned)
}

// DeletionError refuses to delete a topic that holds records, or might.
type DeletionError struct{ error }

// ExpiryError refuses settings that would erase records, or might.
type ExpiryError struct{ error }

// CollisionError explains why two names cannot both exist.
func CollisionError(name, other string) error {
	return fmt.Errorf("topic %q collides with %q, since Kafka takes '.' and '_' for the same character; choose another name", name, other)
}

// action is something done to a topic, with the permission that it takes.
type action struct{ verb, permission string }

var (
	describing      = action{"describe", "Describe on the topic"}
	readingConfig   = action{"read the settings of", "DescribeConfigs on the topic"}
	measuring       = action{"measure", "Describe on the cluster"}
	creating        = action{"create", "Create on the topic"}
	configuring     = action{"change the settings of", "AlterConfigs on the topic"}
	growing         = action{"add partitions to", "Alter on the topic"}
	movingReplicas  = action{"change the replicas of", "Alter and Describe on the cluster"}
	deleting        = action{"delete", "Delete on the topic"}
	errLeftOut      = errors.New("the broker left it out of its answer; try again")
	errNoIDs        = errors.New("the broker gives topics no id, so Sluice cannot tell its own from another's; use Kafka 2.8 or later")
	errPartialReply = errors.New("the broker's answer is incomplete; try again")
)

// failed names the topic and, after a denial, the permission. It is nil if err is.
func (a action) failed(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case denied(err):
		return fmt.Errorf("cannot %s topic %q: the provider's account needs the permission %s (%w)", a.verb, name, a.permission, err)
	}
	return fmt.Errorf("cannot %s topic %q: %w", a.verb, name, err)
}

func denied(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.ClusterAuthorizationFailed)
}

// refused reports whether a broker has answered with a lasting no.
func refused(err error) bool {
	answer, answered := errors.AsType[*kerr.Error](err)
	return answered && !answer.Retriable
}
