package pi_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

func TestWakeUpComesOnceAndLeavesTheDraft(t *testing.T) {
	p := newParent(t).start("pi")
	p.lane("scout")
	p.Terminal.Type(t, "my unsent draft")
	p.see("my unsent draft")
	p.release("scout")
	p.want(p.woken("finished scout").LastUser, "not the user's words", "scout #1: completed")
	p.see("noted")
	p.awaitUndelivered("scout", 0)
	p.Terminal.Type(t, enter)
	p.see("echo: my unsent draft")
	p.wantWakes(1)
}

func TestEndingsDuringATurnSurviveEscapeAndComeTogether(t *testing.T) {
	p := newParent(t).start("pi")
	p.lane("one")
	p.lane("two")
	p.say("hold parent")
	p.see("finished parent")
	p.release("one")
	p.release("two")
	p.awaitUndelivered("one", 1)
	p.awaitUndelivered("two", 1)
	p.see("report not yet delivered")
	p.Terminal.Type(t, escape)
	p.want(p.woken("finished one").LastUser, "finished two")
	p.see("noted")
	p.chat("anything else")
	p.wantWakes(1)
}

func TestWakeUpSurvivesReloadSwitchAndQuit(t *testing.T) {
	p := newParent(t).start("pi --session-id parent")
	for _, name := range []string{"reloaded", "switched", "resumed"} {
		p.lane(name)
	}
	p.say("/reload")
	p.see("Reloaded")
	p.release("reloaded")
	p.woken("finished reloaded")
	p.see("noted")

	p.say("/new")
	p.see("New session")
	p.release("switched")
	p.awaitUndelivered("switched", 1)
	p.chat("another conversation")
	p.wantWakes(1)
	p.say("/resume")
	p.see("hello ")
	p.Terminal.Type(t, down+enter)
	p.woken("finished switched")
	p.awaitUndelivered("switched", 0)
	p.chat("back again")

	p.quit()
	p.release("resumed")
	p.awaitUndelivered("resumed", 1)
	p.Terminal.Type(t, "pi --session parent\r")
	p.woken("finished resumed")
	p.awaitUndelivered("resumed", 0)
	p.chat("anything else")
	p.wantWakes(3)
}

func TestWakeUpWaitsForCompaction(t *testing.T) {
	p := newParent(t)
	p.WriteFile(t, filepath.Join(p.Home, ".pi/agent/settings.json"), `{"cacheWarming":"off","compaction":{"keepRecentTokens":1}}`)
	p.start("pi --model " + modeltest.Deep).lane("scout")
	p.say("/compact")
	p.Model.WaitFor(t, func(r modeltest.Request) bool { return len(r.Tools) == 0 })
	p.release("scout")
	p.awaitUndelivered("scout", 1)
	p.release("summary")
	p.want(strings.Join(p.woken("finished scout").Users, "\n"), "A summary.")
	p.awaitUndelivered("scout", 0)
	p.chat("anything else")
	p.wantWakes(1)
}

func TestReportThatWaitReturnedWakesNobody(t *testing.T) {
	p := newParent(t).start("pi --no-session")
	p.lane("scout")
	p.lane("other")
	p.begin(act("wait", object{"names": []string{"other"}}))
	p.see(`wait · {"names":["other"]}`)
	p.Terminal.Type(t, escape)
	p.see("the work goes on")

	waited := p.begin(act("wait", object{"names": []string{"scout"}}))
	p.see(`wait · {"names":["scout"]}`)
	p.release("scout")
	p.want(waited(), "finished scout")
	p.awaitUndelivered("scout", 0)
	p.release("other")
	p.woken("finished other")
	p.awaitUndelivered("other", 0)
	if last := p.chat("anything else"); strings.Count(strings.Join(last.Users, ""), "finished ") != 1 {
		t.Errorf("the conversation has %q", last.Users)
	}
}

func TestQuestionAndOverdueWakeTheOwner(t *testing.T) {
	p := newParent(t).start("pi")
	p.steps.Store("Ask me", modeltest.Tool("ask", object{"question": "Keep the old API?"}))
	p.do(delegate("builder", "Ask me", "notify"))
	p.want(p.woken("Keep the old API?").LastUser, `next: specialists {"action":"answer","args":{"name":"builder","text":"…"}}`)
	p.see("noted")
	p.see("? builder")
	p.do(act("answer", object{"name": "builder", "text": "yes"}))
	p.woken("did Ask me")
	p.awaitUndelivered("builder", 0)

	p.do(delegate("builder", "hold slow", "notify", "timeout", "2s"))
	p.woken("It was not prompted")
	p.release("slow")
	p.woken("finished slow")
	p.awaitUndelivered("builder", 0)
	p.chat("anything else")
	p.wantWakes(4)
}

func TestRelayThatDiesIsRestarted(t *testing.T) {
	p := newParent(t).start("pi")
	p.lane("scout")
	// The shell tool and the relay are both children of this Pi.
	found := p.do(modeltest.Tool("bash", object{"command": `ps -A -o ppid=,pid=,args= | awk -v pi=$PPID '$1 == pi && $NF == "relay" {print $2}'`}))
	pid, err := strconv.Atoi(strings.TrimSpace(found))
	if err != nil {
		t.Fatalf("no relay in %q", found)
	}
	relay, _ := os.FindProcess(pid)
	if err := relay.Kill(); err != nil {
		t.Fatal(err)
	}
	p.release("scout")
	p.woken("finished scout")
	p.awaitUndelivered("scout", 0)
	p.want(p.do(act("list", nil)), "scout")
	p.wantWakes(1)
}

func TestMissingProgramDoesNotStopPi(t *testing.T) {
	p := newParent(t)
	link := filepath.Join(t.TempDir(), "orca-delegate")
	if err := os.Symlink(p.Binary, link); err != nil {
		t.Fatal(err)
	}
	p.Terminal.Run(t, orcatest.Command{Args: []string{link, "install", "pi"}})
	if err := os.Remove(link); err != nil {
		t.Fatal(err)
	}
	p.start("pi").see("orca-delegate cannot run")
}
