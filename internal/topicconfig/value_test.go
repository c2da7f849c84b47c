package topicconfig_test

import (
	"testing"

	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

func TestSame(t *testing.T) {
	for _, test := range []struct {
		key, a, b string
		same      bool
	}{
		{"retention.ms", " -01 ", "-1", true},
		{"retention.ms", "+5", "5", true},
		{"retention.ms", "5", "50", false},
		{"retention.ms", "٥", "5", false}, // Java reads it as 5, and Canonical refuses it
		{"cleanup.policy", "delete, compact", "compact,delete", true},
		{"cleanup.policy", "delete", "compact,delete", false},
		{"preallocate", "TRUE", "true", true},
		{"min.cleanable.dirty.ratio", "5e-1", "0.50", true},
		{"compression.type", "LZ4", "lz4", false},
		{"vendor.key", "01", "1", false},
	} {
		if got := topicconfig.Same(test.key, test.a, test.b); got != test.same {
			t.Errorf("Same(%q, %q, %q) is %t", test.key, test.a, test.b, got)
		}
	}
}

func TestCanonicalRefuses(t *testing.T) {
	for key, value := range map[string]string{"retention.ms": "1e3", "segment.ms": "", "preallocate": "yes", "min.cleanable.dirty.ratio": "NaN"} {
		if got, err := topicconfig.Canonical(key, value); err == nil {
			t.Errorf("%s = %q reads as %q", key, value, got)
		}
	}
}
