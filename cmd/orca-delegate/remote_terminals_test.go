//go:build unix

package main_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
)

// TestMainJobOverARelay hides Orca's data folder from every process of ours, so only the executable can reach Orca.
func TestMainJobOverARelay(t *testing.T) {
	for name, host := range map[string]struct {
		env           []string
		relay, filter string
	}{
		"SSH": {[]string{"ORCA_RELAY_SOCKET_PATH=/relay/1.sock"}, "node", `sed 's/"executionHostId": *"local"/"executionHostId":"ssh:box"/'`},
		"WSL": {[]string{"WSL_DISTRO_NAME=Ubuntu", "ORCA_ORCHESTRATION_COMPATIBILITY_HOST_KIND=wsl", "ORCA_CLI_COMMAND=orca-ide"}, "Relay(7)", "cat"},
	} {
		t.Run(name, func(t *testing.T) {
			w, bin := newWorld(t), t.TempDir()
			for _, command := range []string{"orca", "orca-ide"} {
				w.WriteFile(t, filepath.Join(bin, command), fmt.Sprintf("#!/bin/sh\nunset ORCA_RELAY_SOCKET_PATH ORCA_ORCHESTRATION_COMPATIBILITY_HOST_KIND\n"+
					"echo \"$*\" >>%s/calls\nORCA_USER_DATA_PATH=%s %s \"$@\" | %s\n", bin, w.UserData, w.CLI, host.filter))
			}
			relay := w.WriteFile(t, filepath.Join(bin, host.relay+".dir", host.relay), contentOf(t, orcatest.Build(t, "orca-delegate/cmd/orca-delegate/testdata/relay")))
			env := append(host.env, "ORCA_USER_DATA_PATH=/nowhere", "PATH="+bin+":"+w.Terminal.Getenv("PATH"))
			w.WriteFile(t, filepath.Join(w.Home, ".bash_profile"), "export '"+strings.Join(env, "' '")+"'\n")
			run := func(args ...string) delegatetest.Output {
				t.Helper()
				command := exec.Command(relay, slices.Concat([]string{"--sock-path", "/relay/1.sock", "--", w.Binary, "--json"}, args)...)
				command.Dir, command.Env = w.Workspace, slices.Concat(w.Terminal.Env, env, []string{"ORCA_PANE_KEY=", "CHILD_PANE=" + w.Terminal.Getenv("ORCA_PANE_KEY")})
				stdout, _ := command.Output() // the JSON says how it went
				return delegatetest.Parse(t, orcatest.Result{Stdout: string(stdout)})
			}

			run("surface").Has(t, "verdict", "inside")
			scout := run("start", "scout", "Map the code", "--wait").Has(t, "ok", "true", "delivery", "exact", "report.text", "echo: Map the code")
			before := contentOf(t, filepath.Join(bin, "calls"))
			run("send", "scout", "List its tests", "--wait").Has(t, "report.text", "echo: List its tests")
			if after := contentOf(t, filepath.Join(bin, "calls")); after != before {
				t.Errorf("a follow-up ran %s", strings.TrimPrefix(after, before))
			}
			run("attach", "scout").Has(t, "ok", "true", "terminal", scout.String("terminal"))

			asked := run("start", "builder", "ask Which store? ; finish done ; say Built", "--supervise", "--wait").Has(t, "code", "question")
			run("answer", "builder", "The new one", "--wait").Has(t, "ok", "true", "reports.0.status", "done", "reports.0.text", "Built")
			tasksOf(t, w, asked.String("run")).Has(t, "result.tasks.0.status", "completed")
			run("close", "builder").Has(t, "tab_closed", "true")
			awaitDriveExit(t, w)
			wantTabs(t, w, 2)
			run("close", "scout").Has(t, "ok", "true") // without Orca's data folder in its environment, the clean-up would miss it
		})
	}
}

func TestHostAndDriveKeepTheChosenTransport(t *testing.T) {
	w := newWorld(t)
	insisting := w.With("ORCA_DELEGATE_TRANSPORT=cli")
	insisting.OK(t, "start", "builder", "finish done ; say Built", "--supervise", "--wait")
	awaitDriveExit(t, w)
	w.OK(t, "send", "builder", "finish done ; say Again", "--wait") // from a caller that insists on nothing
	commands := fmt.Sprint(w.Log(t).Commands())
	for _, part := range []string{"--type=worker_done", "--return-preamble"} {
		if count := strings.Count(commands, part); count != 2 {
			t.Errorf("the executable ran with %s %d times, want 2", part, count)
		}
	}
}
