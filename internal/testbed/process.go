package testbed

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A process is a running child, in a group of its own, whose output is kept.
type process struct {
	name   string
	cmd    *exec.Cmd
	log    logBuffer
	exited chan struct{}
	group  processGroup
}

// startProcess starts cmd. If cmd.Stdout is set, it still gets its copy.
func startProcess(name string, cmd *exec.Cmd) (*process, error) {
	group, err := newProcessGroup()
	if err != nil {
		return nil, err
	}
	p := &process{name: name, cmd: cmd, exited: make(chan struct{}), group: group}
	group.add(cmd)
	cmd.Stderr = &p.log
	if cmd.Stdout == nil {
		cmd.Stdout = &p.log
	} else {
		cmd.Stdout = io.MultiWriter(cmd.Stdout, &p.log)
	}
	// A grandchild may hold the output open after the child has gone.
	cmd.WaitDelay = 2 * time.Second
	if err := cmd.Start(); err != nil {
		p.group.kill()
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	go func() {
		_ = cmd.Wait() // The outcome is read from cmd.ProcessState.
		p.group.kill()
		close(p.exited)
	}()
	return p, nil
}

// kill ends the process and its descendants at once, and waits for that.
func (p *process) kill() {
	p.group.kill()
	<-p.exited
}

// terminate asks the process to end, and reports anything but a clean exit.
func (p *process) terminate(patience time.Duration) error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // Fails only if it has exited.
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.kill()
		return p.failure(fmt.Errorf("still running %s after SIGTERM", patience))
	}
	if !p.cmd.ProcessState.Success() {
		return p.failure(&exec.ExitError{ProcessState: p.cmd.ProcessState})
	}
	return nil
}

// awaitReady probes until the server answers, exits or runs out of time.
func (p *process) awaitReady(ctx context.Context, probe func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.exited:
			cancel(&exec.ExitError{ProcessState: p.cmd.ProcessState})
		case <-ctx.Done():
		}
	}()
	if err := poll(ctx, probe); err != nil {
		return p.failure(fmt.Errorf("did not become ready: %w", err))
	}
	return nil
}

func (p *process) failure(cause error) error {
	return fmt.Errorf("%s: %w\n%s", p.name, cause, tail(p.log.String()))
}

// Result is how a command ended.
type Result struct {
	Output   string // Standard output and standard error, as they came.
	Stdout   string
	ExitCode int
}

// runToExit runs cmd, and fails only if it cannot start or ctx ends first.
func runToExit(ctx context.Context, cmd *exec.Cmd) (Result, error) {
	var stdout strings.Builder
	cmd.Stdout = &stdout
	p, err := startProcess(filepath.Base(cmd.Path), cmd)
	if err != nil {
		return Result{}, err
	}
	select {
	case <-p.exited:
	case <-ctx.Done():
		p.kill()
		err = p.failure(ctx.Err())
	}
	return Result{Output: p.log.String(), Stdout: stdout.String(), ExitCode: cmd.ProcessState.ExitCode()}, err
}

// run is runToExit for a command that has to succeed.
func run(ctx context.Context, cmd *exec.Cmd) (Result, error) {
	result, err := runToExit(ctx, cmd)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("%s: %s\n%s", cmd, cmd.ProcessState, tail(result.Output))
	}
	return result, err
}
