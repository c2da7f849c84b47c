package testbed

import (
	"errors"
	"os"
)

// A TempDir is a temporary folder that is removed even if this process is
// interrupted or killed first.
type TempDir struct {
	Path string

	janitor *watchdog
}

// NewTempDir makes a folder whose name starts with "sluice-" and the purpose.
func NewTempDir(purpose string) (*TempDir, error) {
	path, err := os.MkdirTemp("", "sluice-"+purpose+"-")
	if err != nil {
		return nil, err
	}
	// The second try is for a server that was still writing as it was killed.
	janitor, err := startWatchdog(`rm -rf "$1" || { sleep 1; rm -rf "$1"; }`, path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return &TempDir{Path: path, janitor: janitor}, nil
}

// Remove deletes the folder now.
func (d *TempDir) Remove() { d.janitor.trigger() }
