package testbed

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

const minimumJava = 17

// quickJVM trades peak speed for a short start on few cores.
var quickJVM = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"}

var (
	javaHomeProperty    = regexp.MustCompile(`java\.home = (.+)`)
	javaVersionProperty = regexp.MustCompile(`java\.specification\.version = (\d+)`)
)

// A jvm is a Java installation: its home, relative to a folder that holds
// everything it needs.
type jvm struct{ root, relativeHome string }

func (j jvm) home() string { return filepath.Join(j.root, j.relativeHome) }
func (j jvm) java() string { return filepath.Join(j.home(), "bin", "java") }

// findJava prefers the Java on PATH, if that is recent enough.
func findJava(ctx context.Context) (jvm, error) {
	if found, ok := javaOnPath(ctx); ok {
		return found, nil
	}
	prefix, err := condaPackage(ctx, "openjdk", strconv.Itoa(minimumJava))
	if err != nil {
		return jvm{}, fmt.Errorf("no Java %d or later on PATH (install a JDK), and %w", minimumJava, err)
	}
	return jvm{root: prefix, relativeHome: "lib/jvm"}, nil
}

func javaOnPath(ctx context.Context) (jvm, bool) {
	result, err := run(ctx, exec.Command("java", "-XshowSettings:properties", "-version"))
	home := javaHomeProperty.FindStringSubmatch(result.Output)
	version := javaVersionProperty.FindStringSubmatch(result.Output)
	if err != nil || home == nil || version == nil {
		return jvm{}, false
	}
	major, err := strconv.Atoi(version[1])
	return jvm{root: home[1]}, err == nil && major >= minimumJava
}
