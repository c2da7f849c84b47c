package testbed

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// NewClient returns a client of any address, such as the gateway's, that signs
// in by SCRAM-SHA-512. The caller closes it.
func NewClient(address string, account Account, options ...kgo.Opt) (*kgo.Client, error) {
	mechanism := scram.Auth{User: account.Username, Pass: account.Password}.AsSha512Mechanism()
	return kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(address), kgo.SASL(mechanism)}, options...)...)
}

// Client is NewClient for the cluster's own brokers.
func (k *Kafka) Client(account Account, options ...kgo.Opt) (*kgo.Client, error) {
	return NewClient(k.Bootstrap[0], account, append([]kgo.Opt{kgo.SeedBrokers(k.Bootstrap...)}, options...)...)
}

// CreateUser adds a SCRAM-SHA-512 and SCRAM-SHA-256 user without any ACL, and
// returns once every broker lets it in.
func (k *Kafka) CreateUser(ctx context.Context, username string) (Account, error) {
	client, err := k.Client(k.Admin)
	if err != nil {
		return Account{}, err
	}
	defer client.Close()

	account := newAccount(username)
	// Kafka refuses two changes to one user in a request. SHA-512 goes last,
	// since that is the one awaited.
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		altered, err := kadm.NewClient(client).AlterUserSCRAMs(ctx, nil, []kadm.UpsertSCRAM{
			{User: username, Mechanism: mechanism, Iterations: 4096, Password: account.Password},
		})
		if err := errors.Join(err, altered.Error()); err != nil {
			return Account{}, fmt.Errorf("creating user %s: %w", username, err)
		}
	}
	for _, address := range k.Bootstrap {
		err := poll(ctx, func(ctx context.Context) error {
			_, err := brokersKnownTo(ctx, address, account)
			return err
		})
		if err != nil {
			return Account{}, fmt.Errorf("signing in as new user %s: %w", username, err)
		}
	}
	return account, nil
}

// brokersKnownTo asks the broker at address, and no other, for the brokers' ids.
func brokersKnownTo(ctx context.Context, address string, account Account) ([]int32, error) {
	client, err := NewClient(address, account)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // Nil would ask for all topics.
	response, err := request.RequestWith(ctx, client.SeedBrokers()[0])
	if err != nil {
		return nil, err
	}
	var ids []int32
	for _, b := range response.Brokers {
		ids = append(ids, b.NodeID)
	}
	return ids, nil
}
