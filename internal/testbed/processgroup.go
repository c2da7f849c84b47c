package testbed

import (
	"os/exec"
	"syscall"
)

// A processGroup ties processes, and all that they start, to the life of this
// one. Linux's Pdeathsig would miss grandchildren, such as Terraform's plugins,
// and macOS lacks it.
type processGroup struct{ leader *watchdog }

func newProcessGroup() (processGroup, error) {
	leader, err := startWatchdog("kill -s KILL 0")
	return processGroup{leader}, err
}

// add makes cmd, which has not started yet, a member.
func (g processGroup) add(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.SysProcAttr.Pgid = g.leader.pid
}

// kill ends every member.
func (g processGroup) kill() { g.leader.trigger() }
