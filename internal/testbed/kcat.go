package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// Kcat returns a command, not yet started, that runs kcat against any address,
// signed in by SCRAM-SHA-512. It is killed when ctx ends.
func Kcat(ctx context.Context, address string, account Account, args ...string) (*exec.Cmd, error) {
	if !onPath("kcat") {
		if err := installKcat(ctx); err != nil {
			return nil, fmt.Errorf("no kcat on PATH (run `sudo apt-get install kcat` or `brew install kcat`): %w", err)
		}
	}
	// An empty settings file keeps the user's own kcat.conf out.
	return clientCommand(ctx, "kcat", append([]string{
		"-F", os.DevNull, "-b", address,
		"-X", "security.protocol=SASL_PLAINTEXT",
		"-X", "sasl.mechanism=SCRAM-SHA-512",
		"-X", "sasl.username=" + account.Username,
		"-X", "sasl.password=" + account.Password,
	}, args...)...)
}

func installKcat(ctx context.Context) error {
	if os.Geteuid() != 0 || !onPath("apt-get") {
		return errors.New("installing it takes root and apt-get")
	}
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
