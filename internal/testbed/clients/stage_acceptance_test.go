//go:build acceptance

package clients_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/bundle/bundletest"
	"sluice.local/terraform-provider-sluice/internal/poll"
	"sluice.local/terraform-provider-sluice/internal/record"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/testbed/clients/driver"
)

// patience bounds each wait for a client. It is spent only on a failure.
const patience = 45 * time.Second

// A role is the way by which a client reaches the broker.
type role string

const (
	subscriber role = "subscriber"
	relayed    role = "relayed"
	direct     role = "direct"
)

var gatewayRoles = []role{subscriber, relayed}

// A topic is the end of a name, to which a stage adds a beginning of its own.
type topic string

const claimSchema = `{"type":"object","required":["n"],"properties":{"n":{"type":"integer"},"ssn":{"type":"string"}}}`

// With these controls a subscriber reads only rewritten batches, with gaps in their offsets.
var redacting = bundle.Controls{Records: record.Controls{
	SchemaFiltering: true,
	RecordKey:       &record.KeyControl{Action: record.KeyDrop},
	Redactions:      []record.Redaction{{Path: "$.ssn", Replace: new("X")}},
}}

// A stage is where one client plays one scenario in one role. It has topics, a
// group and a gateway of its own.
type stage struct {
	t       *testing.T
	kafka   *testbed.Kafka
	admin   *kadm.Client
	driver  driver.Driver
	role    role
	id      string
	address string
	account testbed.Account
	failure error
}

func newStage(t *testing.T, kafka *testbed.Kafka, client driver.Driver, as role, partitions map[topic]int32) *stage {
	s, policy := newBareStage(t, kafka, as), bundletest.File(t)
	s.driver = client
	s.provide(policy, partitions, claimSchema, redacting)
	if as != direct {
		s.address = acctest.Gateway(t, kafka.Env(), "--bundle", policy.Path).Address
	}
	return s
}

// newBareStage has no topics, gateway or driver yet.
func newBareStage(t *testing.T, kafka *testbed.Kafka, as role) *stage {
	return &stage{t: t, kafka: kafka, admin: acctest.Admin(t, kafka), role: as, id: acctest.Name("s"), address: kafka.Bootstrap[0], account: kafka.Admin}
}

// provide creates topics, and lets a subscriber write each and read it under the controls.
func (s *stage) provide(policy *bundletest.Bundle, partitions map[topic]int32, schema string, controls bundle.Controls) {
	for name, count := range partitions {
		createTopic(s.t, s.kafka, s.realName(name), count)
	}
	if s.role != subscriber {
		return
	}
	var aliases []string
	for name := range partitions {
		policy.Offer(s.nameToRead(name), s.realName(name), schema, controls)
		policy.OfferForWriting(s.nameToWrite(name), s.realName(name))
		aliases = append(aliases, s.nameToRead(name), s.nameToWrite(name))
	}
	s.account.Username, s.account.Password = policy.Subscribe("application", aliases...)
}

// createTopic returns once every partition's leader answers.
func createTopic(t *testing.T, kafka *testbed.Kafka, name string, partitions int32) {
	admin := acctest.Admin(t, kafka)
	must(admin.CreateTopic(t.Context(), partitions, int16(len(kafka.Bootstrap)), nil, name))(t)
	if err := within(t, patience, func(ctx context.Context) (bool, error) {
		ends, err := admin.ListEndOffsets(ctx, name)
		return err == nil && ends.Error() == nil && len(ends[name]) == int(partitions), nil
	}); err != nil {
		t.Fatalf("waiting for the new topic %s: %v", name, err)
	}
}

func within(t *testing.T, limit time.Duration, look func(context.Context) (done bool, err error)) error {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	return poll.Until(ctx, func() (bool, error) { return look(ctx) })
}

func (s *stage) realName(name topic) string    { return s.id + ".real." + string(name) }
func (s *stage) nameToRead(name topic) string  { return s.aliasIn("read", name) }
func (s *stage) nameToWrite(name topic) string { return s.aliasIn("write", name) }

func (s *stage) aliasIn(direction string, name topic) string {
	if s.role != subscriber {
		return s.realName(name)
	}
	return strings.Join([]string{s.id, direction, string(name)}, ".")
}

// play returns why the scenario failed. That is not yet a failure of the test,
// since the client may do no better without the gateway.
func (s *stage) play(scenario func(*stage)) error {
	over := make(chan struct{})
	go func() {
		defer close(over)
		scenario(s)
	}()
	<-over
	return s.failure
}

// failf ends the scenario.
func (s *stage) failf(format string, args ...any) {
	s.failure = fmt.Errorf(format, args...)
	runtime.Goexit()
}

func (s *stage) check(doing string, err error) {
	if err != nil {
		s.failf("%s: %w", doing, err)
	}
}

func (s *stage) await(what string, look func(context.Context) (done bool, err error)) {
	s.check("waiting until "+what, within(s.t, patience, look))
}

// direct returns a client of the broker itself, which writes to the partition that a record names,
// with the one codec that every client has.
func (s *stage) direct(options ...kgo.Opt) *kgo.Client {
	options = append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.GzipCompression()))
	return acctest.Client(s.t, s.kafka.Bootstrap[0], s.kafka.Admin, options...)
}
