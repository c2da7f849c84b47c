//go:build acceptance

package clients_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"sluice.local/terraform-provider-sluice/internal/testbed/clients/driver"
)

// A runningJob gathers what a driver reports.
type runningJob struct {
	action driver.Action
	cancel context.CancelFunc

	mu    sync.Mutex
	state jobState
}

type jobState struct {
	records []driver.Record
	revoked []int32
	done    bool
	err     error
}

// start fills in what all jobs of a stage share.
func (s *stage) start(job driver.Job) *runningJob {
	job.Address, job.Username, job.Password = s.address, s.account.Username, s.account.Password
	job.Group, job.Codec, job.Protocol = s.id, cmp.Or(job.Codec, "none"), cmp.Or(job.Protocol, driver.Eager)
	ctx, cancel := context.WithCancel(s.t.Context())
	j := &runningJob{action: job.Action, cancel: cancel}
	go func() {
		err := s.driver(ctx, job, j.note)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.state.done, j.state.err = true, err
	}()
	return j
}

func (j *runningJob) note(event driver.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if event.Record != nil {
		j.state.records = append(j.state.records, *event.Record)
	}
	j.state.revoked = append(j.state.revoked, event.Revoked...)
}

func (j *runningJob) now() jobState {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state
}

// run does a job that ends by itself.
func (s *stage) run(job driver.Job) { s.awaitEnd(s.start(job)) }

func (s *stage) stop(j *runningJob) {
	j.cancel()
	s.awaitEnd(j)
}

func (s *stage) awaitEnd(j *runningJob) {
	s.await(fmt.Sprintf("the client's %s job has ended", j.action), func(context.Context) (bool, error) {
		state := j.now()
		return state.done, state.err
	})
}

// expectRead requires a job to read exactly these records, and those of one partition in order. It then stops the job.
func (s *stage) expectRead(want []driver.Record, job driver.Job) {
	j := s.start(job)
	s.awaitRecords(want, 0, j)
	s.stop(j)
	if extra := j.now().records[len(want):]; len(extra) > 0 {
		s.failf("the client went on to read %s", describe(extra...))
	}
}

// awaitRecords waits until the jobs together have read these records, each once
// and in order, and no others from that offset on.
func (s *stage) awaitRecords(want []driver.Record, from int64, jobs ...*runningJob) {
	type partition struct {
		topic string
		index int32
	}
	var read int
	err := within(s.t, patience, func(context.Context) (bool, error) {
		unread := map[partition][]driver.Record{}
		for _, r := range want {
			p := partition{r.Topic, r.Partition}
			unread[p] = append(unread[p], r)
		}
		read = 0
		for _, j := range jobs {
			state := j.now()
			if state.err != nil {
				return false, state.err
			}
			for _, r := range state.records {
				if r.Offset < from {
					continue
				}
				p := partition{r.Topic, r.Partition}
				if slices.Index(unread[p], r) != 0 {
					return false, fmt.Errorf("got %s, and expected %s", describe(r), describe(unread[p]...))
				}
				unread[p] = unread[p][1:]
				read++
			}
		}
		return read == len(want), nil
	})
	s.check(fmt.Sprintf("after the client read %d of %d records", read, len(want)), err)
}

// describe shows the first of some records.
func describe(records ...driver.Record) string {
	if len(records) == 0 {
		return "nothing more"
	}
	r := records[0]
	return fmt.Sprintf("%.40q at offset %d of %s/%d", r.Value, r.Offset, r.Topic, r.Partition)
}
