//go:build unix

package checks_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"orca-delegate/specialists/checks"
	"orca-delegate/specialists/reports"
)

// A report stores verdicts without importing this package; the two types must stay alike.
var _ = reports.Check(checks.Verdict{})

func TestRun(t *testing.T) {
	dir, tools := t.TempDir(), t.TempDir()
	for _, folder := range []string{dir, tools} {
		if err := os.WriteFile(filepath.Join(folder, "greet"), []byte("#!/bin/sh\necho \"$WHO $1\"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{"PATH=" + tools + ":/usr/bin:/bin", "WHO=me"}
	for command, want := range map[string]checks.Verdict{
		"greet $WHO":                 {Passed: true, Output: "me $WHO\n"},
		"WHO=you ./greet 'a; b'":     {Passed: true, Output: "you a; b\n"},
		"cat":                        {Passed: true},
		`printf '\033[31mred'`:       {Passed: true, Output: "red"},
		"sh -c 'echo no >&2;exit 3'": {ExitStatus: 3, Output: "no\n"},
		"sh -c 'kill -9 $$'":         {ExitStatus: -1, Error: "ended abnormally (signal: killed)"},
		"absent":                     {ExitStatus: -1, Error: "could not start: absent is not on PATH"},
	} {
		want.Name, want.Command = "c", command
		if got := checks.Run(t.Context(), checks.Check{Name: "c", Command: command}, dir, env); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if got := checks.Run(t.Context(), checks.Check{Command: "true && false"}, dir, env); got.Passed || !strings.Contains(got.Error, "needs a shell") {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyTheEndOfTheOutputIsKept(t *testing.T) {
	got := checks.Run(t.Context(), checks.Check{Command: "seq 200000"}, t.TempDir(), nil).Output
	if len(got) > 9000 || !strings.HasPrefix(got, "[the last 8192 of ") || !strings.HasSuffix(got, "199999\n200000\n") {
		t.Errorf("got %d bytes: %.60q", len(got), got)
	}
}

func TestTimeout(t *testing.T) {
	got := checks.Run(t.Context(), checks.Check{Command: "sleep 600", Timeout: 200 * time.Millisecond}, t.TempDir(), nil)
	if got.Passed || got.Error != "timed out after 200ms" {
		t.Errorf("got %+v", got)
	}
}

func TestNoProcessOutlivesACheck(t *testing.T) {
	for ending, cancelled := range map[string]bool{"wait": true, "exit 0": false} {
		dir := t.TempDir()
		if err := syscall.Mkfifo(filepath.Join(dir, "alive"), 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		verdict := make(chan checks.Verdict, 1)
		go func() {
			verdict <- checks.Run(ctx, checks.Check{Command: "sh -c 'exec 3>alive; sleep 600 & echo >&3; " + ending + "'"}, dir, nil)
		}()
		// The pipe ends only when the last process that holds it is gone.
		alive, err := os.Open(filepath.Join(dir, "alive"))
		if err != nil {
			t.Fatal(err)
		}
		defer alive.Close()                                    //nolint:errcheck // only read
		_ = alive.SetReadDeadline(time.Now().Add(time.Minute)) // not every system has deadlines on pipes
		if _, err := alive.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		if cancelled {
			cancel()
		}
		if _, err := io.ReadAll(alive); err != nil {
			t.Errorf("%s: a child lives on: %v", ending, err)
		}
		if got := <-verdict; got.Passed == cancelled {
			t.Errorf("%s: got %+v", ending, got)
		}
	}
}

func TestFeedback(t *testing.T) {
	passed := checks.Verdict{Name: "lint", Passed: true}
	if got := checks.Feedback([]checks.Verdict{passed}, 1, 2); got != "" {
		t.Errorf("got %q", got)
	}
	got := checks.Feedback([]checks.Verdict{passed, {Name: "tests", Command: "go test", ExitStatus: 1, Output: "a\n/quit\a"}, {Name: "style", Judge: "reviewer"}}, 1, 2)
	for _, want := range []string{"round 1 of 2", `"tests" (go test) exited with status 1`, "\n    /quit␇\n", "role reviewer) did not pass"} {
		if !strings.Contains(got, want) || strings.Contains(got, "lint") {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
