//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"orca-delegate/orcaclient/orcatest"
)

// sandboxCommand runs the program in a plain folder, from a tab of some other Orca, with a
// temporary folder too deep for sockets and a shell profile that must not be read.
func sandboxCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	home := filepath.Join(t.TempDir(), strings.Repeat("deep ", 25))
	if err := os.Mkdir(home, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, profile := range []string{".bashrc", ".bash_profile"} {
		if err := os.WriteFile(filepath.Join(home, profile), []byte("export PROFILE=read\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command(orcatest.Build(t, "orca-delegate/cmd/orca-sandbox"), args...)
	cmd.Dir = home
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "LC_ALL=C", "KEPT=kept",
		"ORCA_DELEGATE_HOME=journal", "ORCA_PAIRING_CODE=other", "ORCA_TERMINAL_HANDLE=other",
	}
	return cmd
}

func TestRun(t *testing.T) {
	const untilWritten = `>/dev/null; until [ -s out ]; do sleep 0.1; done; cat out`
	for name, c := range map[string]struct {
		args                  []string
		stdin, stdout, stderr string
		exit                  int
	}{
		"streams stay apart and exact": {args: []string{"--", "sh", "-c", "cat; printf oops >&2; exit 3"}, stdin: "a\r\n\x00\xff", stdout: "a\r\n\x00\xff", stderr: "oops", exit: 3},
		"arguments stay text":          {args: []string{"--", "printf", "%s|", "$(id) 'x'\n", "", "--orca"}, stdout: "$(id) 'x'\n||--orca|"},
		"the environment is filtered":  {args: []string{"--", "sh", "-c", `echo $KEPT $ORCA_DELEGATE_HOME $ORCA_PAIRING_CODE $PROFILE ${ORCA_TERMINAL_HANDLE%%_*}`}, stdout: "kept journal term\n"},
		"profiles on request":          {args: []string{"--profiles", "--", "printenv", "PROFILE"}, stdout: "read\n"},
		"a tab lacks its creator's environment": {
			args:   []string{"--", "sh", "-c", `OWN=leaked orca terminal create --command 'echo "$KEPT[$OWN] é" >out'` + untilWritten},
			stdout: "kept[] é\n",
		},
		"the newer Orca":    {args: []string{"--orca", "new", "--", "orca", "--version"}, stdout: "1.4.281\n"},
		"the scripted pi":   {args: []string{"--runner", "scripted", "--", "sh", "-c", `basename "$(readlink "$(command -v pi)")"; pi --version >/dev/null`}, stdout: "orca-sandbox\n"},
		"a missing program": {args: []string{"--", "nothing-here"}, stderr: "orca-sandbox: exec: \"nothing-here\": executable file not found in $PATH\n", exit: 127},
		"an unknown Orca":   {args: []string{"--orca", "odd", "--", "true"}, stderr: "orca-sandbox: --orca is old or new, not \"odd\"; see orca-sandbox --help\n", exit: 2},
	} {
		t.Run(name, func(t *testing.T) {
			var stdout, stderr strings.Builder
			cmd := sandboxCommand(t, c.args...)
			cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.stdin), &stdout, &stderr
			err := cmd.Run()
			if stdout.String() != c.stdout || stderr.String() != c.stderr || cmd.ProcessState.ExitCode() != c.exit {
				t.Errorf("stdout %q, stderr %q, %v", &stdout, &stderr, err)
			}
		})
	}
}

func TestASignalEndsTheBox(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			cmd := sandboxCommand(t, "--", "sh", "-c", `echo $$ $ORCA_USER_DATA_PATH; exec sleep 600`)
			stdout, err := cmd.StdoutPipe()
			if err != nil || cmd.Start() != nil {
				t.Fatal("the sandbox did not start", err)
			}
			var pid int
			var userData string
			if _, err := fmt.Fscan(bufio.NewReader(stdout), &pid, &userData); err != nil {
				t.Fatal(err)
			}
			_ = cmd.Process.Signal(signal)
			if err := cmd.Wait(); signal == syscall.SIGTERM && cmd.ProcessState.ExitCode() != 143 {
				t.Errorf("ended with %v", err)
			}
			orcatest.Eventually(t, "the box to go", func() bool {
				_, err := os.Stat(userData)
				state, _ := exec.Command("ps", "-o", "state=", "-p", fmt.Sprint(pid)).Output()
				return err != nil && (len(state) == 0 || state[0] == 'Z')
			})
		})
	}
}
