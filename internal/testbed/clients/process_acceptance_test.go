//go:build acceptance

package clients_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed/clients/driver"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// A driverProcess is the tests' end of a driver that runs as a program.
type driverProcess struct {
	sending sync.Mutex
	input   *json.Encoder

	mu     sync.Mutex
	jobs   []func(driver.Event) // By job id.
	exited chan struct{}
}

// startDriver runs cmd, which has to be bound to the test's context.
func startDriver(t *testing.T, cmd *exec.Cmd) driver.Driver {
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	cmd.Stderr = log
	p := &driverProcess{input: json.NewEncoder(must(cmd.StdinPipe())(t)), exited: make(chan struct{})}
	output := json.NewDecoder(must(cmd.StdoutPipe())(t))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go p.dispatch(output)
	t.Cleanup(func() {
		<-p.exited
		_, _ = cmd.Wait(), log.Close() // It was killed.
		if t.Failed() {
			t.Logf("the end of the driver's log:\n%s", tail(string(must(os.ReadFile(log.Name()))(t))))
		}
	})
	return p.run
}

func tail(log string) string { return log[max(0, len(log)-4000):] }

func (p *driverProcess) dispatch(output *json.Decoder) {
	defer close(p.exited)
	for {
		var event driver.Event
		if output.Decode(&event) != nil {
			return
		}
		p.mu.Lock()
		report := p.jobs[event.ID]
		p.mu.Unlock()
		report(event)
	}
}

func (p *driverProcess) run(ctx context.Context, job driver.Job, report func(driver.Event)) error {
	done := make(chan string, 1)
	p.mu.Lock()
	job.ID = len(p.jobs)
	p.jobs = append(p.jobs, func(event driver.Event) {
		if event.Done {
			done <- event.Error
		} else {
			report(event)
		}
	})
	p.mu.Unlock()
	if err := p.send(job); err != nil {
		return fmt.Errorf("sending a job to the driver: %w", err)
	}
	// If this cannot be sent, the driver has exited.
	defer context.AfterFunc(ctx, func() { _ = p.send(driver.Job{ID: job.ID, Action: driver.Stop}) })()

	select {
	case failure := <-done:
		if failure != "" {
			return errors.New(failure)
		}
		return nil
	case <-p.exited:
		return errors.New("the driver exited, or printed something other than an event")
	}
}

func (p *driverProcess) send(job driver.Job) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	return p.input.Encode(job)
}
