package main_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
)

func TestRepeatsReplay(t *testing.T) {
	w := newWorld(t)
	first := w.OK(t, "start", "scout", "one", "--wait")
	w.OK(t, "start", "scout", "one", "--wait").Has(t, "replayed", "true", "key", first.String("key"), "report.text", "echo: one")
	w.OK(t, "start", "scout", "one").Has(t, "replayed", "true", "stage", "turn_started")
	w.Fails(t, 2, "key_conflict", "start", "scout", "one", "--model", quick)
	w.Fails(t, 2, "key_conflict", "start", "scout", "one", "--check", "tests")
	w.Fails(t, 2, "key_conflict", "start", "scout", "one", "--time-limit", "1m")
	w.Fails(t, 3, "name_taken", "start", "SCOUT", "other")

	done := w.Fails(t, 3, "already_done", "send", "scout", "one").Has(t, "decider", "coordinator", "message", "~--again")
	w.OK(t, done.Next()...).Has(t, "text", "echo: one")
	w.OK(t, "send", "scout", "one", "--again", "--wait").Has(t, "assignment", "2", "replayed", "false")

	w.OK(t, "send", "scout", "two", "--key", "k", "--wait")
	w.OK(t, "send", "scout", "two", "--key", "k", "--wait").Has(t, "replayed", "true", "assignment", "3")
	w.Fails(t, 2, "key_conflict", "send", "scout", "three", "--key", "k")
	wantPrompts(t, w, "one", "one", "two")
	wantTabs(t, w, 2)
}

func TestACallThatGotNoAnswerReplaysAfterTheEnding(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "scout", "one", "--wait")
	w.Fails(t, 6, "pending", "send", "scout", "hold gate", "--wait", "--timeout", "100ms")
	w.Director.Open("gate")
	w.AwaitState(t, "scout", "idle")
	w.OK(t, "send", "scout", "hold gate", "--wait").Has(t, "replayed", "true", "report.text", "held at gate")
	wantPrompts(t, w, "one", "hold gate")
}

func TestSimultaneousRepeatsAreOneOperation(t *testing.T) {
	w := newWorld(t)
	var calls []*orcatest.Process
	for range 12 {
		calls = append(calls, w.Begin(t, "start", "scout", "one", "--wait"))
	}
	fresh := 0
	for _, call := range calls {
		if delegatetest.Parse(t, call.Wait(t)).Has(t, "ok", "true", "report.text", "echo: one").Get("replayed") == false {
			fresh++
		}
	}
	if fresh != 1 {
		t.Errorf("%d calls claim to be the first", fresh)
	}
	wantPrompts(t, w, "one")
	wantTabs(t, w, 2)
}

func TestKillingACallAtAnyMomentAndRepeatingItGivesOneAgentAndOnePrompt(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "surface")
	random := rand.New(rand.NewPCG(1, 2))
	var want []string
	const specialists = 12
	for i := range specialists {
		for _, verb := range []string{"start", "send"} {
			brief := fmt.Sprint(verb, " ", i)
			args := []string{verb, fmt.Sprint("s", i), brief, "--wait"}
			for range 3 {
				call := w.Begin(t, args...)
				time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
				call.Kill()
				call.Wait(t)
			}
			if out := w.Run(t, args...); out.String("code") != "already_done" { // one of them was not killed in time
				out.Has(t, "report.text", "echo: "+brief)
			}
			want = append(want, brief)
		}
	}
	wantPrompts(t, w, want...)
	wantTabs(t, w, specialists+1)
}

func TestALostReplyOpensNoSecondTab(t *testing.T) {
	for _, transport := range []string{"", "cli"} {
		t.Run("transport "+transport, func(t *testing.T) {
			w := newWorld(t)
			w.Fault(t, orcatest.Fault{Method: "terminal.create", DropReply: true})
			w.With("ORCA_DELEGATE_TRANSPORT="+transport).OK(t, "start", "scout", "one", "--wait").Has(t, "terminal", "~term_")
			wantPrompts(t, w, "one")
			wantTabs(t, w, 2)
		})
	}
}

func TestALostRequestIsUnknownUntilRecovered(t *testing.T) {
	w := newWorld(t)
	lift := w.Fault(t, orcatest.Fault{Method: "terminal.create", DropRequest: true})
	unknown := w.Fails(t, 4, "launch_unknown", "start", "scout", "one").Has(t, "stage", "recorded")
	lift()
	w.OK(t, unknown.Next()...).Has(t, "stage", "turn_started", "key", unknown.String("key"))
	w.OK(t, "start", "scout", "one", "--wait").Has(t, "replayed", "true")
	wantPrompts(t, w, "one")
}

func TestOverTheExecutableAnUnknownLaunchIsNeverRepeatedUntilAbandoned(t *testing.T) {
	w := newWorld(t)
	cli := w.With("ORCA_DELEGATE_TRANSPORT=cli")
	w.Fault(t, orcatest.Fault{Method: "terminal.create", DropRequest: true, Times: 1})
	key := cli.Fails(t, 4, "launch_unknown", "start", "scout", "one").String("key")
	cli.Fails(t, 4, "launch_unknown", "recover", key)
	wantTabs(t, w, 1)
	cli.OK(t, "recover", key, "--abandon").Has(t, "stage", "settled")
	cli.OK(t, "start", "scout", "one", "--wait").Has(t, "replayed", "false")
	wantPrompts(t, w, "one")
}

func TestATabWhoseProfileSwallowsTheCommandIsAQuestionAndCanBeFenced(t *testing.T) {
	w := newWorld(t)
	if w.Real {
		t.Skip("the profile is the stand-in's")
	}
	profile := w.WriteFile(t, filepath.Join(w.Home, ".bash_profile"), "read -p 'Update now? ' answer\n")
	stuck := w.Fails(t, 3, "tab_stuck", "start", "scout", "one").Has(t, "message", "~Update now?", "stage", "tab_open", "decider", "user")
	w.OK(t, "recover", stuck.String("key"), "--abandon")

	tab := w.Tab(stuck.String("terminal"))
	tab.Type(t, w.Log(t).Requests("terminal.create")[0].Params["command"].(string)+"\r")
	tab.WaitForText(t, "abandoned before")
	if err := os.Remove(profile); err != nil {
		t.Fatal(err)
	}
	w.OK(t, "start", "scout", "one", "--wait")
	wantPrompts(t, w, "one")
}

func TestAReleasedBriefIsNotAbandonedWhileItsRunnerLives(t *testing.T) {
	w := newWorld(t)
	key := w.OK(t, "start", "scout", "hold gate").String("key")
	w.Fails(t, 3, "runner_alive", "recover", key, "--abandon")
	w.OK(t, "recover").Has(t, "operations.#", "1", "operations.0.key", key)
	w.Fails(t, 2, "key_unknown", "recover", "never-used")
}

func TestATornRecordIsIgnoredAndRepaired(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "scout", "one", "--wait")
	logs, _ := filepath.Glob(filepath.Join(w.Journal, "journal", "specialists", "*", "*.jsonl"))
	for _, log := range slices.Concat(logs, []string{filepath.Join(filepath.Dir(logs[0]), "2.jsonl")}) {
		whole, _ := os.ReadFile(log)
		w.WriteFile(t, log, string(whole)+`{"number":2,"settl`)
	}
	w.OK(t, "send", "scout", "two", "--wait").Has(t, "assignment", "2", "report.text", "echo: two")
	w.OK(t, "close", "scout")
}
