//go:build acceptance

package kafka_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

// listeners has working settings for each listener of the shared broker.
type listeners struct {
	*testbed.Kafka
	plaintext, secure, mutual, oauth settings
}

func sharedListeners(t *testing.T) listeners {
	k := acctest.Kafka(t)
	password := settings{"sasl_mechanism": "SCRAM-SHA-512", "sasl_username": k.Admin.Username, "sasl_password": k.Admin.Password}
	trust := settings{"tls_ca": k.TLS.Authority.CertificatePEM}
	return listeners{
		Kafka:     k,
		plaintext: password.with(settings{"bootstrap_servers": k.Bootstrap[0], "tls": "false"}),
		secure:    password.with(trust).with(settings{"bootstrap_servers": k.TLS.SASL[0]}),
		mutual:    trust.with(settings{"bootstrap_servers": k.TLS.Mutual[0]}),
		oauth:     trust.with(settings{"bootstrap_servers": k.TLS.OAuth[0], "sasl_mechanism": "OAUTHBEARER"}),
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bothConnections returns a client and a single connection, both signed in.
func bothConnections(t *testing.T, given settings) []kmsg.Requestor {
	t.Helper()
	config := given.config(t)
	client, err := config.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	conn := must(config.Dial(t.Context(), config.BootstrapServers[0]))
	t.Cleanup(func() { _ = conn.Close() })
	if err := conn.SignIn(t.Context()); err != nil {
		t.Fatal(err)
	}
	// A seed's requests are not retried, so a dropped connection shows.
	return []kmsg.Requestor{client.SeedBrokers()[0], conn}
}

// wantAdmin makes a request that only the super user may.
func wantAdmin(t *testing.T, connections []kmsg.Requestor) {
	t.Helper()
	for _, connection := range connections {
		response, err := (&kmsg.DescribeUserSCRAMCredentialsRequest{}).RequestWith(t.Context(), connection)
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		if err != nil {
			t.Fatalf("%T: %v", connection, err)
		}
	}
}

func TestEveryWayToSignIn(t *testing.T) {
	l := sharedListeners(t)
	admin := l.Admin.Username
	endpoint := acctest.NewTokenEndpoint(t, admin, canary, time.Hour)

	rsaKey, ecKey := must(rsa.GenerateKey(rand.Reader, 2048)), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "given.pem")
		return must(path, os.WriteFile(path, []byte(content), 0o600))
	}

	for name, given := range map[string]settings{
		"SCRAM-SHA-512 without TLS": l.plaintext,
		"SCRAM-SHA-512":             l.secure,
		"SCRAM-SHA-256":             l.secure.with(settings{"sasl_mechanism": "SCRAM-SHA-256"}),
		"PLAIN":                     l.secure.with(settings{"sasl_mechanism": "plain"}),
		"PKCS 8 as text":            l.mutual.with(settings{"tls_cert": l.TLS.Admin.CertificatePEM, "tls_key": l.TLS.Admin.KeyPEM}),
		"PKCS 1 in files": l.mutual.with(settings{
			"tls_ca": "", "tls_ca_file": file(l.TLS.Authority.CertificatePEM),
			"tls_cert_file": file(must(l.TLS.Authority.IssueFor(admin, rsaKey)).CertificatePEM),
			"tls_key_file":  file(encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey))),
		}),
		"EC": l.mutual.with(settings{
			"tls_cert": must(l.TLS.Authority.IssueFor(admin, ecKey)).CertificatePEM,
			"tls_key":  encode("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(ecKey))),
		}),
		"client credentials from a stand-in": l.oauth.with(settings{
			"oauth_token_url": endpoint.URL, "oauth_client_id": admin, "oauth_client_secret": canary, "oauth_extensions": "pool=a",
		}),
		"IBM API key at a stand-in": l.oauth.with(settings{"oauth_token_url": endpoint.URL, "oauth_ibm_api_key": canary}),
		"ready token":               l.oauth.with(settings{"oauth_token": testbed.UnsignedToken(admin, time.Now().Add(time.Hour))}),
	} {
		t.Run(name, func(t *testing.T) { wantAdmin(t, bothConnections(t, given)) })
	}
}

func TestOpenConnectionsOutliveTheirToken(t *testing.T) {
	t.Parallel()
	const lifetime = 4 * time.Second
	l := sharedListeners(t)
	endpoint := acctest.NewTokenEndpoint(t, l.Admin.Username, canary, lifetime)
	connections := bothConnections(t, l.oauth.with(settings{"oauth_token_url": endpoint.URL, "oauth_ibm_api_key": canary}))
	before := len(endpoint.Granted())

	time.Sleep(lifetime + time.Second)
	wantAdmin(t, connections)
	if renewals := len(endpoint.Granted()) - before; renewals < len(connections) {
		t.Errorf("%d tokens were fetched for %d expired connections", renewals, len(connections))
	}
}

func TestEachFailureNamesItsCause(t *testing.T) {
	t.Parallel()
	l := sharedListeners(t)
	stranger := must(must(testbed.NewAuthority()).Issue(l.Admin.Username))
	endpoint := acctest.NewTokenEndpoint(t, l.Admin.Username, "right", time.Hour)
	closed := listen(t)
	_ = closed.Close()
	noSignIn := settings{"sasl_mechanism": "", "sasl_username": "", "sasl_password": ""}

	for name, c := range map[string]struct {
		given settings
		want  string
	}{
		"wrong SCRAM password":    {l.secure.with(settings{"sasl_password": canary}), `refused the password of "admin"`},
		"wrong PLAIN password":    {l.plaintext.with(settings{"sasl_password": canary, "sasl_mechanism": "PLAIN"}), `refused the password of "admin"`},
		"no sign-in":              {l.secure.with(noSignIn), "requires a sign-in"},
		"mechanism not offered":   {l.secure.with(settings{"bootstrap_servers": l.TLS.OAuth[0]}), "offers OAUTHBEARER, not SCRAM-SHA-512"},
		"sign-in not wanted":      {l.secure.with(l.mutual).with(settings{"tls_cert": l.TLS.Admin.CertificatePEM, "tls_key": l.TLS.Admin.KeyPEM}), "takes no sign-in"},
		"untrusted broker":        {l.secure.with(settings{"tls_ca": stranger.CertificatePEM}), "certificate is not trusted"},
		"TLS to a plaintext port": {l.secure.with(settings{"bootstrap_servers": l.Bootstrap[0]}), "does not speak TLS"},
		"plaintext to a TLS port": {l.plaintext.with(settings{"bootstrap_servers": l.TLS.SASL[0]}), "if it is a TLS port"},
		"no client certificate":   {l.mutual, "wants a client certificate"},
		"untrusted client":        {l.mutual.with(settings{"tls_cert": stranger.CertificatePEM, "tls_key": stranger.KeyPEM}), "wants a client certificate"},
		"expired token":           {l.oauth.with(settings{"oauth_token": testbed.UnsignedToken("admin", time.Now().Add(-time.Hour))}), "refused the token"},
		"malformed token":         {l.oauth.with(settings{"oauth_token": canary}), "refused the token"},
		"wrong client secret":     {l.oauth.with(settings{"oauth_token_url": endpoint.URL, "oauth_client_id": "admin", "oauth_client_secret": canary}), "token endpoint answered 401"},
		"wrong API key":           {l.oauth.with(settings{"oauth_token_url": endpoint.URL, "oauth_ibm_api_key": canary}), "token endpoint answered 401"},
		"dead token endpoint":     {l.oauth.with(settings{"oauth_token_url": "http://" + closed.Addr().String(), "oauth_ibm_api_key": canary}), "cannot get a token"},
		"closed port":             {l.secure.with(settings{"bootstrap_servers": closed.Addr().String()}), "unreachable"},
		"silent port":             {l.plaintext.with(settings{"bootstrap_servers": listen(t).Addr().String()}), "no Kafka broker answered within"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := c.given.config(t).Connect(t.Context())
			wantError(t, err, c.want)
		})
	}
}

func TestUnreachableAdvertisedAddressesAreNamed(t *testing.T) {
	closed := listen(t)
	cluster := must(testbed.StartKafka(t.Context(), testbed.KafkaOptions{Advertised: []string{closed.Addr().String()}}))
	defer cluster.Stop()
	_ = closed.Close()
	acctest.Setenv(t, cluster.Env()...)
	_, err := settings{}.config(t).Connect(t.Context())
	wantError(t, err, "advertised.listeners works from here:\n"+closed.Addr().String())
}
