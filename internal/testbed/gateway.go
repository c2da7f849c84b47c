package testbed

import (
	"context"
	"os/exec"
	"time"
)

const gatewayDrainTime = 30 * time.Second

// Gateway is a running sluice-gateway.
type Gateway struct {
	Address  string // Where Kafka clients bootstrap.
	AdminURL string // The base of /healthz, /readyz and /metrics.

	commandLine, env []string
	earlierLog       string // What it printed before the last Restart.
	ports            portBlock
	process          *process
	killed           bool
}

// StartGateway runs "binary serve" with the given settings and further
// arguments, and waits until it is ready. There are ports for broker ids 0 to 28.
func StartGateway(ctx context.Context, binary string, env []string, args ...string) (*Gateway, error) {
	ports, err := reservePorts()
	if err != nil {
		return nil, err
	}
	admin, listen := ports.address(0), ports.address(1)
	g := &Gateway{
		Address: listen, AdminURL: "http://" + admin, ports: ports,
		commandLine: append([]string{binary, "serve", "--listen", listen, "--admin", admin}, args...), env: environment(env...),
	}
	if err := g.launch(ctx); err != nil {
		return nil, err
	}
	return g, nil
}

// launch starts the process and waits until it is ready. A failure counts as Kill.
func (g *Gateway) launch(ctx context.Context) error {
	cmd := exec.Command(g.commandLine[0], g.commandLine[1:]...)
	cmd.Env = g.env
	started, err := startProcess("sluice-gateway", cmd)
	if err != nil {
		g.killed = true
		g.ports.release()
		return err
	}
	g.process = started
	err = started.awaitReady(ctx, func(ctx context.Context) error {
		return probeHTTP(ctx, g.AdminURL+"/readyz", Account{})
	})
	if err != nil {
		g.Kill()
	}
	return err
}

// Restart ends a running gateway as a crash would, and after the outage starts
// it again on the same ports, which stay reserved meanwhile.
func (g *Gateway) Restart(ctx context.Context, outage time.Duration) error {
	g.process.kill()
	g.earlierLog = g.Log()
	select {
	case <-time.After(outage):
	case <-ctx.Done():
	}
	return g.launch(ctx)
}

// Log returns all that the gateway has printed, also after it has ended.
func (g *Gateway) Log() string { return g.earlierLog + g.process.log.String() }

// Stop sends SIGTERM, and fails unless the gateway then exits with code 0.
// After Kill it does nothing.
func (g *Gateway) Stop() error {
	if g.killed {
		return nil
	}
	defer g.ports.release()
	return g.process.terminate(gatewayDrainTime)
}

// Kill ends the gateway as a crash would.
func (g *Gateway) Kill() {
	g.killed = true
	g.process.kill()
	g.ports.release()
}
