//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

// demoCommand runs the demo from an empty folder, as a Pi specialist's shell would, with these folders on PATH.
func demoCommand(t *testing.T, path []string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(orcatest.Build(t, "orca-delegate/cmd/orca-sandbox"), append([]string{"demo"}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{
		modeltest.Path(path), "HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir, "GORACE=" + os.Getenv("GORACE"),
		"ORCA_DELEGATE_SPECIALIST=caller", "ORCA_DELEGATE_HOME=" + filepath.Join(cmd.Dir, "own"), "PI_PROVIDER=other", "PI_MODEL=other",
	}
	return cmd
}

func delegateFolder(t *testing.T) string {
	return filepath.Dir(orcatest.Build(t, "orca-delegate/cmd/orca-delegate"))
}

func wantInOrder(t *testing.T, cmd *exec.Cmd, exit int, parts ...string) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("want exit %d, got %v:\n%s", exit, err, output)
	}
	rest := string(output)
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, output)
		}
	}
}

func TestDemoTellsTheStoryAndLeavesNothing(t *testing.T) {
	cmd := demoCommand(t, []string{delegateFolder(t)})
	wantInOrder(t, cmd, 0, "are scripted", "scout #1", "reviewer #1", "(replayed:",
		"scout #1: completed", "The folder holds README.md, auth/, tests/", "reviewer #1: completed", "scout #2: completed", "turn_started", "idle")
	if left, _ := os.ReadDir(cmd.Dir); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}

func TestDemoWithRealPiAsksThreeTimes(t *testing.T) {
	cmd := demoCommand(t, append(modeltest.Require(t, "pi"), delegateFolder(t)), "--runner", "pi")
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "echo: " + r.LastUser} })
	cmd.Env = append(cmd.Env, model.Configure(t, cmd.Dir)...)
	wantInOrder(t, cmd, 0, "your own Pi", "(replayed:", "echo: Map the auth code", "echo: Name the worst bug", "echo: Now list its tests")
	if asked := len(model.Requests()); asked != 3 {
		t.Errorf("the model was asked %d times", asked)
	}
}

func TestDemoNamesWhatIsMissing(t *testing.T) {
	for missing, exit := range map[string]int{"pi": exitUsage, "scripted": exitCannotRun} {
		cmd := demoCommand(t, nil, "--runner", missing)
		cmd.Env = append(cmd.Env, "PATH=")
		wantInOrder(t, cmd, exit, "needs", "on PATH")
	}
}
