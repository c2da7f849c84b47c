package kafka_test

import (
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// canary is in every secret, and must be in no error.
const canary = "canary"

type settings map[string]string

func (s settings) with(more settings) settings {
	merged := maps.Clone(s)
	maps.Copy(merged, more)
	return merged
}

func (s settings) config(t *testing.T) kafka.Config {
	t.Helper()
	config, err := kafka.ParseConfig(kafka.Settings.Resolve(s))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), canary) {
		t.Errorf("got %v, want %q and no secret", err, want)
	}
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestRefusedSettings(t *testing.T) {
	base := settings{"bootstrap_servers": "127.0.0.1:1"}
	oauth := settings{"sasl_mechanism": "oauthbearer", "oauth_token": canary}
	for want, given := range map[string]settings{
		"no Kafka brokers are configured":           {"bootstrap_servers": " , "},
		"without a scheme":                          {"bootstrap_servers": "SASL_SSL://127.0.0.1:1"},
		`has "127.0.0.1"`:                           {"bootstrap_servers": "127.0.0.1:1,127.0.0.1"},
		"holds credentials":                         {"bootstrap_servers": "user:canary@127.0.0.1:1"},
		"must be true or false":                     {"tls": "no"},
		"remove one of them":                        {"tls": "false", "tls_key": canary},
		"(SLUICE_KAFKA_SASL_MECHANISM) must be set": {"sasl_password": canary},
		"use PLAIN, SCRAM-SHA-256":                  {"sasl_mechanism": "GSSAPI"},
		"PLAIN needs kafka.sasl_username":           {"sasl_mechanism": "plain", "sasl_password": canary},
		"exactly one of":                            oauth.with(settings{"oauth_ibm_api_key": canary}),
		"needs a URL in kafka.oauth_token_url":      {"sasl_mechanism": "OAUTHBEARER", "oauth_ibm_api_key": canary},
		`has "cluster"; write each extension`:       oauth.with(settings{"oauth_extensions": "cluster"}),
		`has "a=b\x01auth=c"; write each extension`: oauth.with(settings{"oauth_extensions": "a=b\x01auth=c"}),
	} {
		_, err := kafka.ParseConfig(kafka.Settings.Resolve(base.with(given)))
		wantError(t, err, want)
	}
}

func TestTLSIsOnByDefault(t *testing.T) {
	if config := (settings{"bootstrap_servers": "[::1]:1"}).config(t); config.TLS == nil || config.TLS.InsecureSkipVerify {
		t.Errorf("TLS is %+v", config.TLS)
	}
}

func oauthSettings(tokenURL string) settings {
	return settings{"bootstrap_servers": "127.0.0.1:1", "sasl_mechanism": "OAUTHBEARER", "oauth_token_url": tokenURL}
}

func TestOAuthSendsScopesAndExtensionsAndKeepsItsToken(t *testing.T) {
	const secret = canary + " &=+%"
	endpoint := acctest.NewTokenEndpoint(t, "ci", secret, time.Hour)
	mechanism := oauthSettings(endpoint.URL).with(settings{
		"oauth_client_id": "ci", "oauth_client_secret": secret, "oauth_scopes": "read, write", "oauth_extensions": "logicalCluster=c=1,pool=p",
	}).config(t).SASL

	for range 2 {
		_, message, err := mechanism.Authenticate(t.Context(), "")
		if err != nil || !strings.HasSuffix(string(message), "\x01logicalCluster=c=1\x01pool=p\x01\x01") {
			t.Fatalf("the first message is %q (%v)", message, err)
		}
	}
	if granted := endpoint.Granted(); len(granted) != 1 || granted[0].Get("scope") != "read write" {
		t.Errorf("the endpoint was asked for %v", granted)
	}
}

func TestAnAPIKeyDoesNotFollowARedirect(t *testing.T) {
	elsewhere := acctest.NewTokenEndpoint(t, "ci", canary, time.Hour)
	redirect := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	_, _, err := oauthSettings(redirect.URL).with(settings{"oauth_ibm_api_key": canary}).config(t).SASL.Authenticate(t.Context(), "")
	wantError(t, err, "answered 307")
}

func TestASilentServerIsPassedOverAndNotAskedAgain(t *testing.T) {
	cluster := acctest.EmbeddedKafka(t)
	acctest.Setenv(t, cluster.Env()...)
	client, err := settings{"bootstrap_servers": listen(t).Addr().String() + "," + cluster.Bootstrap[0]}.config(t).Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.Ping(t.Context()); err != nil || len(client.SeedBrokers()) != 1 {
		t.Errorf("the client has %d seeds (%v)", len(client.SeedBrokers()), err)
	}
}
