package record_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/record"
)

var twoRedactions = []record.Redaction{replace("$.patient.name"), hash("$.patient.ssn")}

// claimRecords returns conforming claims of about 1 KB, each with one undeclared field, and the size of their values.
func claimRecords(count int) (records []kmsg.Record, size int64) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		lines := make([]string, 7)
		for j := range lines {
			lines[j] = fmt.Sprintf(`{"code":"CPT-%05d","units":%d,"amount":%.2f,"note":"Follow-up visit, reviewed by provider %08x"}`,
				random.IntN(1e5), 1+random.IntN(9), random.Float64()*900, random.Uint32())
		}
		value := fmt.Appendf(nil, `{"id":"claim-%08d","status":"open","patient":{"name":"Patient %08x","ssn":"%09d","age":%d,`+
			`"address":{"street":"%d Harbour Street","city":"Springfield","zip":"%05d"}},"internal":"queue-%d",`+
			`"lines":[%s],"total":%.2f,"created":"2026-01-02T03:04:05Z"}`,
			i, random.Uint32(), random.IntN(1e9), random.IntN(99), random.IntN(999), random.IntN(1e5), random.IntN(99),
			strings.Join(lines, ","), random.Float64()*9000)
		records = append(records, kmsg.Record{
			OffsetDelta: int32(i), Key: fmt.Appendf(nil, "key-%d", i), Value: value,
			Headers: []kmsg.Header{{Key: "trace", Value: []byte("0123456789abcdef")}},
		})
		size += int64(len(value))
	}
	return records, size
}

func TestRecordsCostNoAllocation(t *testing.T) {
	const count = 1000
	records, _ := claimRecords(count)
	fetched := encode(plain, header(0), records...)
	p := compile(t, claims, filteringAnd(twoRedactions...))
	// The margin is for a worker's set-up, since the pool may drop it at any time.
	if got := testing.AllocsPerRun(10, func() { rewrite(t, p, fetched, 0, noBudget) }); got > count/10 {
		t.Errorf("%v allocations for %d records", got, count)
	}
}

// BenchmarkRewrite reports the bytes of record values a second, on fetches of 8 batches of 64 claims.
func BenchmarkRewrite(b *testing.B) {
	const batches, perBatch = 8, 64
	records, size := claimRecords(perBatch)
	run := func(name string, c codec, controls record.Controls) {
		b.Run(name+"/"+c.name, func(b *testing.B) {
			var fetched []byte
			for i := range int64(batches) {
				fetched = append(fetched, encode(c, header(i*perBatch), records...)...)
			}
			p := compile(b, claims, controls)
			b.SetBytes(batches * size)
			b.ReportAllocs()
			for b.Loop() {
				if result := rewrite(b, p, fetched, 0, noBudget); result.Delivered != batches*perBatch {
					b.Fatalf("delivered %d records", result.Delivered)
				}
			}
		})
	}
	run("no-controls", plain, record.Controls{})
	run("redactions", plain, redacting(twoRedactions...))
	run("filtering", plain, filtering)
	for _, c := range codecs {
		run("both", c, filteringAnd(twoRedactions...))
	}
}
