package gateway

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
)

// consumerProtocol is the one group protocol whose embedded bytes the gateway can
// read. kmsg's types for them drop the fields of newer versions, so these
// functions rewrite the topic lists and copy everything else.
const consumerProtocol = "consumer"

var errConsumerProtocol = fmt.Errorf("%w: damaged subscription or assignment", errMalformed)

// renamer returns a topic's other name, or false to leave the topic out.
type renamer func(topic string) (string, bool)

func renameSubscription(encoded *[]byte, rename renamer) error {
	if len(*encoded) == 0 { // a member that is described while its group rebalances
		return nil
	}
	in := kbin.Reader{Src: *encoded}
	version := in.Int16()
	out := renameTopics(kbin.AppendInt16(nil, version), &in, rename, false)
	out = kbin.AppendNullableBytes(out, in.NullableBytes()) // the assignor's own data, which keeps its aliases
	// kafka-go says version 1, and sends the fields of version 0.
	if version >= 1 && len(in.Src) > 0 {
		out = renameTopics(out, &in, rename, true) // the partitions that the member owns
	}
	return finishRenaming(encoded, out, &in)
}

func renameAssignment(encoded *[]byte, rename renamer) error {
	if len(*encoded) == 0 { // a member that got nothing
		return nil
	}
	in := kbin.Reader{Src: *encoded}
	out := kbin.AppendInt16(nil, in.Int16())
	return finishRenaming(encoded, renameTopics(out, &in, rename, true), &in)
}

func finishRenaming(encoded *[]byte, out []byte, rest *kbin.Reader) error {
	if !rest.Ok() {
		return errConsumerProtocol
	}
	*encoded = append(out, rest.Src...)
	return nil
}

func renameTopics(out []byte, in *kbin.Reader, rename renamer, withPartitions bool) []byte {
	var kept []byte
	count := 0
	for range in.ArrayLen() {
		name, keep := rename(in.String())
		entry := kbin.AppendString(kept, name)
		if withPartitions {
			partitions := max(int(in.ArrayLen()), 0)
			entry = append(kbin.AppendArrayLen(entry, partitions), in.Span(4*partitions)...)
		}
		if keep {
			kept, count = entry, count+1
		}
	}
	return append(kbin.AppendArrayLen(out, count), kept...)
}
