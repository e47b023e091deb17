//go:build unix

package runners

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orca-delegate/receipts/problem"
)

func startShell(t *testing.T, command Command) (*Process, Launch) {
	t.Helper()
	launch := Launch{Dir: t.TempDir(), StateDir: t.TempDir(), Headless: true, Env: []string{"PATH=/usr/bin:/bin"}}
	command.Executable = "sh"
	var spawned Spawned
	process, err := Start(launch, command, func(event Event) { spawned = event.(Spawned) })
	if err != nil || spawned.PID == 0 {
		t.Fatalf("Start: %v, %+v", err, spawned)
	}
	return process, launch
}

func TestProcessGetsExactTextAndExplainsItsExit(t *testing.T) {
	const odd = "$(x) 'a' \"b\" *\n"
	var output strings.Builder
	process, launch := startShell(t, Command{
		Args:  []string{"-c", `printf %s "$1$EXTRA"; cat; printf '\033[31mno key\n' >&2; exit 3`, "sh", odd},
		Env:   []string{"EXTRA=env "},
		Input: strings.NewReader("input"), Output: &output,
	})
	if exit := process.Wait(); exit != (Exit{Code: 3, Reason: "sh ended (exit status 3): no key"}) {
		t.Errorf("exit = %+v", exit)
	}
	if output.String() != odd+"env input" {
		t.Errorf("output = %q", output.String())
	}
	if log, _ := os.ReadFile(filepath.Join(launch.StateDir, LogName)); !strings.Contains(string(log), "no key") {
		t.Errorf("log = %q", log)
	}
}

func TestStopEndsAProcessThatWaitsForInput(t *testing.T) {
	process, _ := startShell(t, Command{Args: []string{"-c", "read line"}})
	if exit := process.Stop(); exit != (Exit{Code: -1, Reason: "sh ended (signal: terminated)"}) {
		t.Errorf("exit = %+v", exit)
	}
}

func writeProgram(t *testing.T, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOnlyTheLaunchsAbsolutePathIsSearched(t *testing.T) {
	checkout := t.TempDir()
	writeProgram(t, checkout, "sh", "")
	t.Chdir(checkout)
	if path, err := LookPath("sh", []string{"PATH=/bin", "PATH=.:"}); !problem.Is(err, "runner_missing") {
		t.Errorf("LookPath = %q, %v", path, err)
	}
}

func TestBatchFilesAreNeverRun(t *testing.T) {
	folder := t.TempDir()
	node := writeProgram(t, folder, "node", "")
	for script, want := range map[string][]string{
		`IF EXIST "%dp0%\node.exe" (` + "\r\n" + `"%_prog%"  "%dp0%\node_modules\pi\cli.js" %*`: {node, folder + "/node_modules/pi/cli.js"},
		`"%~dp0\bin\pi.exe"   %*`: {folder + "/bin/pi.exe"},
		`python pi.py %*`:         nil,
	} {
		argv, err := resolve(writeProgram(t, folder, "pi.cmd", script), []string{"PATH=" + folder})
		if !slices.Equal(argv, want) || (err != nil) != (want == nil) {
			t.Errorf("%q runs as %q, %v; want %q", script, argv, err, want)
		}
	}
}
