//go:build linux

package campaign_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
)

// Each test here pins one kind of fault to the moment at which it does its harm.

func newStory(t *testing.T) *world {
	t.Helper()
	return newWorld(t, delegatetest.Options{})
}

// crash runs a call that dies before its write with this number, from zero.
func (w *world) crash(skip int, args ...string) {
	w.t.Helper()
	disarm := w.arm("crash", "before", skip, "--json", args[0])
	if result := w.Begin(w.t, args...).Wait(w.t); disarm() == "" || result.Exit != 137 {
		w.t.Fatalf("the call was not killed: %+v", result)
	}
}

func (w *world) killed(name string, roles ...string) {
	w.t.Helper()
	orcatest.Eventually(w.t, "the processes have died", func() bool { return !kill(w.table.of(name, roles...)) })
}

func TestTheReportOfAKilledCancellationDoesNotStandForTheWork(t *testing.T) {
	w := newStory(t)
	w.OK(t, "start", "a", "hold gate")
	w.OK(t, "send", "a", "two")
	w.crash(0, "cancel", "a")
	w.Director.Open("gate")
	w.OK(t, "wait").Has(t, "reports.1.ending", "completed", "reports.1.text", "echo: two")
}

func TestAFailedWriteIsCertainOnlyIfNothingCanRun(t *testing.T) {
	w := newStory(t)
	exits := map[int]int{}
	for _, mode := range []string{"full", "unsynced"} {
		for skip, sprung := 0, true; sprung; skip++ {
			name := fmt.Sprint(mode, skip)
			disarm := w.arm(name, mode, skip, "--json", name)
			out := w.Run(t, "start", name, "say "+name)
			sprung = disarm() != ""
			if exits[out.Exit]++; out.Exit == 4 {
				w.OK(t, out.Next()...)
			}
			w.OK(t, "recover")
			if w.Run(t, "wait"); out.Exit == 1 && strings.Contains(strings.Join(w.Prompts(), " "), name) {
				t.Errorf("%s ran after: %s", name, out.Stdout)
			}
		}
	}
	if exits[1] == 0 || exits[4] == 0 {
		t.Errorf("exits: %v", exits)
	}
}

func TestAKilledAbandonStillFreesTheName(t *testing.T) {
	w := newStory(t)
	w.OK(t, "start", "first", "one", "--wait") // the journal exists from here on
	w.crash(6, "start", "a", "two")
	w.crash(1, "recover", "a", "--abandon")
	w.OK(t, "start", "a", "three", "--wait").Has(t, "assignment", "1")
}

func TestRecoverDoesNotSendItsCallerInCircles(t *testing.T) {
	w := newStory(t)
	w.OK(t, "start", "a", "one", "--wait")
	w.killed("a", "host")
	refused := w.Fails(t, 4, "contact_lost", "send", "a", "two")
	w.Fails(t, 4, "contact_lost", refused.Next()...).Has(t, "next.1", "attach")
}

func TestAClockThatIsSetBackChangesNeitherNamesNorPatience(t *testing.T) {
	w := newStory(t)
	w.OK(t, "start", "a", "one", "--wait")
	w.OK(t, "close", "a")
	earlier := w.With("ORCA_DELEGATE_CLOCK=-1h")
	earlier.OK(t, "start", "a", "two", "--wait")
	w.OK(t, "report", "a").Has(t, "text", "echo: two")

	w.crash(6, "start", "b", "three")
	earlier.Fails(t, 4, "launch_unknown", "wait", "b", "--timeout", "1s")
}

func TestARepeatedAnswerIsNotTakenForTheNextQuestion(t *testing.T) {
	w := newStory(t)
	w.Fails(t, 3, "question", "start", "a", "ask Read it? ; ask Delete it?", "--wait")
	w.OK(t, "answer", "a", "yes")
	orcatest.Eventually(t, "the second question", func() bool { return strings.Contains(w.OK(t, "show", "a").String("question"), "Delete it?") })
	w.Fails(t, 3, "question", "answer", "a", "yes").Has(t, "message", "~Delete it?")
	w.OK(t, "answer", "a", "yes", "--wait").Has(t, "reports.0.text", "result: yes")
}

func TestAReportSaysThatItsChecksGaveNoVerdict(t *testing.T) {
	w := newStory(t)
	began := filepath.Join(t.TempDir(), "began")
	w.WriteFile(t, filepath.Join(w.Journal, "config.yaml"), "checks:\n  slow:\n    command: sh -c 'touch "+began+"; sleep 60'\n")
	w.OK(t, "start", "a", "say done", "--check", "slow")
	orcatest.Eventually(t, "the check runs", func() bool { _, err := os.Stat(began); return err == nil })
	w.killed("a", "host", "agent")
	w.OK(t, "wait").Has(t, "reports.0.text", "done", "reports.0.gaps.0.detail", "~checks")
}

func TestMailThatMeetsAFullDiskIsNotLost(t *testing.T) {
	w := newWorld(t, delegatetest.Options{Options: orcatest.Options{Version: orcatest.New}})
	run := w.OK(t, "start", "a", "hold gate", "--supervise").String("run")
	orcatest.Eventually(t, "the drive waits for mail", func() bool { return len(w.Log(t).Requests("orchestration.check")) > 0 })
	disarm := w.arm("drive", "full", 0, "drive")
	w.NewTab(t).Run(t, orcatest.Command{Args: []string{"orca", "orchestration", "send", "--to", "run:" + run, "--subject", "hello"}})
	w.Fails(t, 3, "mail", "wait", "--timeout", "60s").Has(t, "mail.0.subject", "hello")
	if site := disarm(); !strings.Contains(site, "unread") {
		t.Errorf("the disk was full at %q", site)
	}
}

func TestADispatchWhoseAnswerWasLostSurvivesNewHandles(t *testing.T) {
	for _, version := range []orcatest.Version{orcatest.Old, orcatest.New} {
		w := newWorld(t, delegatetest.Options{Options: orcatest.Options{Version: version}})
		lift := w.Fault(t, orcatest.Fault{Method: "orchestration.dispatch", DelayReply: time.Hour})
		call := w.Begin(t, "start", "a", "finish done", "--supervise", "--wait", "--timeout", "60s")
		orcatest.Eventually(t, "Orca has the dispatch", func() bool { return len(w.Log(t).Requests("orchestration.dispatch")) > 0 })
		w.Crash()
		lift()
		w.RestartWithNewHandles(t)
		delegatetest.Parse(t, call.Wait(t)).Has(t, "report.ending", "completed")
	}
}

func TestJobControlDoesNotStopAHost(t *testing.T) {
	w := newStory(t)
	w.OK(t, "start", "a", "one", "--wait")
	host := w.table.of("a", "host")[0]
	if err := errors.Join(syscall.Kill(host.PID, syscall.SIGTTIN), syscall.Kill(host.PID, syscall.SIGTTOU)); err != nil {
		t.Fatal(err)
	}
	w.OK(t, "send", "a", "two", "--wait", "--timeout", "60s")
}

func TestAWorkersStatusSurvivesNewHandlesOnItsWayToOrca(t *testing.T) {
	w := newStory(t)
	w.OK(t, "start", "a", "finish done ; hold gate", "--supervise")
	const delay = time.Second
	lookups := func() int { return len(w.Log(t).Requests("terminal.resolvePane")) }
	orcatest.Eventually(t, "the drive waits for mail", func() bool { return len(w.Log(t).Requests("orchestration.check")) > 0 })
	host, before := w.table.of("a", "host")[0], lookups()
	w.Fault(t, orcatest.Fault{Method: "terminal.resolvePane", DelayReply: delay, Times: 1})
	w.Director.Open("gate")
	orcatest.Eventually(t, "the host asks for its handle", func() bool { return lookups() > before })

	// The host reads that answer only after the handle has changed.
	stopErr := syscall.Kill(host.PID, syscall.SIGSTOP)
	time.Sleep(2 * delay)
	w.RestartWithNewHandles(t)
	if err := errors.Join(stopErr, syscall.Kill(host.PID, syscall.SIGCONT)); err != nil {
		t.Fatal(err)
	}
	w.AwaitState(t, "a", "idle").Has(t, "ending", "completed")
}
