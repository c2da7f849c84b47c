package gateway_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/bundle/bundletest"
	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func withNarrowTopics(w *world) {
	w.bundle.Put("narrow", bundle.RequestPolicy{RequestPolicy: guardrail.RequestPolicy{Rules: []guardrail.Rule{
		{Request: "create_topics", Description: "At most 4 partitions", Rule: "context.topic.num_partitions <= 4", Action: "reject"},
		{Request: "create_partitions", Description: "At most 4 partitions", Rule: "context.topic.count <= 4", Action: "reject"},
	}}})
}

func (w *world) wantGuarded() {
	w.t.Helper()
	if _, err := kadm.NewClient(w.through(w.kafka.Admin)).CreateTopic(w.ctx, 5, 1, nil, "wide"); !errors.Is(err, kerr.PolicyViolation) {
		w.t.Errorf("creating a wide topic: %v", err)
	}
}

func (w *world) ready() bool {
	response, err := http.Get(w.gateway.AdminURL + "/readyz")
	w.check(err)
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (w *world) bundleText() string {
	content, err := os.ReadFile(w.bundle.Path)
	w.check(err)
	return string(content)
}

func (w *world) replaceBundle(content string) {
	w.check(errors.Join(os.WriteFile(w.bundle.Path+".new", []byte(content), 0o600), os.Rename(w.bundle.Path+".new", w.bundle.Path)))
}

func TestALostBundleStopsSubscribersAndKeepsGuardrails(t *testing.T) {
	for name, lose := range map[string]func(*world){
		"deleted":  func(w *world) { w.check(os.Remove(w.bundle.Path)) },
		"replaced": func(w *world) { w.check(os.Rename(bundletest.File(w.t).Path, w.bundle.Path)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := embeddedWorld(t, withNarrowTopics)
			original, conn := w.bundleText(), w.connect(w.subscriber)
			lose(w)
			w.eventually("the gateway is not ready", func() bool { return !w.ready() })
			if _, err := conn.Request(w.ctx, fetchOf(alias, 0, 0)); err == nil {
				t.Error("a subscriber is still served")
			}
			w.wantGuarded()

			w.replaceBundle(original)
			w.eventually("the gateway is ready again", w.ready)
			if got := w.fetch(w.connect(w.subscriber), fetchOf(alias, 0, 0)); got.ErrorCode != 0 {
				t.Errorf("with the bundle restored, a fetch gets the error %d", got.ErrorCode)
			}
		})
	}
}

func TestAnUnreadableGuardrailKeepsItsLastVersionAndDelaysNoRevocation(t *testing.T) {
	w := embeddedWorld(t, withNarrowTopics)
	conn := w.connect(w.subscriber)
	w.replaceBundle(strings.Replace(w.bundleText(), "<= 4", "<=", 1))
	w.bundle.Delete("analytics/"+alias, bundle.Subscription{})
	w.eventually("the subscriber is refused", func() bool { return w.fetch(conn, fetchOf(alias, 0, 0)).ErrorCode != 0 })
	w.wantGuarded()

	_, err := testbed.StartGateway(w.ctx, acctest.GatewayBinary(t), w.kafka.Env(), "--bundle", w.bundle.Path)
	if err == nil || !strings.Contains(err.Error(), `request_policy "narrow" is unreadable`) {
		t.Errorf("starting without a last good version: %v", err)
	}
}

func TestAGuardrailThatWasNeverReadableRefusesChangesToTopics(t *testing.T) {
	w := embeddedWorld(t)
	w.replaceBundle(strings.Replace(w.bundleText(), `"kind": "tenant"`, `"kind": "topic_policy"`, 1))
	w.eventually("the gateway has noticed", func() bool { return strings.Contains(w.gateway.Log(), "unreadable") })
	if w.wantGuarded(); !w.serves(w.dial(w.subscriber)) {
		t.Error("a subscriber is no longer served")
	}
}

func TestWrongSettingsFailAtStart(t *testing.T) {
	t.Parallel()
	cluster, path := acctest.EmbeddedKafka(t), bundletest.File(t).Path
	for want, args := range map[string][]string{
		"there is no topic _sluice.bundle": nil,
		"there is no file":                 {"--bundle", filepath.Join(t.TempDir(), "absent.json")},
		"begins with _sluice":              {"--bundle-topic", "policies"},
		"pass --allow-plaintext":           {"--bundle", path, "--listen", ":9192"},
		"write host:port":                  {"--bundle", path, "--listen", "9192"},
		"broker 0 has no port":             {"--bundle", path, "--first-broker-id", "1000"},
		"--keys-dir must be a folder":      {"--bundle", path, "--keys-dir", path},
		"one of bundle, gateway":           {"--bundle", path, "--log-level", "bundel=debug"},
		"needs --tls-cert-file":            {"--bundle", path, "--sni-domain", "kafka.example"},
		"TLS needs both":                   {"--bundle", path, "--tls-ca-file", path},
		"need each other":                  {"--bundle", path, "--oauth-issuers", "a=https://issuer.example/keys"},
		"with https":                       {"--bundle", path, "--oauth-audience", "a", "--oauth-issuers", "a=http://issuer.example/keys"},
		"any port in --advertised-port":    {"--bundle", path, "--advertised-host", "kafka.example:9092"},
		"unknown flag":                     {"--kafka-sasl-password", "x"},
		"use debug, info":                  {"--bundle", path, "--log-level", "loud"},
	} {
		if _, err := testbed.StartGateway(t.Context(), acctest.GatewayBinary(t), cluster.Env(), args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}
