package gateway

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/record/batch"
)

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// abortedIn makes each aborted transaction begin at the first of its batches that
// is left, which may be its marker, and lists them in that order. kafkajs takes
// only one entry off the list for each record, so an entry that points at dropped
// records would make it late for the next, and hand over aborted records.
func abortedIn(batches []byte, aborted []abortedTransaction) []abortedTransaction {
	if len(aborted) == 0 {
		return aborted
	}
	starts := map[int64][]int64{} // by producer
	for _, transaction := range aborted {
		starts[transaction.ProducerID] = append(starts[transaction.ProducerID], transaction.FirstOffset)
	}
	left := make([]abortedTransaction, 0, len(aborted))
	for b, err := batch.First(batches); err == nil; b, err = batch.First(batches) {
		batches = batches[len(b):]
		producer := b.ProducerID()
		waiting := len(starts[producer])
		starts[producer] = slices.DeleteFunc(starts[producer], func(start int64) bool { return start < b.NextOffset() })
		if len(starts[producer]) < waiting {
			left = append(left, abortedTransaction{ProducerID: producer, FirstOffset: b.BaseOffset()})
		}
	}
	return left
}
