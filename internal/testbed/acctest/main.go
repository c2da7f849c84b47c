// Package acctest shares the testbed's servers and programs between the tests
// of a package, and fails a test where the testbed returns an error.
//
// A package that uses it declares
//
//	func TestMain(m *testing.M) { acctest.Main(m) }
//
// Tests that need a real server or CLI carry the build tag "acceptance".
package acctest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed"
)

// suite is what Main holds for the length of a package's tests.
var suite struct {
	dir   *testbed.TempDir
	mu    sync.Mutex
	stops []func()
}

// Main runs a package's tests without the SLUICE_* and TF_* settings that it
// inherited (TF_LOG* stay, for debugging), then stops what they shared.
func Main(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); testbed.IsSetting(name) && !strings.HasPrefix(name, "TF_LOG") {
			_ = os.Unsetenv(name)
		}
	}
	var err error
	if suite.dir, err = testbed.NewTempDir("test"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	for _, stop := range slices.Backward(suite.stops) {
		stop()
	}
	suite.dir.Remove()
	os.Exit(code)
}

// shared returns a getter that calls get once, for the first test that asks.
func shared[T any](get func(context.Context) (T, error)) func(testing.TB) T {
	once := sync.OnceValues(func() (T, error) { return get(context.Background()) })
	return func(t testing.TB) T {
		t.Helper()
		if suite.dir == nil {
			t.Fatal("this package needs: func TestMain(m *testing.M) { acctest.Main(m) }")
		}
		value, err := once()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// sharedServer is shared for something that Main has to stop.
func sharedServer[T interface{ Stop() }](start func(context.Context) (T, error)) func(testing.TB) T {
	return shared(func(ctx context.Context) (T, error) {
		server, err := start(ctx)
		if err == nil {
			suite.mu.Lock()
			defer suite.mu.Unlock()
			suite.stops = append(suite.stops, server.Stop)
		}
		return server, err
	})
}
