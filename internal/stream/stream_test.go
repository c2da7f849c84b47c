package stream_test

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/stream"
	"sluice.local/terraform-provider-sluice/internal/testbed/property"
)

// part favours the suffixes, which a careless parser strips from a qualifier.
var part = rapid.OneOf(rapid.StringMatching(`[a-z0-9_-]{1,70}`), rapid.SampledFrom(stream.Suffixes(true)))

func TestNamesRoundTrip(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		name := stream.Name{Tenant: part.Draw(t, "tenant"), Integrator: part.Draw(t, "integrator"), Qualifier: rapid.OneOf(rapid.Just(""), part).Draw(t, "qualifier")}
		if parsed, err := stream.ParseID(name.ID()); err != nil || parsed != name {
			t.Fatalf("%q parses as %+v (%v)", name.ID(), parsed, err)
		}
		for _, suffix := range stream.Suffixes(true) {
			topic := name.Topic(suffix)
			if parsed, parsedSuffix, err := stream.ParseTopic(topic); err != nil || parsed != name || parsedSuffix != suffix {
				t.Fatalf("%q parses as %+v, %q (%v)", topic, parsed, parsedSuffix, err)
			}
			if err := kafka.CheckTopicName(topic); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestOtherNamesAreRefused(t *testing.T) {
	for _, topic := range []string{"", "ingest.t.in", "egress.t.a.in", "ingest.t.a.other", "ingest.t.a..in", "ingest..a.in", "ingest.t.a.b.c.in", "ingest.T.a.in", "ingest.t.é.in"} {
		if name, _, err := stream.ParseTopic(topic); err == nil {
			t.Errorf("the topic %q parses as %+v", topic, name)
		}
	}
	for _, id := range []string{"", "t", "t/", "/a", "t/a.", "t/.a", "t/a.b.c", "t/a/b", "t/*"} {
		if name, err := stream.ParseID(id); err == nil {
			t.Errorf("the id %q parses as %+v", id, name)
		}
	}
}

func TestTheLongestName(t *testing.T) {
	name := stream.Name{Tenant: "t", Integrator: strings.Repeat("a", kafka.MaxTopicName-len("ingest.t..notification"))}
	if err := name.Check(); err != nil {
		t.Fatal(err)
	}
	name.Tenant = "tt"
	if err := name.Check(); err == nil || !strings.Contains(err.Error(), "by 1") {
		t.Fatalf("got %v", err)
	}
}

func TestSizeHoldsTheLoadAndNeverShrinks(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		load := rapid.Float64Range(1e-6, 5000).Draw(t, "load")
		size, err := stream.SizeFor(load)
		larger, largerErr := stream.SizeFor(load + rapid.Float64Range(0, 5000).Draw(t, "growth"))
		if err != nil || largerErr != nil {
			t.Fatal(err, largerErr)
		}
		if heldGB := float64(size.Partitions) * float64(size.RetentionBytes) / (1 << 30); heldGB < load || heldGB-1 >= load {
			t.Fatalf("%+v holds %v GB for a load of %v", size, heldGB, load)
		}
		if larger.Partitions < size.Partitions || larger.RetentionBytes < size.RetentionBytes {
			t.Fatalf("more load shrinks %+v to %+v", size, larger)
		}
	})
}

func TestImpossibleLoadsAreRefused(t *testing.T) {
	for _, load := range []float64{0, -1, 10_001, math.NaN(), math.Inf(1)} {
		if size, err := stream.SizeFor(load); err == nil {
			t.Errorf("%v gives %+v", load, size)
		}
	}
}
