package proxy_test

import (
	"maps"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/bench/proxy"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestCountsAndDelaysRequests(t *testing.T) {
	p, err := proxy.Listen()
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	go p.Serve(acctest.EmbeddedKafka(t).Bootstrap[0])
	const roundTrip = 20 * time.Millisecond
	p.SetRoundTrip(roundTrip)

	start := time.Now()
	conn, err := kafka.Config{}.Dial(t.Context(), p.Address())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for range 2 {
		if _, err := conn.Request(t.Context(), &kmsg.ApiVersionsRequest{}); err != nil {
			t.Fatal(err)
		}
	}
	if err := conn.Handshake(t.Context(), kafka.ScramSHA512); err != nil {
		t.Fatal(err)
	}

	// Only a lower bound, which a busy machine cannot break.
	if took := time.Since(start); took < 3*roundTrip {
		t.Errorf("three requests took %v", took)
	}
	if got, want := p.TakeCounts(), (proxy.Counts{kmsg.ApiVersions: 2, kmsg.SASLHandshake: 1}); !maps.Equal(got, want) {
		t.Errorf("counted %v, want %v", got, want)
	}
	if again := p.TakeCounts().Total(); again != 0 {
		t.Errorf("counted %d requests twice", again)
	}
}
