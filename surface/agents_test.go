//go:build unix

package surface

import (
	"testing"

	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

func TestProofFromAnAgentsShellTool(t *testing.T) {
	for runner, command := range map[string]string{
		"pi":       "pi -p go",
		"claude":   "claude -p go --allowedTools Bash",
		"opencode": "opencode run go",
	} {
		t.Run(runner, func(t *testing.T) {
			folders, home := modeltest.Require(t, runner), t.TempDir()
			model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
				if len(r.ToolResults) == 0 {
					return r.Shell("sh -c '" + runProbe + "'")
				}
				return modeltest.Reply{Text: "done"}
			})
			box := orcatest.Start(t, orcatest.Options{Home: home, Env: model.Configure(t, home), Path: folders})
			tab := box.NewTab(t)
			found := inTab(tab).find(t, command)
			found.wantInside(t, box, tab)
			if found.ByPerson {
				t.Error("the agent passed for a person")
			}
		})
	}
}
