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

	ports   portBlock
	process *process
	killed  bool
}

// StartGateway runs "binary serve" with the given settings and further
// arguments, and waits until it is ready. There are ports for broker ids 0 to 28.
func StartGateway(ctx context.Context, binary string, env []string, args ...string) (*Gateway, error) {
	ports, err := reservePorts()
	if err != nil {
		return nil, err
	}
	admin, listen := ports.address(0), ports.address(1)
	cmd := exec.Command(binary, append([]string{"serve", "--listen", listen, "--admin", admin}, args...)...)
	cmd.Env = environment(env...)
	g := &Gateway{Address: listen, AdminURL: "http://" + admin, ports: ports}
	if g.process, err = startProcess("sluice-gateway", cmd); err != nil {
		ports.release()
		return nil, err
	}
	err = g.process.awaitReady(ctx, func(ctx context.Context) error {
		return probeHTTP(ctx, g.AdminURL+"/readyz", Account{})
	})
	if err != nil {
		g.Kill()
		return nil, err
	}
	return g, nil
}

// Log returns all that the gateway has printed, also after it has ended.
func (g *Gateway) Log() string { return g.process.log.String() }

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
