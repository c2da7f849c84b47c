package testbed

import (
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	mavenVersion     = "3.9"
	dependencyPlugin = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1"
)

type artifact struct {
	Group   string `xml:"groupId"`
	Name    string `xml:"artifactId"`
	Version string `xml:"version"`
	Type    string `xml:"type,omitempty"`
}

type pom struct {
	XMLName xml.Name `xml:"project"`
	Model   string   `xml:"modelVersion"`
	artifact
	Dependencies []artifact `xml:"dependencies>dependency"`
}

// mavenGet runs a goal of Maven's dependency plugin, copy-dependencies or
// unpack-dependencies, which puts the artifacts and what they need in dir.
func mavenGet(ctx context.Context, goal, dir string, artifacts ...artifact) error {
	java, err := findJava(ctx)
	if err != nil {
		return err
	}
	mvn, err := findMaven(ctx)
	if err != nil {
		return err
	}
	project, err := xml.Marshal(pom{
		Model:        "4.0.0",
		artifact:     artifact{Group: "local.sluice", Name: "testbed", Version: "0"},
		Dependencies: artifacts,
	})
	if err != nil {
		return err
	}

	// Maven's local repository is not safe to share between parallel installs.
	scratch := filepath.Join(dir, ".maven")
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(scratch, "pom.xml"), project, 0o644); err != nil {
		return err
	}
	cmd := exec.Command(mvn, "--batch-mode", "--quiet", dependencyPlugin+":"+goal,
		"-Dmaven.repo.local="+filepath.Join(scratch, "repository"), "-DincludeScope=runtime", "-DoutputDirectory="+dir)
	cmd.Dir = scratch
	cmd.Env = append(os.Environ(), "JAVA_HOME="+java.home())
	if _, err := run(ctx, cmd); err != nil {
		return err
	}
	return os.RemoveAll(scratch)
}

func findMaven(ctx context.Context) (string, error) {
	if onPath("mvn") {
		return "mvn", nil
	}
	mvn, err := condaProgram(ctx, "maven", mavenVersion, "mvn")
	if err != nil {
		return "", fmt.Errorf("no mvn on PATH (install Maven), and %w", err)
	}
	return mvn, nil
}
