package testbed

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const nobody = 65534

// A serverUser runs the search servers, which refuse to run as root.
// It is the current user unless that is root.
type serverUser struct{ credential *syscall.Credential }

func handToServerUser(dir string) (serverUser, error) {
	if os.Geteuid() != 0 {
		return serverUser{}, nil
	}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, nobody, nobody)
	})
	return serverUser{&syscall.Credential{Uid: nobody, Gid: nobody}}, err
}

func (u serverUser) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: u.credential}
	return cmd
}

// reachableJava returns a Java that the user can run. One that lies under
// root's home, as the cache does, is copied into dir.
func (u serverUser) reachableJava(ctx context.Context, dir string) (jvm, error) {
	java, err := findJava(ctx)
	if err != nil {
		return jvm{}, err
	}
	if _, err := run(ctx, u.command(java.java(), "-version")); err == nil {
		return java, nil
	}
	copied := jvm{root: filepath.Join(dir, "java"), relativeHome: java.relativeHome}
	return copied, os.CopyFS(copied.root, os.DirFS(java.root))
}
