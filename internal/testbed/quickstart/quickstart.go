// Package quickstart applies examples/quickstart and acts on it as its users
// would, for the demo and for the acceptance test.
package quickstart

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
	"sluice.local/terraform-provider-sluice/internal/testbed"
)

// What the configuration declares.
const (
	Topic             = "ingest.acme.clinic-1.claims.in"
	NotificationTopic = "ingest.acme.clinic-1.claims.notification"
	Alias             = "claims.research"
	KeyVariable       = "SLUICE_KEY_RESEARCH"
	Retention         = "259200000"
	TwoWeeks          = "1209600000"
)

// Sample records. The first has a field that the schema does not list.
const (
	Claim        = `{"id":"claim-0001","status":"open","patient":{"name":"Test Patient","ssn":"000-12-3456","phone":"555-0100"},"lines":[],"total":120.50}`
	InvalidClaim = `{"id":"claim-0002","status":"lost","patient":{"name":"Test Patient","ssn":"000-12-3456"},"lines":[],"total":80}`
)

// Accounts are the configuration's outputs.
type Accounts struct {
	Integrator testbed.Account `json:"integrator"`
	Subscriber testbed.Account `json:"subscriber"`
	Gateway    testbed.Account `json:"gateway"`
}

// Apply applies the configuration in an initialized workspace.
func Apply(ctx context.Context, workspace *testbed.Workspace) (Accounts, error) {
	if _, err := workspace.Apply(ctx); err != nil {
		return Accounts{}, err
	}
	return testbed.Outputs[Accounts](ctx, workspace)
}

// Write produces values to partition 0 of the stream, keyed by the patient's number.
func Write(ctx context.Context, address string, account testbed.Account, values ...string) error {
	client, err := testbed.NewClient(address, account, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	if err != nil {
		return err
	}
	defer client.Close()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: Topic, Key: []byte("000-12-3456"), Value: []byte(value)})
	}
	return client.ProduceSync(ctx, records...).FirstErr()
}

// Read consumes from the start of a topic in a group, until it has count records or an error.
func Read(ctx context.Context, address string, account testbed.Account, topic, group string, count int) ([]*kgo.Record, error) {
	client, err := testbed.NewClient(address, account, kgo.ConsumeTopics(topic), kgo.ConsumerGroup(group))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	var records []*kgo.Record
	for len(records) < count && err == nil {
		fetches := client.PollFetches(ctx)
		records, err = append(records, fetches.Records()...), fetches.Err()
	}
	return records, err
}

// SetRetention changes the stream's retention by hand, and returns the error as the client gets it.
func SetRetention(ctx context.Context, admin *kadm.Client, milliseconds string) error {
	results, err := admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: "retention.ms", Value: &milliseconds}}, Topic)
	if err != nil {
		return err
	}
	if err := withMessage(results[0].Err, results[0].ErrMessage); err != nil {
		return err
	}
	return poll.Until(ctx, func() (bool, error) {
		current, err := CurrentRetention(ctx, admin)
		return current == milliseconds, err
	})
}

// CurrentRetention reads the stream's retention.
func CurrentRetention(ctx context.Context, admin *kadm.Client) (string, error) {
	described, err := admin.DescribeTopicConfigs(ctx, Topic)
	if err != nil {
		return "", err
	}
	for _, config := range described[0].Configs {
		if config.Key == "retention.ms" {
			return config.MaybeValue(), nil
		}
	}
	return "", errors.Join(described[0].Err, fmt.Errorf("%s has no retention.ms", Topic))
}

// CreateTopic creates a topic by hand, and returns the error as the client gets it.
func CreateTopic(ctx context.Context, admin *kadm.Client, name string, partitions int32) error {
	created, err := admin.CreateTopic(ctx, partitions, 1, nil, name)
	return withMessage(err, created.ErrMessage)
}

func withMessage(err error, message string) error {
	if code, answered := errors.AsType[*kerr.Error](err); answered {
		return kafka.Error(code.Code, &message)
	}
	return err
}

// PlanWithRetention plans the configuration with another retention, and then puts it back.
func PlanWithRetention(ctx context.Context, workspace *testbed.Workspace, milliseconds string) (testbed.Result, error) {
	if err := workspace.Edit("main.tf", Retention, milliseconds); err != nil {
		return testbed.Result{}, err
	}
	result, err := workspace.Plan(ctx)
	return result, errors.Join(err, workspace.Edit("main.tf", milliseconds, Retention))
}

// Unwrap undoes the line breaks that Terraform puts into a message.
func Unwrap(output string) string { return strings.Join(strings.Fields(output), " ") }
