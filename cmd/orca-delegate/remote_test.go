//go:build unix

package main_test

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners/modeltest"
)

// pair starts two runtimes with homes of their own. Home has the other saved as far, through a link that can be cut.
func pair(t *testing.T, script func(modeltest.Request) modeltest.Reply) (home, far *delegatetest.World, wire *link) {
	t.Helper()
	if os.Getenv("ORCA_TEST_SERVE") == "" {
		t.Skip("needs real Orca: the stand-in has no federation")
	}
	home, far = newWorld(t), delegatetest.New(t, delegatetest.Options{Runners: []string{"pi"}, Script: script})
	modeltest.Trust(t, far.Home, far.Workspace)
	wire = newLink(t, far.PairingCode())
	orcaIn(t, home.Terminal, "environment", "add", "--name=far", "--pairing-code="+wire.code)
	return home, far, wire
}

// noise does not compress, so it needs several of the relay's messages.
func noise(size int) string {
	random := make([]byte, size/2)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return hex.EncodeToString(random)
}

func wantNoSecret(t *testing.T, dir string, secrets ...string) {
	t.Helper()
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		for _, secret := range secrets {
			if strings.Contains(string(content), secret) {
				t.Errorf("%s holds a credential", path)
			}
		}
		return nil
	})
}

func TestRemoteSpecialistAcrossACutLink(t *testing.T) {
	long, brief := noise(200_000), "Map the code:\r\n\t\x1b[2J "+noise(150_000)
	home, far, wire := pair(t, func(r modeltest.Request) modeltest.Reply {
		switch results := strings.Join(r.ToolResults, ""); {
		case results == "" && strings.HasSuffix(r.LastUser, brief):
			return modeltest.Tool("ask", map[string]any{"question": "Which store?", "options": []string{"old", "new"}})
		case results == "new":
			return r.Write("notes/map.md", "the new store")
		case results == "" && strings.HasSuffix(r.LastUser, "Take your time"):
			return modeltest.Reply{Hold: make(chan struct{})}
		case !strings.HasPrefix(results, "Recorded"):
			return modeltest.Tool("finish", map[string]any{"status": "done", "summary": "Mapped", "file": []string{"notes/map.md"}})
		case len(r.Users) == 1:
			return modeltest.Reply{Text: long}
		}
		return modeltest.Reply{Text: "No tests."}
	})
	start := []string{"start", "scout", "--file", "-", "--on", "far", "--model", quick, "--write", "notes/**"}
	started := home.Stdin(brief).OK(t, start...).Has(t,
		"stage", "turn_started", "place", "on far, in "+far.Workspace, "delivery", "exact", "model", quick, "dispatch", "~ctx_", "terminal", "~term_")
	home.Fails(t, 3, "question", "wait", "scout").Has(t, "message", "~Which store?")

	wire.cut()
	home.AwaitState(t, "scout", "unknown")
	home.OK(t, "answer", "scout", "new")
	killAll(t, home.OK(t, "show", "scout").Int("host_pid"))
	home.Stdin(brief).OK(t, start...).Has(t, "replayed", "true")
	orcatest.Eventually(t, "the wait to say unknown", func() bool {
		return home.Run(t, "wait", "scout", "--timeout", "1s").String("code") == "out_of_sight"
	})
	wire.restore(t)

	report := home.OK(t, "wait", "scout").Has(t, "reports.0.ending", "completed", "reports.0.status", "done", "reports.0.text", long,
		"reports.0.digest", reports.Digest(long), "reports.0.gaps", "", "reports.0.changed.0.path", "notes/map.md", "reports.0.dispatch", started.String("dispatch"))
	if copied := contentOf(t, report.String("reports.0.files.0.copy")); copied != "the new store\n" {
		t.Errorf("the attached file holds %q", copied)
	}
	tasksOf(t, home, started.String("run")).Has(t, "result.tasks.#", "1", "result.tasks.0.status", "completed")
	if prompts := far.Prompts(); len(prompts) != 1 || len(home.Prompts()) != 0 {
		t.Fatalf("%d prompts", len(prompts))
	}

	home.OK(t, "send", "scout", "Take your time").Has(t, "terminal", started.String("terminal"))
	home.OK(t, "cancel", "scout")
	home.OK(t, "send", "scout", "Now list its tests", "--wait").Has(t, "assignment", "3", "report.text", "No tests.")
	if last := far.Model.Requests(); len(last[len(last)-1].Users) != 3 {
		t.Error("the follow-ups went to another conversation")
	}
	far.OK(t, "list").Has(t, "specialists.#", "1")
	far.Restart()
	home.Fails(t, 4, "out_of_sight", "send", "scout", "One more", "--timeout", "5s").Has(t, "stage", "recorded")
	home.OK(t, "attach", "scout").Has(t, "terminal", "~term_")
	wantNoSecret(t, home.Journal, wire.token, wire.code, "dcap_")
	wantNoSecret(t, far.Journal, wire.token, "dcap_")

	home.Fails(t, 1, "failed", "start", "other", "Map it", "--on", "far", "--model", "mock/missing").Has(t, "message", "~never got the brief")
	for _, name := range []string{"scout", "other"} {
		home.OK(t, "close", name).Has(t, "tab_closed", "true")
	}
	wantTabs(t, far, 1)
	wantTabs(t, home, 1)
}

func TestRemoteHostKilledAgainAndAgain(t *testing.T) {
	home, far, _ := pair(t, nil)
	start := home.Begin(t, "start", "scout", "finish done ; say Mapped", "--on", "far", "--wait")
	for lifetime, over := time.Duration(0), false; !over; lifetime += 150 * time.Millisecond {
		select {
		case <-start.Done():
			over = true
		case <-time.After(lifetime):
			killAll(t, home.Run(t, "show", "scout").Int("host_pid"))
		}
	}
	delegatetest.Parse(t, start.Wait(t)).Has(t, "ok", "true", "report.text", "Mapped")
	if prompts := far.Prompts(); len(prompts) != 1 {
		t.Errorf("prompts: %q", prompts)
	}
	wantTabs(t, far, 3)
}

func TestRemotePlanStep(t *testing.T) {
	home, far, _ := pair(t, func(r modeltest.Request) modeltest.Reply {
		if len(r.ToolResults) == 0 {
			return modeltest.Tool("finish", map[string]any{"status": "done", "summary": "Mapped afar"})
		}
		return modeltest.Reply{Text: "Evidence: two stores are mapped."}
	})
	plan := "name: survey\nsteps:\n  - {id: scout, kind: search, on: far, brief: Map it., done_when: It is mapped.%s}\n"
	home.Fails(t, 2, "invalid_file", "plan", "check", home.WriteFile(t, "writes.yaml", fmt.Sprintf(plan, ", role: implementer, write: [a]"))).Has(t, "message", "~can only read")
	if out := home.Plain(t, "plan", "run", home.WriteFile(t, "survey.yaml", fmt.Sprintf(plan, ""))); out.Exit != 0 || !strings.Contains(out.Stdout+out.Stderr, "Mapped afar") {
		t.Fatalf("%+v", out)
	}
	if len(far.Prompts()) != 1 || len(home.Prompts()) != 0 {
		t.Errorf("prompts: %q there, %q here", far.Prompts(), home.Prompts())
	}
}

func TestRemoteWithoutOrcaDelegate(t *testing.T) {
	home, far, _ := pair(t, func(r modeltest.Request) modeltest.Reply {
		if len(r.ToolResults) > 0 {
			return modeltest.Reply{Text: "Sent."}
		}
		find := func(pattern string) string { return regexp.MustCompile(pattern).FindString(r.LastUser) }
		return r.Shell("sleep 1; " + find(`orca orchestration send --from \S+ --dispatch-capability \S+`) + " --type worker_done --subject Mapped --body 'Two stores.'" +
			" --outcome succeeded --task-id " + find(`task_\w+`) + " --dispatch-id " + find(`ctx_\w+`))
	})
	far.WriteFile(t, filepath.Join(far.Home, ".bash_profile"), `export PATH="$ORCA_USER_DATA_PATH/linux-orca-cli-shim:`+
		strings.ReplaceAll(far.Terminal.Getenv("PATH"), filepath.Dir(far.Binary), "/nowhere")+`"`)

	home.Fails(t, 1, "runner_failed", "start", "coder", "Map it", "--on", "far", "--runner", "codex").Has(t, "message", "~permission bypass")
	for _, call := range []string{"start", "send"} {
		args := []string{call, "scout", "Map the code for " + call, "--wait"}
		if call == "start" {
			args = append(args, "--on", "far", "--workspace", far.Workspace)
		}
		home.OK(t, args...).Has(t, "report.text", "Two stores.", "report.status", "done", "delivery", "unverified",
			"channel", "~not installed", "unverified", `["model","effort","access","delivery","report"]`)
	}
	if prompts := far.Prompts(); len(prompts) != 2 || !strings.HasSuffix(prompts[0], "Map the code for start") {
		t.Fatalf("prompts: %q", prompts)
	}
	wantTabs(t, far, 2)
}

func TestRemoteIsRefusedBeforeAnyEffect(t *testing.T) {
	w := newWorld(t)
	w.Fails(t, 2, "environment_unknown", "start", "scout", "Map it", "--on", "far")
	if out := w.Fails(t, 2, "environment_unknown", "start", "scout", "Map it", "--on", w.PairingCode()); strings.Contains(out.Stdout+out.Stderr, w.PairingCode()) {
		t.Error("the pairing code was printed")
	}
	w.Fails(t, 2, "needs_tab", "start", "scout", "Map it", "--on", "far", "--target", "task")
	w.With("ORCA_DELEGATE_TRANSPORT=cli").Fails(t, 1, "remote_limit", "start", "scout", "Map it", "--on", "far")
	w.OK(t, "list", "--all").Has(t, "specialists.#", "0")
	wantTabs(t, w, 1)
}
