//go:build acceptance

package testbed_test

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestRealKafkaSignsInAndAuthorizes(t *testing.T) {
	checkSignInAndACLs(t, acctest.Kafka(t))
}

func TestTLSListenersIdentifyTheirCallers(t *testing.T) {
	kafka := acctest.Kafka(t)
	secure := kafka.TLS
	dial := func(identities ...testbed.KeyPair) kgo.Opt {
		config, err := secure.Authority.ClientConfig(identities...)
		must(t, err)
		return kgo.DialTLSConfig(config)
	}
	token := func(subject string) kgo.Opt {
		return kgo.SASL(oauth.Auth{Token: testbed.UnsignedToken(subject, time.Now().Add(time.Hour))}.AsMechanism())
	}
	password := kgo.SASL(scram.Auth{User: kafka.Admin.Username, Pass: kafka.Admin.Password}.AsSha512Mechanism())
	stranger, err := secure.Authority.Issue("stranger")
	must(t, err)

	for name, c := range map[string]struct {
		address string
		options []kgo.Opt
		want    error
	}{
		"admin's password":       {secure.SASL[0], []kgo.Opt{dial(), password}, nil},
		"admin's certificate":    {secure.Mutual[0], []kgo.Opt{dial(secure.Admin)}, nil},
		"admin's token":          {secure.OAuth[0], []kgo.Opt{dial(), token("admin")}, nil},
		"stranger's certificate": {secure.Mutual[0], []kgo.Opt{dial(stranger)}, kerr.TopicAuthorizationFailed},
		"stranger's token":       {secure.OAuth[0], []kgo.Opt{dial(), token("stranger")}, kerr.TopicAuthorizationFailed},
	} {
		if err := createTopic(t, c.address, c.options...); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestCommandLineClientsExchangeRecords(t *testing.T) {
	t.Run(testbed.DefaultKafkaVersion, func(t *testing.T) { checkCommandLineClients(t, acctest.Kafka(t)) })
	t.Run(testbed.OldestKafkaVersion, func(t *testing.T) {
		kafka, err := testbed.StartKafka(t.Context(), testbed.KafkaOptions{Version: testbed.OldestKafkaVersion})
		must(t, err)
		defer kafka.Stop()
		checkCommandLineClients(t, kafka)
	})
}

func checkCommandLineClients(t *testing.T, kafka *testbed.Kafka) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	address, topic := kafka.Bootstrap[0], acctest.Name("topic")
	output := func(cmd *exec.Cmd, err error) string {
		t.Helper()
		must(t, err)
		var stderr strings.Builder
		cmd.Stdin, cmd.Stderr = strings.NewReader("hello\n"), &stderr
		stdout, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v\n%s", err, &stderr)
		}
		return string(stdout)
	}

	output(kafka.Tool(ctx, testbed.ConsoleProducer, address, kafka.Admin, "--topic", topic))
	if got := output(kafka.Tool(ctx, testbed.ConsoleConsumer, address, kafka.Admin, "--topic", topic, "--from-beginning", "--max-messages", "1")); got != "hello\n" {
		t.Errorf("the console consumer printed %q", got)
	}
	if got := output(testbed.RecentKcat(ctx, address, kafka.Admin, "-C", "-t", topic, "-c", "1")); got != "hello\n" {
		t.Errorf("the recent kcat printed %q", got)
	}
	if got := output(testbed.Kcat(ctx, address, kafka.Admin, "-X", "sasl.mechanism=PLAIN", "-C", "-t", topic, "-c", "1")); got != "hello\n" {
		t.Errorf("kcat printed %q", got)
	}
}

func TestThreeBrokersSurviveACrashAndRejoin(t *testing.T) {
	kafka := acctest.ThreeBrokerKafka(t)
	must(t, kafka.KillBroker(0))
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := acctest.Client(t, kafka.Bootstrap[0], kafka.Admin).Ping(ctx); err == nil {
		t.Error("the killed broker still answers")
	}
	must(t, acctest.Client(t, kafka.Bootstrap[1], kafka.Admin).Ping(t.Context()))

	must(t, kafka.RestartBroker(t.Context(), 0))
	brokers, err := acctest.Admin(t, kafka).ListBrokers(t.Context())
	must(t, err)
	racks := ""
	for _, broker := range brokers {
		racks += *broker.Rack
	}
	if racks != "abc" {
		t.Errorf("racks after the restart = %q, want abc", racks)
	}
}

func TestFailedKafkaStartShowsTheCause(t *testing.T) {
	_, err := testbed.StartKafka(t.Context(), testbed.KafkaOptions{Properties: map[string]string{"authorizer.class.name": "no.such.Authorizer"}})
	if err == nil || !strings.Contains(err.Error(), "no.such.Authorizer") {
		t.Errorf("got %v, want the broker's own words", err)
	}
}
