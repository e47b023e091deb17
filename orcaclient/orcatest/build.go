package orcatest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var (
	builds sync.Map // of import path to func() (string, error)

	// Tests move HOME and the working directory, which would lose Go its caches and the module.
	startEnv    = os.Environ()
	startDir, _ = os.Getwd()
)

// Build compiles a main package of this module and returns the executable, which has the
// package's name and a folder to itself. Test packages share it until its sources change.
func Build(t testing.TB, importPath string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(importPath, sync.OnceValues(func() (string, error) { return build(importPath) }))
	program, err := once.(func() (string, error))()
	must(t, err)
	return program
}

func goCommand(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = startDir, startEnv
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

func build(importPath string) (string, error) {
	module, err := goCommand("env", "GOMOD")
	if err != nil {
		return "", err
	}
	checkout := sha256.Sum256([]byte(module))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("orcatest-%d-%x", os.Getuid(), checkout[:6]), path.Base(importPath))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	program := filepath.Join(dir, path.Base(importPath))
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	// Go leaves an executable alone when it is up to date.
	if _, err := goCommand("build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, importPath); err != nil {
		return "", err
	}
	return program, noteSources(importPath)
}

// noteSources looks at the program's sources, since go test keeps a cached result until a file
// that the test itself looked at changes.
func noteSources(importPath string) error {
	dirs, err := goCommand("list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", importPath)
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
