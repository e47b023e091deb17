//go:build unix

package surface

import (
	"os"
	"testing"

	"orca-delegate/orcaclient/orcatest"
)

// remoteShell stands where a relay does: outside every local tab, and without the pane that it gives its child.
func remoteShell(box *orcatest.Box, tab *orcatest.Tab, env ...string) shell {
	env = append(env, overCLI, paneVariable+"=", "CHILD_PANE="+tab.Getenv(paneVariable))
	return outsideTabs(box.Workspace, append(append([]string{}, tab.Env...), env...))
}

func TestProofOverSSH(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab := box.NewTab(t)
	run := remoteShell(box, tab, "ORCA_RELAY_SOCKET_PATH=/relay/1.sock", "REAL="+box.CLI)
	asSSH := "PATH=" + onPath(t, tab.Getenv("PATH"), "orca", `"$REAL" "$@" | sed 's/"executionHostId": *"local"/"executionHostId":"ssh:box"/'`)
	underRelay := `"$SELF" parent --sock-path /relay/1.sock -- ` + runProbe

	run.find(t, underRelay, asSSH).wantInside(t, box, tab)
	run.find(t, `"$SELF" parent --sock-path /relay/2.sock -- `+runProbe, asSSH).wantAmbiguous(t, "does not descend")
	run.find(t, underRelay).wantAmbiguous(t, `runs on the host "local"`)
	inTab(tab).find(t, runProbe, overCLI, asSSH, "REAL="+box.CLI).wantAmbiguous(t, `runs on the host "ssh:box"`)
}

func TestProofInWSL(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab := box.NewTab(t)
	run := remoteShell(box, tab, "WSL_DISTRO_NAME=Ubuntu", "ORCA_ORCHESTRATION_COMPATIBILITY_HOST_KIND=wsl", "RELAY="+selfNamed(t, "Relay(7)"))

	run.find(t, `"$RELAY" terminal -- `+runProbe).wantInside(t, box, tab)
	run.find(t, `"$RELAY" parent -- `+runProbe).wantAmbiguous(t, "does not descend")
	copied := `"$RELAY" terminal -- sh -c 'ORCA_PANE_KEY=$COPY ` + runProbe + `; :'`
	run.find(t, copied, "CHILD_PANE=", "COPY="+tab.Getenv(paneVariable)).wantAmbiguous(t, "does not descend")
}

func TestWorkspaceFolder(t *testing.T) {
	t.Setenv("PATH", onPath(t, os.Getenv("PATH"), "wslpath", `printf '/translated/%s\n' "$2"`))
	wsl := []string{"WSL_DISTRO_NAME=Ubuntu", "ORCA_ORCHESTRATION_COMPATIBILITY_HOST_KIND=wsl"}
	folder := []string{"ORCA_WORKSPACE_ID=folder:1", "ORCA_WORKSPACE_ROOT=/notes"}
	for _, test := range []struct {
		worktree string
		env      []string
		want     string
	}{
		{"r::/src/a::b", nil, "/src/a::b"},
		{"r::/notes::workspace:0b9f3fb8", nil, "/notes"},
		{"folder:1", folder, "/notes"},
		{"folder:2", folder, ""},
		{"", nil, ""},
		{`r::C:\my src`, wsl, `/translated/C:\my src`},
		{"r:://wsl.localhost/Ubuntu/src", wsl, "/translated///wsl.localhost/Ubuntu/src"},
	} {
		got, err := workspaceFolder(t.Context(), Caller{Env: test.env}, test.worktree)
		if got != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%q: %q, %v; want %q", test.worktree, got, err, test.want)
		}
	}
}
