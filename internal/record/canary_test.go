package record_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/record"
)

const (
	canary = "CANARY"
	// Damage to one byte leaves one of a secret's two canaries whole.
	secret      = canary + canary
	canaryClaim = `{"id":"claim-001","status":"open","patient":{"name":"` + secret + `","ssn":"` + secret + `"},` +
		`"lines":[{"code":"a","amount":1,"note":"` + secret + `"}],"total":1}`
)

var canaryRedactions = []record.Redaction{replace("$.patient.name"), hash("$.patient.ssn"), replace("$.lines[*].note")}

func canaryRecords(texts ...string) []kmsg.Record {
	records := values(texts...)
	for i := range records {
		records[i].Key = []byte(secret)
		records[i].Headers = []kmsg.Header{{Key: secret, Value: []byte(secret)}}
	}
	return records
}

// wantNoCanary rewrites fetched, searches all that comes out, and returns the number of records.
func wantNoCanary(t *testing.T, p *record.Pipeline, fetched []byte) int {
	t.Helper()
	before := bytes.Clone(fetched)
	result, err := p.Rewrite(fetched, 0, noBudget)
	if !bytes.Equal(fetched, before) {
		t.Fatal("Rewrite changed its input")
	}
	seen := []string{string(result.Batches)}
	if err != nil {
		seen = append(seen, err.Error())
	}
	records := consume(t, result.Batches)
	for _, r := range records {
		seen = append(seen, describe(r))
	}
	for _, text := range seen {
		if strings.Contains(text, canary) {
			t.Fatalf("leaked: %q", text)
		}
	}
	return len(records)
}

func TestNoCanaryInMalformedValues(t *testing.T) {
	texts := []string{canaryClaim}
	for at := range len(canaryClaim) {
		texts = append(texts, canaryClaim[:at], canaryClaim[at+1:], canaryClaim[:at]+"\xff"+canaryClaim[at:], canaryClaim[:at]+canaryClaim+"\x00")
	}
	if got := wantNoCanary(t, compile(t, schemaless, redacting(canaryRedactions...)), encode(plain, header(0), canaryRecords(texts...)...)); got != len(texts) {
		t.Errorf("got %d records, want all %d, redacted or withheld", got, len(texts))
	}

	// A changed byte can rename a field, which only filtering then removes.
	for at := range len(canaryClaim) {
		for _, b := range `"\{}[],:x ` {
			texts = append(texts, canaryClaim[:at]+string(b)+canaryClaim[at+1:], canaryClaim[:at]+string(b)+canaryClaim[at:])
		}
	}
	if wantNoCanary(t, compile(t, claims, filteringAnd(canaryRedactions...)), encode(plain, header(0), canaryRecords(texts...)...)) == 0 {
		t.Error("not even the sound claim came through")
	}
}

func TestNoCanaryInBatchesCutAtEveryByte(t *testing.T) {
	p := compile(t, claims, redacting(canaryRedactions...))
	records := append(canaryRecords(canaryClaim, secret), kmsg.Record{OffsetDelta: 2, Key: []byte(secret)})
	for _, c := range codecs {
		first := encode(c, header(0), records...)
		both := slices.Concat(first, encode(c, header(3), records...))
		for size := range len(both) + 1 {
			if got, want := wantNoCanary(t, p, both[:size]), size/len(first)*len(records); got != want {
				t.Fatalf("%s cut at %d: got %d records, want %d", c.name, size, got, want)
			}
		}
		// With a right length and checksum, the damage reaches the codec and the record parser.
		for size := 61; size < len(first); size++ {
			wantNoCanary(t, p, sealed(bytes.Clone(first[:size])))
		}
	}
}

func TestNoCanaryInDamagedBatches(t *testing.T) {
	p := compile(t, claims, filteringAnd(canaryRedactions...))
	for _, c := range codecs {
		sound := encode(c, header(0), canaryRecords(canaryClaim, canaryClaim)...)
		for at := 61; at < len(sound); at++ {
			damaged := bytes.Clone(sound)
			damaged[at] ^= 0x83
			wantNoCanary(t, p, sealed(damaged))
		}
	}
}
