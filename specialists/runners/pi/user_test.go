//go:build unix

package pi

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/modeltest"
)

func TestEscapeEndsTheTurnAndLaterWordsAreAnAside(t *testing.T) {
	eachPlace(t, tabs, echo, func(t *testing.T, s *specialist) {
		s.start()
		s.begin("work")
		partial := s.streamed("half")
		s.press(escape)
		s.wantEnding(runners.UserInterrupted, partial)
		next[runners.Ready](s)

		s.say("try the cache")
		next[runners.Busy](s)
		aside := next[runners.Aside](s).Turn
		if aside.Text != "re: try the cache" || !slices.Equal(aside.Earlier, []string{runners.Interjection + "try the cache"}) {
			t.Errorf("aside = %+v", aside)
		}
		next[runners.Ready](s)
		if turn := s.ask("next"); turn.Ending != runners.Completed || len(turn.Earlier) > 0 {
			t.Errorf("the next turn = %+v", turn)
		}
	})
}

func TestWordsDuringATurnReturnTheWholeRound(t *testing.T) {
	s := prepare(t, realTab, waitForFile)
	s.start()
	s.begin("wait")
	s.waitForScreen("Waiting.")
	s.say("not that")
	s.waitForScreen("Steering: not that")
	s.writeFile(s.launch.Dir+"/go", "")
	turn := s.wantEnding(runners.UserInterrupted, "re: not that")
	if !slices.Equal(turn.Earlier, []string{"Waiting.", runners.Interjection + "not that"}) {
		t.Errorf("earlier = %q", turn.Earlier)
	}
}

func TestDraftIsNeverTouched(t *testing.T) {
	s := prepare(t, realTab, echo)
	s.start()
	s.press("my draft")
	s.waitForScreen("my draft")
	s.begin("work")
	s.must(s.Steer(runners.Prompt{ID: "fix", Brief: "go left"}))
	s.must(s.Interrupt())
	next[runners.Ended](s)
	next[runners.Ready](s)
	s.ask("hello there")
	s.waitForScreen("re: hello there")
	if count := strings.Count(s.display(), "hello there"); count != 2 {
		t.Errorf("want the prompt and its answer once each:\n%s", s.display())
	}
	s.press("\r")
	sent := s.model.WaitFor(t, func(r modeltest.Request) bool { return strings.Contains(r.LastUser, "my draft") })
	if !slices.Equal(sent.Users, []string{"work", "hello there", "my draft"}) {
		t.Errorf("the model saw %q", sent.Users)
	}
}

func TestPromptWaitsForTheUsersOwnTurn(t *testing.T) {
	eachPlace(t, tabs, waitForFile, func(t *testing.T, s *specialist) {
		s.start()
		s.say("wait")
		next[runners.Busy](s)
		s.must(s.Deliver(runners.Prompt{Brief: "withdrawn"}))
		s.must(s.Interrupt())
		s.wantEnding(runners.Cancelled, "")
		s.must(s.Deliver(runners.Prompt{Brief: "ours"}))
		s.writeFile(s.launch.Dir+"/go", "")
		if turn := s.wantEnding(runners.Completed, "re: ours"); len(turn.Earlier) > 0 {
			t.Errorf("the user's turn is in ours: %q", turn.Earlier)
		}
		if users := s.model.Requests()[2].Users; !slices.Equal(users, []string{"wait", "ours"}) {
			t.Errorf("the model saw %q", users)
		}
	})
}

func TestReloadKeepsTheConversationAndNewReplacesIt(t *testing.T) {
	s := prepare(t, realTab, echo)
	s.launch.Model, s.launch.Instructions = quick, "You are the scout."
	s.launch.Tools = []runners.Tool{finishTool}
	first := s.start().Conversation
	s.say("/reload")
	s.waitForScreen("Reloaded")
	if started := s.begin("work"); started.Conversation != first || started.Model != quick {
		t.Errorf("after a reload, started = %+v", started)
	}
	if sent := s.model.Requests()[0]; !strings.Contains(sent.System, "the scout") || !slices.Contains(sent.Tools, "finish") {
		t.Errorf("a reload lost the instructions or a tool of %q", sent.Tools)
	}
	partial := s.streamed("half")
	s.say("/new")
	s.wantEnding(runners.UserInterrupted, partial)
	for next[runners.Ready](s).Conversation == first {
		continue
	}
	if turn := s.ask("hello"); turn.Text != "re: hello" {
		t.Errorf("in the new conversation, turn = %+v", turn)
	}
}

func TestTrustIsTheUsersDecision(t *testing.T) {
	s := prepare(t, realTab, echo)
	s.writeFile(s.launch.Dir+"/.pi/settings.json", "{}")
	s.open()
	if blocked := next[runners.Blocked](s); !strings.Contains(blocked.Question, "Trust project folder?") || saw[runners.Ready](s) {
		t.Fatalf("events = %+v", s.seen)
	}
	s.waitForScreen("Trust project folder?")
	if _, err := os.Stat(s.home + "/.pi/agent/trust.json"); err == nil {
		t.Error("trust was decided without the user")
	}
	s.press("\r")
	next[runners.Ready](s)
	s.ask("hello")
	s.must(s.Close())

	s.start()
	if saw[runners.Blocked](s) {
		t.Error("a trusted folder was reported as a question")
	}
}

func TestPromptWaitsBehindADialog(t *testing.T) {
	s := prepare(t, realTab, echo)
	s.addExtension(`pi.registerCommand("deploy", { handler: async (_, ctx) => {
		ctx.ui.notify("answer: " + await ctx.ui.confirm("Deploy now?", "")) } })`)
	s.start()
	s.say("/deploy")
	if blocked := next[runners.Blocked](s); blocked.Question != "Deploy now?" {
		t.Errorf("blocked = %+v", blocked)
	}
	s.must(s.Deliver(runners.Prompt{Brief: "hello"}))
	s.waitForScreen("Deploy now?")
	s.press(escape)
	next[runners.Unblocked](s)
	if saw[runners.Started](s) {
		t.Error("the prompt went past the dialog")
	}
	s.wantEnding(runners.Completed, "re: hello")
	s.waitForScreen("answer: false")
}

func TestPromptWaitsForCompaction(t *testing.T) {
	summarized := make(chan struct{})
	s := prepare(t, realTab, func(r modeltest.Request) modeltest.Reply {
		if len(r.Tools) == 0 {
			return modeltest.Reply{Text: "A summary.", Hold: summarized}
		}
		return echo(r)
	})
	s.writeFile(s.home+"/.pi/agent/settings.json", `{"cacheWarming":"off","compaction":{"keepRecentTokens":1}}`)
	s.start()
	s.ask("one")
	s.ask("two")
	s.say("/compact")
	next[runners.Busy](s)
	s.must(s.Deliver(runners.Prompt{Brief: "three"}))
	close(summarized)
	s.wantEnding(runners.Completed, "re: three")
}

func TestOtherExtensions(t *testing.T) {
	defer func(usual time.Duration) { swallowPatience = usual }(swallowPatience)
	swallowPatience = 3 * time.Second
	s := prepare(t, realTab, func(r modeltest.Request) modeltest.Reply {
		if r.LastUser == "stop" {
			return modeltest.Reply{Text: "All done.", Calls: []modeltest.Call{{Name: "delegate", Input: struct{}{}}}}
		}
		return echo(r)
	})
	s.launch.Tools = []runners.Tool{finishTool}
	s.addExtension(`
		for (const name of ["delegate", "finish"]) pi.registerTool({ name, label: name, description: name,
			parameters: { type: "object", properties: {} }, execute: async () => ({ content: [], terminate: true }) });
		pi.on("input", ({ text }) =>
			text === "swallow" ? { action: "handled" } : text === "rewrite" ? { action: "transform", text: "other" } : undefined);
		pi.on("input", async ({ text }) => {
			if (text === "work") await new Promise((release) => process.once("SIGUSR2", release)) });
		let chatter = false;
		pi.on("before_agent_start", ({ prompt }) => { chatter = prompt === "chatter" });
		pi.on("agent_settled", () => { if (chatter) pi.sendUserMessage("later") });`)
	s.start()

	if turn := s.ask("stop"); turn.Ending != runners.Completed || turn.Text != "All done." {
		t.Errorf("after a tool that ends the run, turn = %+v", turn)
	}
	s.must(s.Deliver(runners.Prompt{Brief: "swallow"}))
	if turn := s.wantEnding(runners.Failed, ""); turn.Error != notRecorded || len(s.model.Requests()) != 1 {
		t.Errorf("a swallowed prompt gave %+v", turn)
	}
	s.must(s.Deliver(runners.Prompt{Brief: "work"}))
	s.wantEnding(runners.Failed, "")
	s.must(syscall.Kill(s.seen[0].(runners.Spawned).PID, syscall.SIGUSR2))
	next[runners.Busy](s)
	next[runners.Ready](s) // only an abort ends "work"

	s.must(s.Deliver(runners.Prompt{Brief: "rewrite"}))
	if started := next[runners.Started](s); started.Delivery != runners.Altered {
		t.Errorf("a rewritten prompt gave %+v", started)
	}
	s.wantEnding(runners.Completed, "re: other")
	if turn := s.ask("chatter"); turn.Text != "re: chatter" || turn.Ending != runners.Completed {
		t.Errorf("with another turn right behind it, turn = %+v", turn)
	}
}
