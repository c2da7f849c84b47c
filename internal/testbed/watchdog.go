package testbed

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"
)

// A watchdog is a shell that cleans up when a pipe from this process closes,
// which the kernel does even after kill -9. It leads a process group of its
// own, so Ctrl-C does not reach it.
type watchdog struct {
	pid int
	// trigger cleans up now and waits for that. Later calls do nothing.
	trigger func()
}

func startWatchdog(script string, args ...string) (*watchdog, error) {
	shell := exec.Command("/bin/sh", append([]string{"-c", "read _; " + script, "sluice-watchdog"}, args...)...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, fmt.Errorf("starting a watchdog: %w", err)
	}
	return &watchdog{pid: shell.Process.Pid, trigger: sync.OnceFunc(func() {
		_ = lifeline.Close()
		_ = shell.Wait()
	})}, nil
}
