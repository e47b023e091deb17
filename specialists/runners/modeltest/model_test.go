package modeltest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orca-delegate/specialists/runners/modeltest"
)

func TestRealRunnersFollowTheScript(t *testing.T) {
	for runner, args := range map[string][]string{
		"pi":       {"-p", "--thinking", "high"},
		"codex":    {"exec", "--skip-git-repo-check", "-s", "workspace-write", "-c", "model_reasoning_effort=high", "-"},
		"claude":   {"-p", "--effort", "high", "--permission-mode", "acceptEdits"},
		"opencode": {"run", "--variant", "high"},
	} {
		t.Run(runner, func(t *testing.T) {
			folders := modeltest.Require(t, runner)
			dir := t.TempDir()
			note := filepath.Join(dir, "note.txt")
			model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
				switch {
				case len(r.ToolResults) == 0:
					return r.Write(note, "forty-two")
				case strings.Contains(r.ToolResults[0], "forty-two"):
					return modeltest.Reply{Text: "the note is read"}
				default:
					return r.Shell("cat note.txt")
				}
			})
			cmd := exec.CommandContext(t.Context(), filepath.Join(folders[0], runner), args...)
			cmd.Dir, cmd.Env = dir, append(model.Configure(t, t.TempDir()), modeltest.Path(folders))
			cmd.Stdin = strings.NewReader("Write a note.")
			out, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(out), "the note is read") {
				t.Fatalf("%v\n%s", err, out)
			}
			if _, err := os.Stat(note); err != nil {
				t.Error(err)
			}
			requests := model.Requests()
			last := requests[len(requests)-1]
			if len(requests) != 3 || last.Model != modeltest.Deep || last.Effort != "high" || !slices.Equal(last.Users, []string{"Write a note."}) {
				t.Errorf("%d requests, the last for %s at %q with %q", len(requests), last.Model, last.Effort, last.Users)
			}
		})
	}
}
