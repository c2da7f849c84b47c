// Package driver is what the tests and the driver of a Kafka client say to each other.
//
// A driver in a process of its own reads a Job from each line of its standard
// input, runs them all at once, and prints an Event on each line of its standard
// output, both as JSON. It exits when its input ends.
//
// The module in drivers/go has a link to this file, so it imports only the standard library.
package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"sync"
)

// An Action is what a Job does.
type Action string

const (
	// Produce writes Batches to partition 0 of Topic, and waits for the acknowledgements of each.
	Produce Action = "produce"
	// Consume reports the committed records of Topic or Pattern as a member of Group, from the
	// group's offsets or else the beginning. When stopped, it commits its offsets and leaves.
	Consume Action = "consume"
	// Seek reports the records of partition 0 of Topic from the time Since, until stopped.
	Seek Action = "seek"
	// Copy reads Count records of partition 0 of Topic as a member of Group. In one
	// transaction it writes their values to Output and commits the offset.
	Copy Action = "copy"
	// Stop ends the running job that has the same ID.
	Stop Action = "stop"
)

// A Protocol is how a group shares out partitions.
type Protocol string

const (
	Eager       Protocol = "eager"
	Cooperative Protocol = "cooperative"
	KIP848      Protocol = "kip848"
)

// A Job is one use of a client, which signs in by SCRAM-SHA-512.
type Job struct {
	ID       int    `json:"id"`
	Action   Action `json:"action"`
	Address  string `json:"address"`
	Username string `json:"username"`
	Password string `json:"password"`
	Topic    string `json:"topic"`

	Batches         []Batch `json:"batches"`
	Codec           string  `json:"codec"` // As in Kafka's compression.type.
	Idempotent      bool    `json:"idempotent"`
	TransactionalID string  `json:"transactionalId"` // If set, each batch is a transaction.

	Group    string   `json:"group"`
	Protocol Protocol `json:"protocol"`
	Pattern  string   `json:"pattern"` // Begins with ^, and takes the place of Topic.
	Since    int64    `json:"since"`   // In Unix milliseconds.

	Output string `json:"output"`
	Count  int    `json:"count"`
	Abort  bool   `json:"abort"` // Makes Copy abort its transaction.
}

// A Batch is values that are sent together.
type Batch struct {
	Values []string `json:"values"`
	Abort  bool     `json:"abort"`
}

// A Record is what a client handed to its application.
type Record struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Value     string `json:"value"`
}

// An Event is one thing that a job saw.
type Event struct {
	ID      int     `json:"id"`
	Record  *Record `json:"record,omitempty"`
	Revoked []int32 `json:"revoked,omitempty"` // Needed only of clients that rebalance incrementally.
	Done    bool    `json:"done,omitempty"`
	Error   string  `json:"error,omitempty"` // With Done, if the job failed.
}

// A Driver runs a job to its end. The end of ctx stands for Stop.
type Driver func(ctx context.Context, job Job, report func(Event)) error

// Actions has a Driver for each action that a client is capable of.
type Actions map[Action]Driver

// Run is the Driver of all the actions.
func (a Actions) Run(ctx context.Context, job Job, report func(Event)) error {
	run, capable := a[job.Action]
	if !capable {
		return fmt.Errorf("the driver has no action %q", job.Action)
	}
	return run(ctx, job, report)
}

// Serve is the main function of a driver's process.
func Serve(actions Actions) {
	var printing sync.Mutex
	stops := map[int]context.CancelFunc{}
	for input := json.NewDecoder(os.Stdin); input.More(); {
		var job Job
		if err := input.Decode(&job); err != nil {
			log.Fatal(err)
		}
		if job.Action == Stop {
			stops[job.ID]()
			continue
		}
		report := func(event Event) {
			printing.Lock()
			defer printing.Unlock()
			event.ID = job.ID
			if err := json.NewEncoder(os.Stdout).Encode(event); err != nil {
				log.Fatal(err)
			}
		}
		ctx, stop := context.WithCancel(context.Background())
		stops[job.ID] = stop
		go func() {
			last := Event{Done: true}
			if err := actions.Run(ctx, job, report); err != nil {
				last.Error = err.Error()
			}
			report(last)
		}()
	}
}
