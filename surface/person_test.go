//go:build unix

package surface

import (
	"os"
	"testing"
)

func TestByPerson(t *testing.T) {
	run := outsideTabs(t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "AGENT=" + selfNamed(t, "codex")})
	const terminal = `"$SELF" terminal -- `
	for name, test := range map[string]struct {
		script string
		env    []string
		want   bool
	}{
		"typed at a terminal":                      {terminal + runProbe, nil, true},
		"in a terminal app that an agent launched": {`"$AGENT" parent -- ` + terminal + runProbe, nil, true},
		"by an agent that leaves no variable":      {terminal + `"$AGENT" parent -- ` + runProbe, nil, false},
		"on a terminal that an agent opened":       {`"$AGENT" terminal -- ` + runProbe, nil, false},
		"by Pi's bash tool":                        {terminal + runProbe, []string{"PI_CODING_AGENT=true"}, false},
		"by Claude Code":                           {terminal + runProbe, []string{"CLAUDECODE=1"}, false},
		"by Codex":                                 {terminal + runProbe, []string{"CODEX_THREAD_ID=t"}, false},
		"by OpenCode":                              {terminal + runProbe, []string{"OPENCODE=1"}, false},
		"by a specialist":                          {terminal + runProbe, []string{"ORCA_DELEGATE_SPECIALIST=s"}, false},
	} {
		if got := run.find(t, test.script, test.env...).ByPerson; got != test.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
