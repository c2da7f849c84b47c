package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
)

const kcatVersion = "1.7.1"

// Kcat returns a command, not yet started, that runs the system's kcat against
// any address, signed in by SCRAM-SHA-512. It is killed when ctx ends. Where
// the system has no kcat and none can be installed, this is RecentKcat.
//
// The librdkafka before 2.6.1 that Debian ships repeats its SCRAM nonce, which
// Kafka 4 refuses. To sign in at such a broker, directly or relayed, use
// RecentKcat, or Admin with the arguments -X sasl.mechanism=PLAIN.
func Kcat(ctx context.Context, address string, account Account, args ...string) (*exec.Cmd, error) {
	if !onPath("kcat") {
		if os.Geteuid() != 0 || !onPath("apt-get") {
			cmd, err := RecentKcat(ctx, address, account, args...)
			if err != nil {
				return nil, fmt.Errorf("no kcat on PATH (install it with apt-get or brew), and %w", err)
			}
			return cmd, nil
		}
		if err := installKcat(ctx); err != nil {
			return nil, fmt.Errorf("installing kcat: %w", err)
		}
	}
	return kcatCommand(ctx, "kcat", address, account, args)
}

// RecentKcat is Kcat from conda-forge, which links a current librdkafka.
func RecentKcat(ctx context.Context, address string, account Account, args ...string) (*exec.Cmd, error) {
	program, err := condaProgram(ctx, "kafkacat", kcatVersion, "kcat")
	if err != nil {
		return nil, err
	}
	return kcatCommand(ctx, program, address, account, args)
}

func kcatCommand(ctx context.Context, program, address string, account Account, args []string) (*exec.Cmd, error) {
	// An empty settings file keeps the user's own kcat.conf out.
	return clientCommand(ctx, program, append([]string{
		"-F", os.DevNull, "-b", address,
		"-X", "security.protocol=SASL_PLAINTEXT",
		"-X", "sasl.mechanism=SCRAM-SHA-512",
		"-X", "sasl.username=" + account.Username,
		"-X", "sasl.password=" + account.Password,
	}, args...)...)
}

func installKcat(ctx context.Context) error {
	unlock, err := lockCache(ctx, "kcat")
	if err != nil {
		return err
	}
	defer unlock()
	if onPath("kcat") {
		return nil
	}
	// One broken source fails the update, yet the install may still succeed.
	_, updateErr := run(ctx, exec.Command("apt-get", "update"))
	install := exec.Command("apt-get", "install", "--yes", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=120", "kcat")
	install.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	if _, err := run(ctx, install); err != nil {
		return errors.Join(updateErr, err)
	}
	return nil
}
