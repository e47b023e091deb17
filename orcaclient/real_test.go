//go:build unix

package orcaclient_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orca-delegate/orcaclient"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

func needRealOrca(t *testing.T, why string) {
	t.Helper()
	if os.Getenv("ORCA_TEST_SERVE") == "" {
		t.Skip("needs real Orca: " + why)
	}
}

func TestWorkerOnAnotherRuntime(t *testing.T) {
	needRealOrca(t, "the stand-in has no federation")
	home, far, cache := orcatest.Start(t, orcatest.Options{}), orcatest.Start(t, orcatest.Options{}), t.TempDir()
	added := home.NewTab(t).Run(t, orcatest.Command{Args: []string{"orca", "environment", "add", "--name=far", "--pairing-code=" + far.PairingCode()}})
	equal(t, "environment add", added.Exit, 0)
	for _, transport := range transports() {
		t.Run(string(transport), func(t *testing.T) {
			here := trial{t, t.Context(), home, connect(t, home, cache, transport)}
			there := trial{t, t.Context(), far, open(t, orcaclient.Options{Env: home.Env, Command: home.CLI, Home: cache, Environment: "far"})}
			lead, _ := here.coordinator()
			agent := there.shell(titleAgent)
			started, err := here.orca.StartWorker(here.ctx, orcaclient.StartWorkerRequest{
				RequestID: newID(), From: lead, Task: here.task(lead).ID, On: "far", Worktree: "id:" + far.WorktreeID, Terminal: agent.Handle,
			})
			here.ok(err)
			equal(t, "receipt", []string{started.Server.Name, started.Terminal()}, []string{"far", agent.Handle})
			worker, err := here.orca.ShowWorker(here.ctx, started.DispatchID)
			here.ok(err)
			equal(t, "worker", []string{worker.Server.Name, worker.Worker.State, worker.Observation.Status}, []string{"far", "ready", "live"})
		})
	}
}

func TestAgentStatusFollowsRealPi(t *testing.T) {
	needRealOrca(t, "the status comes from its extension for Pi")
	path, home, cache := modeltest.Require(t, "pi"), t.TempDir(), t.TempDir()
	finish := make(chan struct{})
	model := modeltest.Start(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "Mapped.", Hold: finish} })
	env := model.Configure(t, home)
	succeeds(t, os.MkdirAll(filepath.Join(home, ".pi", "agent"), 0o700))
	box := orcatest.Start(t, orcatest.Options{Home: home, Env: env, Path: path})
	modeltest.Trust(t, home, box.Workspace)
	on := trial{t, t.Context(), box, connect(t, box, cache, orcaclient.Socket)}
	created, err := on.orca.CreateTerminal(on.ctx, orcaclient.CreateTerminalRequest{RequestID: newID(), Worktree: "id:" + box.WorktreeID, Command: "pi --no-session"})
	on.ok(err)
	on.awaitIdle(created.Handle)
	on.ok(errorOf(on.orca.Send(on.ctx, orcaclient.SendRequest{Terminal: created.Handle, Text: "Map the code.", Enter: true})))
	model.WaitFor(t, func(r modeltest.Request) bool { return strings.Contains(r.LastUser, "Map the code.") })
	everyTransportSees := func(want orcaclient.AgentState) {
		for _, transport := range transports() {
			orca := connect(t, box, cache, transport)
			orcatest.Eventually(t, string(want)+" over "+string(transport), func() bool {
				status, err := orca.AgentStatus(on.ctx, created.Handle)
				on.ok(err)
				return status == orcaclient.AgentStatus{Running: true, State: want}
			})
		}
	}
	everyTransportSees(orcaclient.AgentWorking)
	close(finish)
	everyTransportSees(orcaclient.AgentIdle)
}
