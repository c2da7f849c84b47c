package testbed

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// A processGroup ties processes, and all that they start, to the life of this
// one. Its leader is a shell that kills the group when a pipe from us closes,
// which the kernel does even after kill -9. Linux's Pdeathsig would miss
// grandchildren, such as Terraform's plugins, and macOS lacks it.
type processGroup struct {
	leader   *exec.Cmd
	lifeline io.Closer
}

func newProcessGroup() (*processGroup, error) {
	leader := exec.Command("/bin/sh", "-c", "read _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, fmt.Errorf("starting a process group: %w", err)
	}
	return &processGroup{leader: leader, lifeline: lifeline}, nil
}

// add makes cmd, which has not started yet, a member.
func (g *processGroup) add(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.SysProcAttr.Pgid = g.leader.Process.Pid
}

// kill ends every member. It must be called once.
func (g *processGroup) kill() {
	_ = g.lifeline.Close()
	_ = g.leader.Wait()
}
