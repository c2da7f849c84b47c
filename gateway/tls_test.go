package gateway_test

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

// pki is the gateway's TLS files, and the authority behind them.
type pki struct {
	w         *world
	dir       string
	authority *testbed.Authority
}

func (p *pki) setUp(w *world) {
	p.w, p.dir = w, w.t.TempDir()
	p.renew()
	for _, file := range []string{"cert", "key", "ca"} {
		w.args = append(w.args, "--tls-"+file+"-file", filepath.Join(p.dir, file))
	}
}

// renew replaces the files by those of a new authority.
func (p *pki) renew() {
	var err error
	p.authority, err = testbed.NewAuthority()
	p.w.check(err)
	pair := p.issue("gateway")
	for file, content := range map[string]string{"cert": pair.CertificatePEM, "key": pair.KeyPEM, "ca": p.authority.CertificatePEM} {
		p.w.check(os.WriteFile(filepath.Join(p.dir, file), []byte(content), 0o600))
	}
}

func (p *pki) issue(name string) testbed.KeyPair {
	pair, err := p.authority.Issue(name)
	p.w.check(err)
	return pair
}

func (p *pki) client(identities ...testbed.KeyPair) *tls.Config {
	config, err := p.authority.ClientConfig(identities...)
	p.w.check(err)
	if len(identities) > 0 { // Go would hold back a certificate of a CA that the server did not ask for
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &config.Certificates[0], nil }
	}
	return config
}

func (p *pki) withPassword(account testbed.Account, identities ...testbed.KeyPair) kafka.Config {
	return kafka.Config{TLS: p.client(identities...), SASL: scram.Auth{User: account.Username, Pass: account.Password}.AsSha256Mechanism()}
}

func TestACertificateSignsInTheApplicationThatDeclaresIt(t *testing.T) {
	var p pki
	declared := bundle.Application{Certificate: &bundle.Subject{Issuer: "CN=Sluice testbed CA", Subject: "CN=analyst"}}
	w := embeddedWorld(t, p.setUp, func(w *world) { w.bundle.Put("analytics", declared) })
	impostors := pki{w: w, dir: t.TempDir()}
	impostors.renew()

	for name, config := range map[string]kafka.Config{
		"no certificate":    {TLS: p.client()},
		"another subject":   {TLS: p.client(p.issue("someone"))},
		"another authority": {TLS: p.client(impostors.issue("analyst"))},
		"plaintext":         {},
	} {
		if w.serves(w.dialWith(config)) {
			t.Errorf("%s is served", name)
		}
	}
	if _, err := w.dialWith(p.withPassword(w.kafka.Admin, impostors.issue("analyst"))); err == nil {
		t.Error("a certificate that is not trusted is overlooked when there is a password too")
	}
	if _, err := w.dialWith(p.withPassword(w.kafka.Admin)); err != nil {
		t.Errorf("a relayed client without a certificate: %v", err)
	}

	conn, err := w.dialWith(kafka.Config{TLS: p.client(p.issue("analyst"))})
	if !w.serves(conn, err) {
		t.Fatal("the declared certificate is not served")
	}
	declared.Certificate.Subject = "CN=successor"
	w.bundle.Put("analytics", declared)
	w.eventually("the old certificate's session ends", func() bool { return !w.serves(conn, nil) })
}

func TestCertificatesReloadWithoutARestart(t *testing.T) {
	var p pki
	w := embeddedWorld(t, p.setUp)
	open, err := w.dialWith(p.withPassword(w.subscriber))
	p.renew()
	w.eventually("the new certificate is served", func() bool { return w.serves(w.dialWith(p.withPassword(w.subscriber))) })
	w.check(os.WriteFile(filepath.Join(p.dir, "key"), []byte("half written"), 0o600))
	w.eventually("the damaged key is noticed", func() bool {
		if !w.serves(w.dialWith(p.withPassword(w.subscriber))) {
			t.Fatal("the last good certificate is no longer served")
		}
		return strings.Contains(w.gateway.Log(), "cannot be reloaded")
	})
	if !w.serves(open, err) {
		t.Error("the connection from before has ended")
	}
}

func TestOnePortServesEveryBrokerByName(t *testing.T) {
	t.Parallel()
	var p pki
	cluster := acctest.EmbeddedKafka(t, kfake.NumBrokers(3))
	w := newWorld(t, cluster, p.setUp, func(w *world) { w.args = append(w.args, "--sni-domain", "Kafka.localhost") })
	_, port, _ := net.SplitHostPort(w.gateway.Address)
	dialNamed := func(ctx context.Context, _, address string) (net.Conn, error) {
		host, asked, _ := net.SplitHostPort(address)
		if asked != port {
			return nil, errors.New("the client was sent to " + address)
		}
		config := p.client()
		config.ServerName = strings.ToUpper(host)
		return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", w.gateway.Address)
	}

	// A broker that joins, with an id far from the others.
	_, _, err := cluster.Fake.AddNode(100_001, 0)
	w.check(errors.Join(err, cluster.Fake.MoveTopicPartition(w.topic, 0, 100_001), cluster.Fake.MoveTopicPartition(w.topic, 1, 1), cluster.Fake.MoveTopicPartition(w.topic, 2, 2)))
	producer := w.through(cluster.Admin, kgo.Dialer(dialNamed), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	w.check(producer.ProduceSync(w.ctx, w.records(claim(0), claim(1), claim(2))...).FirstErr())
	got := w.consume(w.through(w.subscriber, kgo.Dialer(dialNamed), kgo.ConsumeTopics(alias)), 3)
	if slices.Sort(got); !slices.Equal(got, []string{redacted(0), redacted(1), redacted(2)}) {
		t.Errorf("got %q", got)
	}
	brokers, err := kadm.NewClient(producer).ListBrokers(w.ctx)
	if err != nil || !slices.ContainsFunc(brokers, func(b kgo.BrokerMetadata) bool { return b.Host == "broker-100001.kafka.localhost" }) {
		t.Errorf("the brokers are %v (%v)", brokers, err)
	}

	for name, served := range map[string]bool{"bootstrap.kafka.localhost": true, "broker-7.kafka.localhost": false} {
		config := p.client()
		config.ServerName = name
		conn, err := w.dialWith(kafka.Config{TLS: config})
		w.check(err)
		if _, err := conn.Request(w.ctx, &kmsg.ApiVersionsRequest{}); (err == nil) != served {
			t.Errorf("%s: %v", name, err)
		}
	}
}
