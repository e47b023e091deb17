//go:build unix

package surface

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/xpty"

	"orca-delegate/orcaclient"
	"orca-delegate/orcaclient/orcatest"
)

// finding is what a probe learns about itself.
type finding struct {
	Proof    Proof
	Pane     string
	ByPerson bool
	Connects int
}

// TestMain makes the test binary double as the programs that the tests run in tabs.
func TestMain(m *testing.M) {
	var err error
	switch os.Args[min(1, len(os.Args)-1)] {
	case "probe": // FILE
		err = probe(os.Args[2])
	case "orphan": // PARENT FILE
		for fmt.Sprint(os.Getppid()) == os.Args[2] {
			time.Sleep(5 * time.Millisecond)
		}
		err = probe(os.Args[3])
	case "parent": // … -- COMMAND
		err = childCommand().Run()
	case "terminal": // -- COMMAND
		err = runOnTerminal(childCommand())
	default:
		m.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func probe(file string) error {
	ctx, caller := context.Background(), Caller{PID: os.Getpid(), Dir: os.Getenv("PWD"), Env: os.Environ()}
	found := finding{Pane: Pane(caller), ByPerson: ByPerson(caller)}
	found.Proof = Prove(ctx, caller, func() (*orcaclient.Client, error) {
		found.Connects++
		return orcaclient.Open(ctx, orcaclient.Options{Env: caller.Env, Home: filepath.Join(os.Getenv("HOME"), "state")})
	})
	data, err := json.Marshal(found)
	return errors.Join(err, os.WriteFile(file, data, 0o600))
}

// childCommand gives the child a pane that its parent lacks, as whatever opens a tab does.
func childCommand() *exec.Cmd {
	words := os.Args[slices.Index(os.Args, "--")+1:]
	child := exec.Command(words[0], words[1:]...)
	child.Env = os.Environ()
	if pane := os.Getenv("CHILD_PANE"); pane != "" {
		child.Env = append(child.Env, paneVariable+"="+pane)
	}
	return child
}

func runOnTerminal(child *exec.Cmd) error {
	terminal, err := xpty.NewPty(80, 24)
	if err != nil {
		return err
	}
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := terminal.Start(child); err != nil {
		return err
	}
	return errors.Join(child.Wait(), terminal.Close())
}

// shell runs a script somewhere. In it, "$SELF" is this binary and "$OUT" the file for a probe's finding.
type shell func(t *testing.T, script string, env ...string)

const runProbe = `"$SELF" probe "$OUT"`

func inTab(tab *orcatest.Tab) shell {
	return func(t *testing.T, script string, env ...string) {
		t.Helper()
		if result := tab.Run(t, orcatest.Command{Args: []string{"sh", "-c", script}, Env: env}); result.Exit != 0 {
			t.Fatalf("%s: %+v", script, result)
		}
	}
}

func outsideTabs(dir string, base []string) shell {
	return func(t *testing.T, script string, env ...string) {
		t.Helper()
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.Env = dir, slices.Concat(base, env)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
	}
}

// find runs a script that starts one probe, and waits for its finding.
func (run shell) find(t *testing.T, script string, env ...string) finding {
	t.Helper()
	file := filepath.Join(t.TempDir(), "finding")
	run(t, script, append([]string{"SELF=" + self(t), "OUT=" + file}, env...)...)
	var found finding
	orcatest.Eventually(t, "the probe's finding", func() bool {
		data, err := os.ReadFile(file)
		return err == nil && json.Unmarshal(data, &found) == nil
	})
	return found
}

func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	must(t, err)
	return path
}

// selfNamed returns a path that runs this binary as a process of another name.
func selfNamed(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	data, err := os.ReadFile(self(t))
	must(t, errors.Join(err, os.WriteFile(path, data, 0o700)))
	return path
}

// onPath returns a PATH entry with a shell script first on it.
func onPath(t *testing.T, path, name, script string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	return dir + ":" + path
}

func (f finding) wantInside(t *testing.T, box *orcatest.Box, tab *orcatest.Tab) {
	t.Helper()
	pane, proof := tab.Getenv(paneVariable), f.Proof
	if proof.Verdict != Inside || proof.Pane != pane || f.Pane != pane || proof.Terminal != tab.Handle ||
		proof.Worktree != box.WorktreeID || proof.Checkout != realPath(box.Workspace) || f.Connects != 1 {
		t.Errorf("want inside the pane %s, got %+v", pane, f)
	}
}

func (f finding) wantAmbiguous(t *testing.T, missing string) {
	t.Helper()
	if proof := f.Proof; proof.Verdict != Ambiguous || !strings.Contains(proof.Missing, missing) || proof.Pane+proof.Terminal+proof.Worktree != "" {
		t.Errorf("want ambiguous for %q, got %+v", missing, f)
	}
}
