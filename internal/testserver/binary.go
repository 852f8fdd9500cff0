// Package testserver runs real servers for tests: streamsqld, built from this
// tree, PostgreSQL, MariaDB and Redis. Each is a process of its own, on a free
// loopback port and in a temporary directory, and ends with its test. The package
// also has what tests do as clients: [Connect], [Run], [Expect] and [Eventually].
//
// A package that starts streamsqld must call [Main] from its TestMain.
package testserver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const mainPackage = "streamsql/cmd/streamsqld"

// buildDir holds the binary while Main runs.
var buildDir string

// Main runs the tests, and then removes the binary that they shared.
func Main(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "streamsqld-build"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// Binary returns the path of streamsqld, which the first call builds.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	if buildDir == "" {
		return "", errors.New("TestMain must call testserver.Main")
	}
	path := filepath.Join(buildDir, "streamsqld")
	if _, err := goCommand("build", "-buildvcs=false", "-o", path, mainPackage); err != nil {
		return "", err
	}
	return path, dependOnSources()
})

// dependOnSources reads the directories of the server's packages. That is how
// go test learns not to reuse a cached result once one of their files has changed.
func dependOnSources() error {
	dirs, err := goCommand("list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", mainPackage)
	if err != nil {
		return err
	}
	for dir := range strings.Lines(dirs) {
		if _, err := os.ReadDir(strings.TrimSpace(dir)); err != nil {
			return err
		}
	}
	return nil
}

func goCommand(args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.Command("go", args...)
	// The environment's own setting wins, because GOFLAGS=-race needs cgo.
	command.Env, command.Stderr = append([]string{"CGO_ENABLED=0"}, os.Environ()...), &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	return string(output), nil
}
