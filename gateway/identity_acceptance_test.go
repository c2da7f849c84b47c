//go:build acceptance

package gateway_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

// upstreamAt points the gateway at another of the broker's listeners.
func upstreamAt(address string, env ...string) func(*world) {
	return func(w *world) {
		w.env = append(w.env, "SLUICE_KAFKA_BOOTSTRAP_SERVERS="+address, "SLUICE_KAFKA_TLS=true", "SLUICE_KAFKA_TLS_CA="+w.kafka.TLS.Authority.CertificatePEM,
			"SLUICE_KAFKA_SASL_MECHANISM=", "SLUICE_KAFKA_SASL_USERNAME=", "SLUICE_KAFKA_SASL_PASSWORD=")
		w.env = append(w.env, env...)
	}
}

func (w *world) describes(conn *kafka.Conn, err error) bool {
	if err != nil {
		return false
	}
	known, err := kafka.KnowsTopic(w.ctx, upgraded{conn}, w.topic)
	return known && err == nil
}

// upgraded sends at a version that Kafka 4 takes.
type upgraded struct{ *kafka.Conn }

func (u upgraded) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	request.SetVersion(4)
	return u.Conn.Request(ctx, request)
}

func TestNoRelayedClientBorrowsTheGatewaysCertificate(t *testing.T) {
	cluster := acctest.Kafka(t)
	w := newWorld(t, cluster, upstreamAt(cluster.TLS.Mutual[0], "SLUICE_GATEWAY_ALLOW_ANONYMOUS=true",
		"SLUICE_KAFKA_TLS_CERT="+cluster.TLS.Admin.CertificatePEM, "SLUICE_KAFKA_TLS_KEY="+cluster.TLS.Admin.KeyPEM))
	if !w.serves(w.dial(w.subscriber)) {
		t.Error("a subscriber is not served over the gateway's certificate")
	}
	if w.describes(w.dial(testbed.Account{})) || w.describes(w.dial(cluster.Admin)) {
		t.Error("a relayed client reached a listener that wants a certificate")
	}
}

func TestATokenOfNoApplicationIsTheBrokersToJudge(t *testing.T) {
	cluster := acctest.Kafka(t)
	tokenOf := func(user string, lifetime time.Duration) string {
		return testbed.UnsignedToken(user, time.Now().Add(lifetime))
	}
	w := newWorld(t, cluster, upstreamAt(cluster.TLS.OAuth[0], "SLUICE_KAFKA_SASL_MECHANISM=OAUTHBEARER", "SLUICE_KAFKA_OAUTH_TOKEN="+tokenOf("admin", time.Hour)))
	if !w.describes(w.dialToken(tokenOf("admin", time.Hour))) || w.describes(w.dialToken(tokenOf("stranger", time.Hour))) {
		t.Error("the broker's ACLs do not decide what a token may see")
	}

	// The broker refuses a token in a reply that has no error code.
	refused := w.connect(testbed.Account{})
	w.check(refused.Handshake(w.ctx, kafka.OAuthBearer))
	response, err := (&kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("n,,\x01auth=Bearer " + tokenOf("admin", -time.Hour) + "\x01\x01")}).RequestWith(w.ctx, refused)
	if err != nil || len(response.SASLAuthBytes) == 0 || w.describes(refused, nil) {
		t.Errorf("an expired token got %+v, %v", response, err)
	}
	if _, err := w.dialToken(tokenOf("app:analytics", time.Hour)); !errors.Is(err, kerr.SaslAuthenticationFailed) {
		t.Errorf("a token that poses as an application: %v", err)
	}
}

func TestAnonymousClientsAreRelayedOnlyIfAllowed(t *testing.T) {
	open, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	defer open.Close()
	for allowed, flag := range map[bool]string{true: "--allow-anonymous", false: "--allow-anonymous=false"} {
		w := newWorld(t, acctest.EmbeddedKafka(t), func(w *world) {
			w.check(open.CreateTopic(w.topic, 1, nil))
			w.args = append(w.args, flag, "--kafka-bootstrap-servers", open.ListenAddrs()[0], "--kafka-sasl-mechanism=", "--kafka-sasl-username=")
			w.env = append(w.env, "SLUICE_KAFKA_SASL_PASSWORD=")
		})
		if got := w.describes(w.dial(testbed.Account{})); got != allowed {
			t.Errorf("with %s, served: %t", flag, got)
		}
	}
}

func TestSignInsThatTheBrokerExpiresAreRenewed(t *testing.T) {
	cluster, err := testbed.StartKafka(t.Context(), testbed.KafkaOptions{Properties: map[string]string{"connections.max.reauth.ms": "3000"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	w := newWorld(t, cluster)
	subscriber, relayed := w.connect(w.subscriber), w.connect(cluster.Admin)
	for until := time.Now().Add(8 * time.Second); time.Now().Before(until); time.Sleep(50 * time.Millisecond) {
		if !w.serves(subscriber, nil) || !w.describes(relayed, nil) {
			t.Fatal("a connection has ended")
		}
	}
}

func TestNoBrokerAddressReachesAnAdministrator(t *testing.T) {
	w := newWorld(t, acctest.Kafka(t))
	request := kmsg.DescribeConfigsRequest{Version: 4, IncludeSynonyms: true, Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "0"}}}
	response, err := request.RequestWith(w.ctx, w.connect(w.kafka.Admin))
	w.check(err)
	if len(response.Resources[0].Configs) < 100 {
		t.Fatalf("got %+v", response)
	}
	for _, config := range response.Resources[0].Configs {
		if bytes.Contains((&kmsg.DescribeConfigsResponse{Version: 4, Resources: []kmsg.DescribeConfigsResponseResource{{Configs: []kmsg.DescribeConfigsResponseResourceConfig{config}}}}).AppendTo(nil), []byte("127.0.0.1")) {
			t.Errorf("%s shows an address", config.Name)
		}
	}
}

func TestAPatternIsMatchedAgainstAliases(t *testing.T) {
	w := newWorld(t, acctest.Kafka(t))
	w.write(claim(1))
	conn, epoch := w.connect(w.subscriber), int32(0)
	w.consume(w.through(w.subscriber, kgo.ConsumeTopics(alias), kgo.ConsumerGroup("warm-up")), 1)
	assigned := func(want ...string) {
		w.eventually("the group has its topics", func() bool {
			request := kmsg.NewPtrConsumerGroupHeartbeatRequest()
			request.Version, request.Group, request.MemberID, request.MemberEpoch = 1, "readers", "member", epoch
			if epoch == 0 {
				request.RebalanceTimeoutMillis, request.SubscribedTopicRegex, request.Topics = 30_000, new(`claims\..*|secret.*`), []kmsg.ConsumerGroupHeartbeatRequestTopic{}
			}
			response, err := request.RequestWith(w.ctx, conn)
			w.check(err)
			w.check(kerr.ErrorForCode(response.ErrorCode))
			epoch = response.MemberEpoch

			described, err := (&kmsg.ConsumerGroupDescribeRequest{Groups: []string{"readers"}}).RequestWith(w.ctx, conn)
			w.check(err)
			var got []string
			for _, topic := range described.Groups[0].Members[0].TargetAssignment.TopicPartitions {
				got = append(got, topic.Topic)
			}
			slices.Sort(got)
			return slices.Equal(got, want)
		})
	}
	assigned(alias)

	later := acctest.Name("secret-later")
	w.createTopic(later, 1)
	w.bundle.Offer("claims.later", later, schema, redacting)
	w.bundle.Put("analytics/claims.later", bundle.Subscription{Pair: bundle.NewPair("analytics", "claims.later")})
	assigned("claims.later", alias)
}
