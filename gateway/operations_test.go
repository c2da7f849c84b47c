package gateway_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/gateway"
	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/setting"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func (w *world) metrics() string {
	response, err := http.Get(w.gateway.AdminURL + "/metrics")
	w.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	w.check(err)
	return string(body)
}

func TestMetricsCountWithoutNamingAnything(t *testing.T) {
	w := embeddedWorld(t)
	w.write(claim(1))
	w.fetch(w.connect(w.subscriber), fetchOf(alias, 0, 0))
	w.fetch(w.connect(w.kafka.Admin), fetchOf(w.topic, 0, 0))
	_, _ = w.dial(testbed.Account{Username: "app:" + canary, Password: "wrong"}) // it fails, and is counted

	want := regexp.MustCompile(`(?s)sluice_bundle_age_seconds \d.*sluice_bundle_revision [1-9].*sluice_connections 2\n.*sluice_failed_sign_ins_total 1\n` +
		`.*sluice_request_bytes_total\{api="Fetch",caller="relayed"} [1-9].*sluice_request_duration_seconds_count\{api="Fetch",caller="relayed"} 1\n` +
		`.*sluice_requests_total\{api="Fetch",caller="subscriber"} 1\n.*sluice_response_bytes_total\{api="Fetch",caller="subscriber"} [1-9]`)
	w.eventually("the metrics show it", func() bool { return want.MatchString(w.metrics()) })
	for _, name := range []string{canary, w.topic, alias, "analytics"} {
		if strings.Contains(w.metrics(), name) {
			t.Errorf("the metrics have %q", name)
		}
	}
}

func TestEachModuleHasItsOwnLogLevel(t *testing.T) {
	w := embeddedWorld(t, func(w *world) { w.env = append(w.env, "SLUICE_GATEWAY_LOG_LEVEL=error, session=DEBUG") })
	w.check(w.connect(w.subscriber).Close())
	w.eventually("the hang-up is logged", func() bool {
		return strings.Contains(w.gateway.Log(), `"level":"DEBUG","msg":"connection closed","module":"session"`)
	})
	if strings.Contains(w.gateway.Log(), `"level":"INFO"`) {
		t.Errorf("other modules log below their level:\n%s", w.gateway.Log())
	}
}

func TestHelpNamesEveryVariable(t *testing.T) {
	help, err := exec.Command(acctest.GatewayBinary(t), "serve", "--help").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range []setting.Group{gateway.Settings, kafka.Settings, bundle.Settings} {
		for _, s := range group.Settings {
			if !bytes.Contains(help, []byte(group.Variable(s.Name))) {
				t.Errorf("--help lacks %s", group.Variable(s.Name))
			}
		}
	}
}

func TestTheAdvertisedAddressIsTheLoadBalancers(t *testing.T) {
	w := embeddedWorld(t, func(w *world) {
		w.args = append(w.args, "--advertised-host", "kafka.example", "--advertised-port", "9000")
	})
	response, err := (&kmsg.MetadataRequest{Version: 9}).RequestWith(w.ctx, w.connect(w.subscriber))
	if err != nil || response.Brokers[0].Host != "kafka.example" || response.Brokers[0].Port != 9001 {
		t.Errorf("got %+v, %v", response, err)
	}
}

func TestAClientSurvivesLosingOneOfTwoGateways(t *testing.T) {
	w := embeddedWorld(t, func(w *world) {
		w.args = append(w.args, "--advertised-host", "kafka.example", "--advertised-port", "9000")
	})
	first, second := w.gateway, w.startGateway()
	// The dialer is the load balancer: it tries the gateways in order, at the same distance from their first port.
	balancer := kgo.Dialer(func(ctx context.Context, _, address string) (conn net.Conn, err error) {
		advertised := netip.MustParseAddrPort(strings.Replace(address, "kafka.example", "127.0.0.1", 1))
		for _, g := range []*testbed.Gateway{first, second} {
			port := netip.MustParseAddrPort(g.Address).Port() + advertised.Port() - 9000
			if conn, err = new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(int(port))); err == nil {
				break
			}
		}
		return conn, err
	})
	consumer := acctest.Client(t, "kafka.example:9000", w.subscriber, balancer, kgo.ConsumeTopics(alias), kgo.ConsumerGroup("readers"))
	w.write(claim(1))
	before := w.consume(consumer, 1)
	first.Kill()
	w.write(claim(2))
	if after := w.consume(consumer, 1); before[0] != redacted(1) || after[0] != redacted(2) {
		t.Errorf("read %q, then %q", before, after)
	}
}

func TestABrokerIsFoundAtItsNewAddress(t *testing.T) {
	w := embeddedWorld(t)
	_, _, err := w.kafka.Fake.AddNode(7, 0)
	w.check(errors.Join(err, w.kafka.Fake.MoveTopicPartition(w.topic, 0, 7)))
	consumer := w.through(w.subscriber, kgo.ConsumeTopics(alias), kgo.MetadataMinAge(100*time.Millisecond))
	w.write(claim(1))
	w.consume(consumer, 1)

	w.check(w.kafka.Fake.RemoveNode(7))
	_, _, err = w.kafka.Fake.AddNode(7, 0)
	w.check(errors.Join(err, w.kafka.Fake.MoveTopicPartition(w.topic, 0, 7)))
	w.write(claim(2))
	if got := w.consume(consumer, 1); got[0] != redacted(2) {
		t.Errorf("got %q", got)
	}
}
