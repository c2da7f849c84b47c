package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/password"
)

// ErrExists is a creation that found its object there.
var ErrExists = errors.New("it already exists")

// Kafka keeps credentials as SCRAM users, and their grants as ACLs.
type Kafka struct {
	client *kgo.Client
	self   string
	// claims has the objects that this process has begun to create. Kafka's
	// writes are upserts, so two at once would both seem to succeed.
	claims sync.Map
}

// NewKafka returns the back end for a client that is signed in as self.
func NewKafka(client *kgo.Client, self string) *Kafka { return &Kafka{client: client, self: self} }

// CheckName refuses a name that cannot be managed.
func (k *Kafka) CheckName(credential string) error {
	if credential == k.self {
		return fmt.Errorf("%q is the account that the provider signs in with, which it could lock out; choose another name", credential)
	}
	return CheckCredentialName(credential)
}

type claim struct{ object, credential string }

func (k *Kafka) claim(c claim) (release func(), err error) {
	if _, taken := k.claims.LoadOrStore(c, true); taken {
		return nil, ErrExists
	}
	return func() { k.claims.Delete(c) }, nil
}

// Users returns the SCRAM mechanisms of every user.
func (k *Kafka) Users(ctx context.Context) (map[string][]kadm.ScramMechanism, error) {
	return describeUsers(ctx, k.client, nil)
}

func describeUsers(ctx context.Context, from kmsg.Requestor, only []kmsg.DescribeUserSCRAMCredentialsRequestUser) (map[string][]kadm.ScramMechanism, error) {
	response, err := (&kmsg.DescribeUserSCRAMCredentialsRequest{Users: only}).RequestWith(ctx, from)
	if err != nil {
		return nil, err
	}
	if err := kafka.Error(response.ErrorCode, response.ErrorMessage); err != nil {
		return nil, needs("Describe", "reading SCRAM users", err)
	}
	users := map[string][]kadm.ScramMechanism{}
	for _, user := range response.Results {
		if err := kafka.Error(user.ErrorCode, user.ErrorMessage); err != nil && !errors.Is(err, kerr.ResourceNotFound) {
			return nil, needs("Describe", "reading the SCRAM user "+user.User, err)
		}
		for _, info := range user.CredentialInfos {
			users[user.User] = append(users[user.User], kadm.ScramMechanism(info.Mechanism))
		}
	}
	return users, nil
}

func mechanismsOf(ctx context.Context, from kmsg.Requestor, name string) ([]kadm.ScramMechanism, error) {
	users, err := describeUsers(ctx, from, []kmsg.DescribeUserSCRAMCredentialsRequestUser{{Name: name}})
	return users[name], err
}

// CreateUser adds a SCRAM-SHA-512 user. It calls created once the user exists,
// and returns when every broker knows it.
func (k *Kafka) CreateUser(ctx context.Context, name, secret string, created func()) error {
	release, err := k.claim(claim{"user", name})
	if err != nil {
		return err
	}
	defer release()
	if existing, err := mechanismsOf(ctx, k.client, name); err != nil || len(existing) > 0 {
		return cmp.Or(err, ErrExists)
	}
	upsert := kadm.UpsertSCRAM{User: name, Mechanism: kadm.ScramSha512, Iterations: password.Iterations, Password: secret}
	if err := k.alterUser(ctx, name, nil, []kadm.UpsertSCRAM{upsert}); err != nil {
		return err
	}
	created()
	return k.awaitUser(ctx, name, true)
}

// DeleteUser removes every password of a user, also one that was added by hand.
func (k *Kafka) DeleteUser(ctx context.Context, name string) error {
	mechanisms, err := mechanismsOf(ctx, k.client, name)
	if err != nil {
		return err
	}
	// One at a time: a request may name a user only once.
	for _, mechanism := range mechanisms {
		err := k.alterUser(ctx, name, []kadm.DeleteSCRAM{{User: name, Mechanism: mechanism}}, nil)
		if err != nil && !errors.Is(err, kerr.ResourceNotFound) {
			return err
		}
	}
	return k.awaitUser(ctx, name, false)
}

func (k *Kafka) alterUser(ctx context.Context, name string, deletions []kadm.DeleteSCRAM, upserts []kadm.UpsertSCRAM) error {
	results, err := kadm.NewClient(k.client).AlterUserSCRAMs(ctx, deletions, upserts)
	if err == nil {
		err = results.Error()
	}
	return needs("Alter", "changing the SCRAM user "+name, err)
}

func (k *Kafka) awaitUser(ctx context.Context, name string, present bool) error {
	return kafka.AwaitBrokers(ctx, k.client, func(broker *kgo.Broker) (bool, error) {
		mechanisms, err := mechanismsOf(ctx, broker, name)
		return len(mechanisms) > 0 == present, err
	})
}

// needs says what failed, and names the permission if that was the cause.
func needs(permission, action string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.ClusterAuthorizationFailed):
		return fmt.Errorf("%s needs %s on the cluster: %w", action, permission, err)
	case errors.Is(err, kerr.SecurityDisabled):
		return fmt.Errorf("%s needs a cluster with an authorizer; without one, every user may do everything: %w", action, err)
	}
	return fmt.Errorf("%s: %w", action, err)
}
