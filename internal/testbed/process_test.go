package testbed

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// The test runs itself as the parent that is killed. That parent's child and
// grandchild hold a pipe open, which reads EOF only when both have ended.
func TestDescendantsAndFilesGoWithAKilledParent(t *testing.T) {
	if os.Getenv("TESTBED_ACT_AS_PARENT") != "" {
		dir, err := NewTempDir("test")
		if err != nil {
			t.Fatal(err)
		}
		defer dir.Remove()
		cmd := exec.Command("/bin/sh", "-c", `sleep 60 & echo "$0" >&3; wait`, dir.Path)
		cmd.ExtraFiles = []*os.File{os.Stdout}
		_, err = run(t.Context(), cmd)
		t.Fatalf("the parent was not killed: %v", err)
	}

	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "TESTBED_ACT_AS_PARENT=1")
	parent.Stdout = writer
	if err := errors.Join(parent.Start(), writer.Close(), reader.SetReadDeadline(time.Now().Add(30*time.Second))); err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(reader).ReadString('\n')
	dir := strings.TrimSpace(line)
	if err != nil || !exists(dir) {
		t.Errorf("the child printed %q (%v), want its folder", line, err)
	}

	_ = parent.Process.Kill()
	_ = parent.Wait()
	if _, err := io.Copy(io.Discard, reader); err != nil {
		t.Errorf("a descendant outlived the parent: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	err = poll(ctx, func(context.Context) error {
		if exists(dir) {
			return errors.New(dir + " is still there")
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := run(ctx, exec.Command("sleep", "60")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
}

func TestServerThatExitsAtStartShowsItsLog(t *testing.T) {
	// As a stand-in, the shell fails on its first argument, "serve".
	_, err := StartGateway(t.Context(), "/bin/sh", nil)
	var exit *exec.ExitError
	if !errors.As(err, &exit) || !strings.Contains(err.Error(), "serve") {
		t.Errorf("got %v, want the exit and the program's own words", err)
	}
}
