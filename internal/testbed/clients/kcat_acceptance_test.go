//go:build acceptance

package clients_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/clients/driver"
)

var kcat = driver.Actions{driver.Produce: kcatProduce, driver.Consume: kcatConsume, driver.Seek: kcatSeek}

var kcatPartition = regexp.MustCompile(`\[(\d+)\]`)

// A lineWriter hands over each whole line that is written to it.
type lineWriter struct {
	handle  func(line string)
	partial string
}

func (w *lineWriter) Write(p []byte) (int, error) {
	lines := strings.Split(w.partial+string(p), "\n")
	w.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		w.handle(line)
	}
	return len(p), nil
}

// kcatCommand ends kcat politely when ctx does, so that it commits its offsets.
func kcatCommand(ctx context.Context, job driver.Job, args ...string) (*exec.Cmd, error) {
	if !strings.HasPrefix(job.Username, bundle.ApplicationUserPrefix) {
		args = append([]string{"-X", "sasl.mechanism=PLAIN"}, args...) // See testbed.Kcat.
	}
	cmd, err := testbed.Kcat(ctx, job.Address, testbed.Account{Username: job.Username, Password: job.Password}, args...)
	if err == nil {
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		cmd.WaitDelay = patience
	}
	return cmd, err
}

func runKcat(cmd *exec.Cmd, watchLog func(line string)) error {
	var log strings.Builder
	cmd.Stderr = io.MultiWriter(&log, &lineWriter{handle: watchLog})
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		return fmt.Errorf("kcat: %w\n%s", err, tail(log.String()))
	}
	return nil
}

// kcatProduce runs kcat once for each batch, since all its input is one transaction.
func kcatProduce(ctx context.Context, job driver.Job, _ func(driver.Event)) error {
	args := []string{"-P", "-vv", "-t", job.Topic, "-p", "0", "-z", job.Codec, "-X", "linger.ms=100", "-X", "enable.idempotence=" + strconv.FormatBool(job.Idempotent)}
	if job.TransactionalID != "" {
		args = append(args, "-m", "30", "-X", "transactional.id="+job.TransactionalID)
	}
	for _, batch := range job.Batches {
		if err := kcatSend(ctx, job, args, batch); err != nil {
			return err
		}
	}
	return nil
}

func kcatSend(ctx context.Context, job driver.Job, args []string, batch driver.Batch) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	cmd, err := kcatCommand(ctx, job, args...)
	if err != nil {
		return err
	}
	lines := strings.Join(batch.Values, "\n") + "\n"
	if !batch.Abort {
		cmd.Stdin = strings.NewReader(lines)
		return runKcat(cmd, func(string) {})
	}

	// Only a signal keeps kcat from committing, and it notices that and deliveries only while its input
	// keeps coming. If it then quits in the middle of a record, the next run aborts the transaction.
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		for {
			if _, err := io.WriteString(input, lines); err != nil {
				return
			}
			time.Sleep(200 * time.Millisecond)
		}
	}()
	err = runKcat(cmd, func(line string) {
		if strings.Contains(line, "Message delivered") {
			interrupt()
		}
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func kcatRead(ctx context.Context, job driver.Job, report func(driver.Event), args ...string) error {
	cmd, err := kcatCommand(ctx, job, append([]string{"-u", "-f", `%t %p %o %s\n`, "-X", "check.crcs=true"}, args...)...)
	if err != nil {
		return err
	}
	cmd.Stdout = &lineWriter{handle: func(line string) {
		var r driver.Record
		if _, err := fmt.Sscan(line, &r.Topic, &r.Partition, &r.Offset, &r.Value); err != nil {
			r.Value = line // Which no scenario expects.
		}
		report(driver.Event{Record: &r})
	}}
	return runKcat(cmd, func(line string) {
		if !strings.Contains(line, "revoke") {
			return
		}
		for _, match := range kcatPartition.FindAllStringSubmatch(line, -1) {
			partition, _ := strconv.Atoi(match[1]) // It is all digits.
			report(driver.Event{Revoked: []int32{int32(partition)}})
		}
	})
}

func kcatConsume(ctx context.Context, job driver.Job, report func(driver.Event)) error {
	assignor := "range"
	if job.Protocol == driver.Cooperative {
		assignor = "cooperative-sticky"
	}
	return kcatRead(ctx, job, report, "-X", "auto.offset.reset=earliest", "-X", "heartbeat.interval.ms=500",
		"-X", "partition.assignment.strategy="+assignor, "-G", job.Group, cmp.Or(job.Pattern, job.Topic))
}

func kcatSeek(ctx context.Context, job driver.Job, report func(driver.Event)) error {
	return kcatRead(ctx, job, report, "-C", "-t", job.Topic, "-p", "0", "-o", fmt.Sprintf("s@%d", job.Since))
}
