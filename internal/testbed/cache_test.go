package testbed

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestParallelInstallsRunOnceAndDiscardAnInterruptedOne(t *testing.T) {
	t.Setenv("SLUICE_CACHE_DIR", t.TempDir())
	interrupted := errors.New("interrupted")
	_, err := cached(t.Context(), "tool", func(dir string) error {
		return errors.Join(os.MkdirAll(filepath.Join(dir, "partial"), 0o755), interrupted)
	})
	if !errors.Is(err, interrupted) {
		t.Fatalf("got %v, want the install's error", err)
	}

	var installs atomic.Int32
	var callers errgroup.Group
	for range 4 {
		callers.Go(func() error {
			_, err := cached(t.Context(), "tool", func(dir string) error {
				installs.Add(1)
				return os.Mkdir(dir, 0o755) // Fails if the partial folder is still there.
			})
			return err
		})
	}
	if err := callers.Wait(); err != nil || installs.Load() != 1 {
		t.Errorf("%d installs and error %v, want one clean install", installs.Load(), err)
	}
}

func TestMissingPrerequisitesAreNamed(t *testing.T) {
	t.Setenv("SLUICE_CACHE_DIR", t.TempDir())
	t.Setenv("PATH", "")
	_, err := StartKafka(t.Context(), KafkaOptions{})
	if err == nil || !strings.Contains(err.Error(), "install a JDK") || !strings.Contains(err.Error(), "install micromamba") {
		t.Errorf("got %v, want both ways to get Java", err)
	}
}
