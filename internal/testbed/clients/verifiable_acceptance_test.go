//go:build acceptance

package clients_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// A verifiableEvent is a line that VerifiableProducer or VerifiableConsumer prints.
type verifiableEvent struct {
	Name      string
	Partition int32
	Offset    int64
	Value     string
}

// A verifiable is a running VerifiableProducer or VerifiableConsumer.
type verifiable struct {
	// stop has it finish what it has begun, and waits for that.
	stop func()

	mu       sync.Mutex
	records  map[int32][]verifiableEvent // What was acknowledged or read, by partition.
	failures []string
}

func startVerifiable(t *testing.T, name string, cmd *exec.Cmd) *verifiable {
	v := &verifiable{records: map[int32][]verifiableEvent{}}
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &lineWriter{handle: v.note}, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	v.stop = sync.OnceFunc(func() {
		// The JVM's exit code tells only of the signal.
		_, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()
	})
	t.Cleanup(func() {
		if v.stop(); t.Failed() {
			t.Logf("the end of the %s's log:\n%s", name, tail(log.String()))
		}
	})
	return v
}

func (v *verifiable) note(line string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var event verifiableEvent
	switch err := json.Unmarshal([]byte(line), &event); {
	case err != nil, event.Name == "producer_send_error":
		v.failures = append(v.failures, line)
	case event.Name == "producer_send_success", event.Name == "record_data":
		v.records[event.Partition] = append(v.records[event.Partition], event)
	}
}

// reached returns the offset after the latest record of a partition.
func (v *verifiable) reached(partition int32) int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	if records := v.records[partition]; len(records) > 0 {
		return records[len(records)-1].Offset + 1
	}
	return 0
}
