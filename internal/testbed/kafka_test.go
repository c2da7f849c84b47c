package testbed_test

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func TestEmbeddedKafkaSignsInAndAuthorizes(t *testing.T) {
	checkSignInAndACLs(t, acctest.EmbeddedKafka(t))
}

func checkSignInAndACLs(t *testing.T, kafka *testbed.Kafka) {
	t.Helper()
	admin := scram.Auth{User: kafka.Admin.Username, Pass: kafka.Admin.Password}
	for _, mechanism := range []sasl.Mechanism{
		admin.AsSha512Mechanism(),
		admin.AsSha256Mechanism(),
		plain.Auth{User: admin.User, Pass: admin.Pass}.AsMechanism(),
	} {
		if err := createTopic(t, kafka.Bootstrap[0], kgo.SASL(mechanism)); err != nil {
			t.Errorf("as the super user, by %s: %v", mechanism.Name(), err)
		}
	}

	account, err := kafka.CreateUser(t.Context(), acctest.Name("user"))
	must(t, err)
	user := scram.Auth{User: account.Username, Pass: account.Password}
	for _, mechanism := range []sasl.Mechanism{user.AsSha512Mechanism(), user.AsSha256Mechanism()} {
		if err := createTopic(t, kafka.Bootstrap[0], kgo.SASL(mechanism)); !errors.Is(err, kerr.TopicAuthorizationFailed) {
			t.Errorf("as a user without ACLs, by %s: got %v, want a denial", mechanism.Name(), err)
		}
	}
}

func createTopic(t *testing.T, address string, options ...kgo.Opt) error {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(address))...)
	must(t, err)
	defer client.Close()
	_, err = kadm.NewClient(client).CreateTopic(t.Context(), 1, 1, nil, acctest.Name("topic"))
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
