package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/password"
)

// scramKeys has a user's iteration counts. They are all that Kafka tells of a
// password, so each new one gets a count of its own, which no tool has as its
// default. That shows when a broker has it, and when someone has replaced it.
type scramKeys map[kadm.ScramMechanism]int32

const iterationChoices = 400

func (k *Kafka) nextIterations(keys scramKeys) int32 {
	// kfake tells every client this count, whichever it has stored.
	if k.embedded {
		return password.Iterations
	}
	for {
		if count := password.Iterations + 1 + rand.Int32N(iterationChoices); count != keys[kadm.ScramSha512] {
			return count
		}
	}
}

func scramKeyID(mechanism kadm.ScramMechanism, iterations int32) string {
	return fmt.Sprintf("%s/%d", mechanism, iterations)
}

func (keys scramKeys) ids() (ids []string) {
	for mechanism, iterations := range keys {
		ids = append(ids, scramKeyID(mechanism, iterations))
	}
	slices.Sort(ids)
	return ids
}

func describeUsers(ctx context.Context, from kmsg.Requestor, only []kmsg.DescribeUserSCRAMCredentialsRequestUser) (map[string]scramKeys, error) {
	response, err := (&kmsg.DescribeUserSCRAMCredentialsRequest{Users: only}).RequestWith(ctx, from)
	if err != nil {
		return nil, err
	}
	if err := kafka.Error(response.ErrorCode, response.ErrorMessage); err != nil {
		return nil, needs("Describe", "reading SCRAM users", err)
	}
	users := map[string]scramKeys{}
	for _, user := range response.Results {
		if err := kafka.Error(user.ErrorCode, user.ErrorMessage); err != nil && !errors.Is(err, kerr.ResourceNotFound) {
			return nil, needs("Describe", "reading the SCRAM user "+user.User, err)
		}
		users[user.User] = scramKeys{}
		for _, info := range user.CredentialInfos {
			users[user.User][kadm.ScramMechanism(info.Mechanism)] = info.Iterations
		}
	}
	return users, nil
}

func scramKeysOf(ctx context.Context, from kmsg.Requestor, name string) (scramKeys, error) {
	users, err := describeUsers(ctx, from, []kmsg.DescribeUserSCRAMCredentialsRequestUser{{Name: name}})
	return users[name], err
}

// CreateCredential implements BackEnd. ACLs that already name the user count
// as the credential existing: it would not start without access.
func (k *Kafka) CreateCredential(ctx context.Context, name, secret string, saved func(Credential)) error {
	release, err := k.newUsers.take(name)
	if err != nil {
		return err
	}
	defer release()
	if keys, err := scramKeysOf(ctx, k.client, name); err != nil || len(keys) > 0 {
		return cmp.Or(err, ErrExists)
	}
	listed, err := k.firstListing()
	if len(listed[name]) > 0 {
		err = k.checkNoACLs(ctx, name) // a replacement has deleted them since
	}
	if err == nil {
		err = k.setPassword(ctx, name, secret, scramKeys{}, saved)
	}
	if err == nil {
		k.bare.Store(name, true)
	}
	return err
}

// Rotate implements BackEnd.
func (k *Kafka) Rotate(ctx context.Context, id Identity, secret string, saved func(Credential)) error {
	keys, err := scramKeysOf(ctx, k.client, id.Name)
	if err != nil {
		return err
	}
	return k.setPassword(ctx, id.Name, secret, keys, saved)
}

func (k *Kafka) setPassword(ctx context.Context, name, secret string, old scramKeys, saved func(Credential)) error {
	upsert := kadm.UpsertSCRAM{User: name, Mechanism: kadm.ScramSha512, Iterations: k.nextIterations(old), Password: secret}
	if err := write(ctx, k.upserts, upsert); err != nil {
		return needs("Alter", "setting the password of "+name, err)
	}
	credential := Credential{Identity: userIdentity(name), Keys: []string{scramKeyID(upsert.Mechanism, upsert.Iterations)}}
	saved(credential)
	delete(old, upsert.Mechanism)
	return k.prune(ctx, credential, old)
}

func (k *Kafka) upsertUsers(ctx context.Context, upserts []kadm.UpsertSCRAM) ([]error, error) {
	results, err := kadm.NewClient(k.writer).AlterUserSCRAMs(ctx, nil, upserts)
	refusals := make([]error, len(upserts))
	for i, upsert := range upserts {
		refusals[i] = results[upsert.User].Err
	}
	return refusals, err
}

func (k *Kafka) deleteUsers(ctx context.Context, deletions []kadm.DeleteSCRAM) ([]error, error) {
	results, err := kadm.NewClient(k.writer).AlterUserSCRAMs(ctx, deletions, nil)
	refusals := make([]error, len(deletions))
	for i, deletion := range deletions {
		refusals[i] = results[deletion.User].Err
	}
	return refusals, err
}

// RemoveOtherKeys implements BackEnd.
func (k *Kafka) RemoveOtherKeys(ctx context.Context, credential Credential) error {
	keys, err := scramKeysOf(ctx, k.client, credential.Name)
	if err != nil {
		return err
	}
	return k.prune(ctx, credential, keys)
}

// prune deletes those of keys that are not the credential's, and waits until every broker has only the credential's.
func (k *Kafka) prune(ctx context.Context, credential Credential, keys scramKeys) error {
	// One at a time: a request may name a user only once.
	for mechanism, iterations := range keys {
		if slices.Contains(credential.Keys, scramKeyID(mechanism, iterations)) {
			continue
		}
		err := write(ctx, k.userDeletions, kadm.DeleteSCRAM{User: credential.Name, Mechanism: mechanism})
		if err != nil && !errors.Is(err, kerr.ResourceNotFound) {
			return needs("Alter", "deleting a password of "+credential.Name, err)
		}
	}
	wanted := slices.Sorted(slices.Values(credential.Keys))
	err := kafka.AwaitBrokers(ctx, k.client, func(broker *kgo.Broker) (bool, error) {
		seen, err := scramKeysOf(ctx, broker, credential.Name)
		return slices.Equal(seen.ids(), wanted), err
	})
	return needs("Describe", "waiting for the brokers to show the passwords of "+credential.Name, err)
}

// DeleteCredential implements BackEnd.
func (k *Kafka) DeleteCredential(ctx context.Context, id Identity) error {
	k.bare.Delete(id.Name)
	if err := k.SetPolicy(ctx, id, nil); err != nil {
		return err
	}
	return k.RemoveOtherKeys(ctx, Credential{Identity: id})
}
