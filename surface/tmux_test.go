//go:build unix

package surface

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"orca-delegate/orcaclient/orcatest"
)

func TestProofUnderTmux(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("tmux is not installed")
	}
	box := orcatest.Start(t, orcatest.Options{})
	first, second := box.NewTab(t), box.NewTab(t)
	socket := filepath.Join(box.Home, "t,mux")
	tmux := "tmux -f /dev/null -S '" + socket + "' "
	t.Cleanup(func() { _ = exec.Command("tmux", "-S", socket, "kill-server").Run() })
	waitForClients := func(count int) {
		t.Helper()
		orcatest.Eventually(t, "tmux's clients", func() bool {
			out, err := exec.Command("tmux", "-S", socket, "list-clients").Output()
			return err == nil && strings.Count(string(out), "\n") == count
		})
	}
	attach := func(tab *orcatest.Tab, clients int) {
		t.Helper()
		tab.Type(t, tmux+"attach -t main\r")
		waitForClients(clients)
	}
	outside := outsideTabs(box.Workspace, box.Env)
	inWindow := tmux + `new-window -d -t main: ` + runProbe
	inNewSession := tmux + `new-session -d ` + runProbe

	inTab(first)(t, tmux+"new-session -d -s main cat")
	outside.find(t, inWindow).wantAmbiguous(t, "0 attached clients")

	attach(first, 1)
	outside.find(t, inWindow).wantInside(t, box, first)
	inTab(second).find(t, inNewSession).wantAmbiguous(t, "0 attached clients")
	outside.find(t, inNewSession).wantAmbiguous(t, "0 attached clients")
	variables, err := exec.Command("tmux", "-S", socket, "display-message", "-p", "-t", "main:", "TMUX=#{socket_path},#{pid},0 TMUX_PANE=#{pane_id}").Output()
	must(t, err)
	outsideTabs(box.Workspace, first.Env).find(t, runProbe, strings.Fields(string(variables))...).wantAmbiguous(t, "does not descend")

	attach(second, 2)
	outside.find(t, inWindow).wantAmbiguous(t, "2 attached clients")

	outside(t, tmux+"detach-client -s main")
	waitForClients(0)
	attach(second, 1)
	outside.find(t, inWindow).wantAmbiguous(t, "started in another tab")

	closeTab(t, box, first)
	outside.find(t, inWindow).wantInside(t, box, second)
}
