//go:build unix

package orcatest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orca-delegate/orcaclient/orcatest"
)

type object = orcatest.Object

func script(text string) orcatest.Command { return orcatest.Command{Args: []string{"sh", "-c", text}} }

// orca runs the orca command in a tab, and returns the JSON that it prints.
func orca(t *testing.T, tab *orcatest.Tab, args ...string) object {
	t.Helper()
	result := tab.Run(t, orcatest.Command{Args: slices.Concat([]string{"orca"}, args, []string{"--json"})})
	var printed object
	if err := json.Unmarshal([]byte(result.Stdout), &printed); err != nil {
		t.Fatalf("orca %v: %v: %+v", args, err, result)
	}
	return printed
}

// at returns the value at a path such as "result.messages.0.type", as text.
func at(value any, path string) string {
	for step := range strings.SplitSeq(path, ".") {
		switch node := value.(type) {
		case object:
			value = node[step]
		case map[string]any:
			value = node[step]
		case []any:
			value = nil
			if index := int(step[0] - '0'); index < len(node) {
				value = node[index]
			}
		default:
			value = nil
		}
	}
	return fmt.Sprint(value)
}

// expect checks pairs of a path and its value.
func expect(t *testing.T, printed object, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := at(printed, pair[0]); got != pair[1] {
			t.Errorf("%s = %s, want %s, in %v", pair[0], got, pair[1], printed)
		}
	}
}

func isRunning(pid string) bool {
	state, err := exec.Command("ps", "-o", "state=", "-p", pid).Output()
	return err == nil && !strings.HasPrefix(string(state), "Z")
}

func TestCommandsRunInTheTab(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{Env: []string{"GREETING=hello"}})
	tab := box.NewTab(t)

	command := script(`cat; echo "$GREETING $EXTRA ${LANG-unset} $ORCA_TERMINAL_HANDLE $PWD" >&2; exit 7`)
	command.Stdin, command.Env = strings.Repeat("\x00\xff\r\n", 100_000), []string{"EXTRA=there", "LANG"}
	got := tab.Run(t, command)
	if want := "hello there unset " + tab.Handle + " " + box.Workspace + "\n"; got.Stdout != command.Stdin || got.Stderr != want || got.Exit != 7 {
		t.Errorf("got %d bytes, stderr %q, exit %d", len(got.Stdout), got.Stderr, got.Exit)
	}

	records, _ := filepath.Glob(filepath.Join(box.UserData, "daemon", "daemon-v*.pid"))
	record, err := os.ReadFile(records[0])
	var daemon struct{ PID int }
	if err != nil || json.Unmarshal(record, &daemon) != nil {
		t.Fatalf("daemon record %q: %v", record, err)
	}
	root := at(box.Call(t, "diagnostics.memory", nil), "worktrees.0.sessions.0.pid")
	ancestors := tab.Run(t, script(`p=$$; while [ $p -gt 1 ]; do printf ' %s' $p; p=$(ps -o ppid= -p $p); done`)).Stdout
	if want := fmt.Sprintf(" %s %d ", root, daemon.PID); !strings.Contains(ancestors, want) {
		t.Errorf("ancestors %q lack the tab's root and the daemon, %q", ancestors, want)
	}

	sleeper := tab.Start(t, orcatest.Command{Args: []string{"sleep", "600"}})
	tab.Type(t, "echo $((6 * 7))-typed\r")
	tab.WaitForText(t, "42-typed")
	sleeper.Kill()
	if exit := sleeper.Wait(t).Exit; exit != 137 {
		t.Errorf("a killed command exits %d", exit)
	}
}

func TestTabsSurviveARestart(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab, code := box.NewTab(t), box.PairingCode()
	before := at(orca(t, tab, "status", "--pairing-code", code), "result.runtime.runtimeId")

	box.Stop()
	expect(t, orca(t, tab, "status"), "result.runtime.state", "not_running")
	box.Restart()
	if after := at(orca(t, tab, "status", "--pairing-code", code), "result.runtime.runtimeId"); after == before || len(after) != len(before) {
		t.Errorf("the runtime id went from %s to %s", before, after)
	}
	expect(t, orca(t, tab, "terminal", "list"), "result.terminals.0.handle", tab.Handle)
	box.Crash()
	expect(t, orca(t, tab, "status"), "result.runtime.state", "stale_bootstrap")
}

func TestCleanUpEndsStubbornOrphans(t *testing.T) {
	var pid string
	t.Run("box", func(t *testing.T) {
		tab := orcatest.Start(t, orcatest.Options{Workspace: t.TempDir()}).NewTab(t)
		pid = strings.TrimSpace(tab.Run(t, script(`trap '' HUP TERM; sleep 600 >/dev/null 2>&1 & echo $!`)).Stdout)
		if !isRunning(pid) {
			t.Fatalf("process %q did not start", pid)
		}
	})
	if isRunning(pid) {
		t.Errorf("process %s outlived its box", pid)
	}
}
