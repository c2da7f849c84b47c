//go:build acceptance

package access_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/ibm"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	cloud "sluice.local/terraform-provider-sluice/internal/testbed/ibm"
)

// action is something that a client does. id is a group or a transactional id.
type action struct{ verb, topic, id string }

func signIn() action                       { return action{verb: "sign in"} }
func produce(topic string) action          { return action{"produce", topic, ""} }
func transact(topic, id string) action     { return action{"transact", topic, id} }
func consume(topic string) action          { return action{"consume", topic, ""} }
func consumeIn(topic, group string) action { return action{"consume", topic, group} }
func configure(topic string) action        { return action{"configure", topic, ""} }

// allows asks the stand-in, or else tries it with a real client.
func (g *target) allows(who login, a action) (bool, error) {
	a.topic, a.id = g.expand(a.topic), g.expand(a.id)
	switch {
	case g.standIn != nil && a == signIn():
		_, err := ibm.SignIn(g.console.Config.TokenURL, who.Password)
		return err == nil, nil
	case g.standIn != nil:
		return g.standIn.Allows(who.Password, a.needs()...), nil
	}
	err := g.try(who, a)
	refusals := []error{
		kerr.SaslAuthenticationFailed, kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed,
		kerr.TransactionalIDAuthorizationFailed, kerr.ClusterAuthorizationFailed,
	}
	if slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
		return false, nil
	}
	return err == nil, err
}

// needs is Event Streams' table of roles.
func (a action) needs() []cloud.Need {
	role := map[string]string{"produce": "Writer", "transact": "Writer", "consume": "Reader", "configure": "Manager"}[a.verb]
	needs := []cloud.Need{{Role: role, ResourceType: "topic", Resource: a.topic}}
	if a.id != "" {
		needs = append(needs, cloud.Need{Role: role, ResourceType: map[string]string{"transact": "txnid", "consume": "group"}[a.verb], Resource: a.id})
	}
	return needs
}

// client connects with the credential's own client settings.
func (g *target) client(who login, options ...kgo.Opt) *kgo.Client {
	env := slices.Clone(g.env)
	for line := range strings.Lines(who.Librdkafka) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		env = append(env, kafka.Settings.Variable(strings.ReplaceAll(key, ".", "_"))+"="+value)
	}
	config, err := kafka.ParseConfig(testbed.Values(kafka.Settings, append(env, "SLUICE_KAFKA_SASL_PASSWORD="+who.Password)))
	g.check(err)
	client, err := config.NewClient(options...)
	g.check(err)
	return client
}

func (g *target) try(who login, a action) error {
	ctx, cancel := context.WithTimeout(g.t.Context(), 45*time.Second)
	defer cancel()
	options := []kgo.Opt{kgo.FetchMaxWait(100 * time.Millisecond), kgo.MetadataMinAge(100 * time.Millisecond)}
	switch {
	case a.verb == "transact":
		options = append(options, kgo.TransactionalID(a.id))
	case a.verb == "consume" && a.id != "":
		options = append(options, kgo.ConsumeTopics(a.topic), kgo.ConsumerGroup(a.id), kgo.DisableAutoCommit())
	case a.verb == "consume":
		options = append(options, kgo.ConsumeTopics(a.topic))
	}
	client := g.client(who, options...)
	defer client.Close()
	write := func() error {
		return client.ProduceSync(ctx, &kgo.Record{Topic: a.topic, Value: []byte("{}")}).FirstErr()
	}

	switch a.verb {
	case "produce":
		return write()
	case "transact":
		if err := client.BeginTransaction(); err != nil {
			return err
		}
		if err := write(); err != nil {
			return err
		}
		return client.EndTransaction(ctx, kgo.TryCommit)
	case "consume":
		if err := client.PollRecords(ctx, 1).Err(); err != nil || a.id == "" {
			return err
		}
		return client.CommitUncommittedOffsets(ctx)
	case "configure":
		results, err := kadm.NewClient(client).ValidateAlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: "retention.ms", Value: new("86400000")}}, a.topic)
		if err != nil {
			return err
		}
		return results[0].Err
	}
	return client.Ping(ctx)
}

// seed gives a consumer something to receive.
func (g *target) seed(topic string) {
	client, err := g.connection().NewClient()
	g.check(err)
	defer client.Close()
	g.check(client.ProduceSync(g.t.Context(), &kgo.Record{Topic: g.expand(topic), Value: []byte("{}")}).FirstErr())
}
