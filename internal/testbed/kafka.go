package testbed

import (
	"crypto/rand"
	"strings"

	"github.com/twmb/franz-go/pkg/kfake"
)

// An Account is a user name with its password.
type Account struct{ Username, Password string }

func newAccount(username string) Account {
	return Account{Username: username, Password: rand.Text()}
}

// Kafka is a running cluster, real or embedded, with SASL and ACLs on.
// Broker ids count from 0.
type Kafka struct {
	// Bootstrap has each broker's SASL_PLAINTEXT address, indexed by id.
	Bootstrap []string
	// Admin is a super user. It signs in by SCRAM-SHA-512, SCRAM-SHA-256 or PLAIN.
	Admin Account
	// TLS is nil unless KafkaOptions.TLS was set.
	TLS *KafkaTLS
	// Fake is the embedded cluster, for injecting faults. It is nil for real Kafka.
	Fake *kfake.Cluster

	version string
	dir     *TempDir
	brokers []*broker
}

func newKafka(version string) (*Kafka, error) {
	dir, err := NewTempDir("kafka")
	if err != nil {
		return nil, err
	}
	return &Kafka{Admin: newAccount("admin"), version: version, dir: dir}, nil
}

// Env returns the variables that connect the provider or the gateway as Admin.
func (k *Kafka) Env() []string { return k.EnvFor(k.Admin) }

// EnvFor is Env for another account.
func (k *Kafka) EnvFor(account Account) []string {
	return []string{
		"SLUICE_KAFKA_BOOTSTRAP_SERVERS=" + strings.Join(k.Bootstrap, ","),
		"SLUICE_KAFKA_TLS=false",
		"SLUICE_KAFKA_SASL_MECHANISM=SCRAM-SHA-512",
		"SLUICE_KAFKA_SASL_USERNAME=" + account.Username,
		"SLUICE_KAFKA_SASL_PASSWORD=" + account.Password,
	}
}

// Stop ends the cluster and removes its files.
func (k *Kafka) Stop() {
	if k.Fake != nil {
		k.Fake.Close()
	}
	for _, b := range k.brokers {
		b.kill()
		b.ports.release()
	}
	k.dir.Remove()
}
