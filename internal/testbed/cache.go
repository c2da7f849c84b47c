package testbed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// CacheDir returns the folder that holds everything the testbed downloads:
// SLUICE_CACHE_DIR, or else "sluice" in the user's cache folder.
func CacheDir() (string, error) {
	if dir := os.Getenv("SLUICE_CACHE_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (set SLUICE_CACHE_DIR): %w", err)
	}
	return filepath.Join(dir, "sluice"), nil
}

// cached returns the cache's folder of that name, having install fill it first
// if needed. A marker written last commits the install; a rename would not do,
// since conda packages record their own path.
func cached(ctx context.Context, name string, install func(dir string) error) (string, error) {
	root, err := CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	marker := filepath.Join(dir, ".installed")
	if exists(marker) {
		return dir, nil
	}

	unlock, err := lockCache(ctx, name)
	if err != nil {
		return "", err
	}
	defer unlock()
	if exists(marker) {
		return dir, nil
	}

	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "Installing %s in %s\n", name, root)
	if err := install(dir); err != nil {
		return "", fmt.Errorf("installing %s: %w", name, err)
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

// lockCache excludes every other holder of name, in any process.
func lockCache(ctx context.Context, name string) (unlock func(), err error) {
	root, err := CacheDir()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(root, name+".lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another install of %s: %w", name, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
