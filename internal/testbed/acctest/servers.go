package acctest

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/testbed"
)

// Each of these returns a real server that a package's tests share. It starts
// on first use, and Main stops it.
var (
	// Kafka has one broker, with the TLS listeners.
	Kafka = sharedServer(func(ctx context.Context) (*testbed.Kafka, error) {
		return testbed.StartKafka(ctx, testbed.KafkaOptions{TLS: true})
	})
	// ThreeBrokerKafka has a broker in each of the racks a, b and c.
	ThreeBrokerKafka = sharedServer(func(ctx context.Context) (*testbed.Kafka, error) {
		return testbed.StartKafka(ctx, testbed.KafkaOptions{Brokers: 3, Racks: []string{"a", "b", "c"}})
	})
	// Elasticsearch asks for basic auth.
	Elasticsearch = sharedServer(func(ctx context.Context) (*testbed.Search, error) {
		return testbed.StartElasticsearch(ctx, testbed.ElasticsearchOptions{BasicAuth: true})
	})
	// OpenSearch has no sign-in.
	OpenSearch = sharedServer(testbed.StartOpenSearch)
)

// EmbeddedKafka starts a kfake cluster for this test alone. It needs neither
// Main nor the acceptance tag.
func EmbeddedKafka(t testing.TB, options ...kfake.Opt) *testbed.Kafka {
	t.Helper()
	kafka, err := testbed.StartEmbeddedKafka(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(kafka.Stop)
	return kafka
}

// Client returns a client of any address, which is closed with the test.
func Client(t testing.TB, address string, account testbed.Account, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := testbed.NewClient(address, account, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// Admin returns a super user's client, for checking the cluster independently
// of the code under test.
func Admin(t testing.TB, kafka *testbed.Kafka) *kadm.Client {
	t.Helper()
	return kadm.NewClient(Client(t, kafka.Bootstrap[0], kafka.Admin, kgo.SeedBrokers(kafka.Bootstrap...)))
}

// Name returns prefix, a hyphen and eight random lower-case letters or digits,
// so that tests on a shared server do not meet.
func Name(prefix string) string {
	return prefix + "-" + strings.ToLower(rand.Text()[:8])
}

// Setenv sets NAME=value entries, such as a server's Env, until the test ends.
func Setenv(t testing.TB, env ...string) {
	t.Helper()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}
