//go:build unix

package orcaclient_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"orca-delegate/orcaclient"
	"orca-delegate/orcaclient/orcatest"
)

// awkward is text that a shell, a flag parser or a JSON encoder could change.
const awkward = "--not-a-flag=1 \"quoted\" 'single' $HOME `id` %PATH% <a&b> \\ \t日本語 🐋\nsecond line"

func transports() []orcaclient.Transport {
	return []orcaclient.Transport{orcaclient.Socket, orcaclient.CLI, orcaclient.WebSocket}
}

// trial is one story, told to one Orca over one transport.
type trial struct {
	*testing.T
	ctx  context.Context
	box  *orcatest.Box
	orca *orcaclient.Client
}

// TestConformance makes every typed call over every transport. It states what real Orca does:
// where the stand-in fails it and real Orca passes, the stand-in is wrong.
func TestConformance(t *testing.T) {
	stories := []struct {
		name string
		tell func(trial)
	}{
		{"status", trial.status},
		{"terminals", trial.terminals},
		{"shared tab", trial.sharedTab},
		{"repeated create", trial.repeatedCreate},
		{"crowd", trial.crowd},
		{"missing things", trial.missingThings},
		{"worktrees", trial.worktrees},
		{"tasks", trial.tasks},
		{"reports", trial.reports},
		{"long inbox", trial.longInbox},
		{"questions", trial.questions},
		{"workers", trial.workers},
		{"send receipts", trial.sendReceipts},
		{"request lookup", trial.requestLookup},
		{"restart", trial.restart},
	}
	for _, version := range []orcatest.Version{orcatest.Old, orcatest.New} {
		t.Run(string(version), func(t *testing.T) {
			home := t.TempDir()
			box := orcatest.Start(t, orcatest.Options{Version: version})
			for _, story := range stories {
				for _, transport := range transports() {
					t.Run(story.name+"/"+string(transport), func(t *testing.T) {
						story.tell(trial{t, t.Context(), box, connect(t, box, home, transport)})
					})
				}
			}
		})
	}
}

func connect(t testing.TB, box *orcatest.Box, home string, transport orcaclient.Transport) *orcaclient.Client {
	t.Helper()
	opts := orcaclient.Options{Env: append(box.Env, "ORCA_CLI_COMMAND="+box.CLI), Dir: box.Workspace, Home: home}
	switch transport {
	case orcaclient.CLI:
		opts.Env = append(opts.Env, "ORCA_DELEGATE_TRANSPORT=cli")
	case orcaclient.WebSocket:
		opts.PairingCode = box.PairingCode()
	}
	orca := open(t, opts)
	orcatest.Eventually(t, "Orca's status", func() bool { // the CLI gives a busy runtime only a second
		_, err := orca.Status(t.Context())
		return err == nil
	})
	equal(t, "transport", orca.Transport(), transport)
	return orca
}

func (t trial) ok(err error) { t.Helper(); succeeds(t, err) }

// shell opens a tab and waits until its shell has run the start-up command.
func (t trial) shell(command string) orcaclient.Terminal {
	t.Helper()
	created, err := t.orca.CreateTerminal(t.ctx, orcaclient.CreateTerminalRequest{
		RequestID: newID(), Worktree: "id:" + t.box.WorktreeID, Title: "trial", Command: "echo sta''rted; " + command,
	})
	t.ok(err)
	t.box.Tab(created.Handle).WaitForText(t, "started")
	terminal, err := t.orca.ShowTerminal(t.ctx, created.Handle)
	t.ok(err)
	equal(t, "pane of the new tab", terminal.PaneKey(), created.PaneKey)
	return terminal
}

func (t trial) status() {
	status, err := t.orca.Status(t.ctx)
	t.ok(err)
	equal(t, "runtime", status.RuntimeID, t.box.Call(t, "status.get", nil).Text("runtimeId"))
	equal(t, "ready", status.Ready, true)
	equal(t, "remembered status", t.orca.Runtime(), status)
	t.ok(t.orca.Require(orcaclient.Terminals, orcaclient.ScreenReads, orcaclient.RepeatableCreate, orcaclient.RepeatableWorktree,
		orcaclient.Orchestration, orcaclient.PlainDispatch))
	for _, newer := range []orcaclient.Feature{
		orcaclient.GuideReferences, orcaclient.SendReceipts, orcaclient.RequestLookup, orcaclient.AutoRelease, orcaclient.AskReturnsAtOnce,
	} {
		equal(t, string(newer), t.orca.Supports(newer), t.box.Version == orcatest.New)
	}
	for _, name := range []string{orcaclient.GuideCLI, orcaclient.GuideOrchestration} {
		references, err := t.orca.References(t.ctx, name)
		t.ok(err)
		for _, reference := range append(references, "") {
			markdown, err := t.orca.Guide(t.ctx, name, reference)
			t.ok(err)
			heading := regexp.MustCompile(`(?m)^#+ .*`).FindString(markdown)
			section, err := orcaclient.Section(markdown, heading)
			t.ok(err)
			equal(t, "the first section", strings.HasPrefix(section, heading+"\n"), true)
		}
	}
	_, err = t.orca.Guide(t.ctx, "no-such-guide", "")
	fails(t, err, orcaclient.NotSent, "guide_unknown")
}

func (t trial) terminals() {
	tab := t.shell("")
	equal(t, "place", []any{tab.WorktreeID, tab.WorktreePath, tab.Connected}, []any{t.box.WorktreeID, t.box.Workspace, true})
	for _, hint := range []string{tab.Handle, "", "term_stale", t.shell("").Handle} {
		resolved, err := t.orca.ResolvePane(t.ctx, tab.PaneKey(), hint)
		t.ok(err)
		equal(t, "resolved", []string{resolved.Handle, resolved.PtyID, resolved.WorktreePath}, []string{tab.Handle, tab.PtyID, tab.WorktreePath})
	}
	keyInAnotherTab := newID() + ":" + tab.LeafID
	for _, hint := range []string{tab.Handle, ""} {
		resolved, err := t.orca.ResolvePane(t.ctx, keyInAnotherTab, hint)
		t.ok(err)
		equal(t, "a pane that has left its tab", resolved.Caller(), orcaclient.Caller{Handle: tab.Handle, PaneKey: keyInAnotherTab})
	}
	list, err := t.orca.ListTerminals(t.ctx, "id:"+t.box.WorktreeID)
	t.ok(err)
	equal(t, "listed", list.Complete() && slices.ContainsFunc(list.Terminals, func(row orcaclient.Terminal) bool { return row.Handle == tab.Handle }), true)

	sessions, err := t.orca.Sessions(t.ctx)
	t.ok(err)
	root := slices.IndexFunc(sessions, func(s orcaclient.Session) bool { return s.ID == tab.PtyID })
	if root < 0 {
		t.Fatalf("no session for %s among %v", tab.PtyID, sessions)
	}
	sent, err := t.orca.Send(t.ctx, orcaclient.SendRequest{Terminal: tab.Handle, Text: `echo "root=$$."`, Enter: true})
	t.ok(err)
	equal(t, "accepted, and no more", []bool{sent.Accepted, sent.TurnStarted()}, []bool{true, false})
	orcatest.Eventually(t, "the root's pid on the screen", func() bool {
		screen, err := t.orca.ReadScreen(t.ctx, tab.Handle)
		t.ok(err)
		return strings.Contains(screen.Text(), "root="+strconv.Itoa(sessions[root].PID)+".")
	})

	agent, err := t.orca.AgentStatus(t.ctx, tab.Handle)
	t.ok(err)
	equal(t, "agent in a shell", agent, orcaclient.AgentStatus{})
	moved, err := t.orca.FocusTerminal(t.ctx, tab.Handle)
	t.ok(err)
	equal(t, "moved without a window", moved, false)

	orcatest.Eventually(t, "a confirmed close", func() bool {
		err := t.orca.ClosePane(t.ctx, tab.Handle)
		return err == nil || orcaclient.IsGone(err)
	})
	equal(t, "listed after the close", slices.Contains(t.box.Terminals(t), tab.Handle), false)
}

func (t trial) sharedTab() {
	ours := t.shell("")
	theirs := t.box.Call(t, "terminal.split", orcatest.Object{"terminal": ours.Handle}).Object("split").Text("handle")
	isOpen := func(handle string) bool { return slices.Contains(t.box.Terminals(t), handle) }
	orcatest.Eventually(t, "the other pane", func() bool { return isOpen(theirs) })
	t.box.Tab(ours.Handle).Type(t, "exit\r")
	orcatest.Eventually(t, "the end of our shell", func() bool { return !isOpen(ours.Handle) })
	t.ok(t.orca.ClosePane(t.ctx, ours.Handle))
	equal(t, "the other pane is open", isOpen(theirs), true)
}

func (t trial) repeatedCreate() {
	request := orcaclient.CreateTerminalRequest{RequestID: newID(), Worktree: "id:" + t.box.WorktreeID}
	first, err := t.orca.CreateTerminal(t.ctx, request)
	t.ok(err)
	second, err := t.orca.CreateTerminal(t.ctx, request)
	t.ok(err)
	equal(t, "repeatable", t.orca.CreateIsRepeatable(), t.orca.Transport() != orcaclient.CLI)
	equal(t, "same tab", first.Handle == second.Handle, t.orca.CreateIsRepeatable())
}

// crowd makes more calls at once than Orca has connections. These have no key, so one silent close would show.
func (t trial) crowd() {
	if t.orca.Transport() == orcaclient.CLI {
		t.Skip("forty processes prove no more than forty connections")
	}
	tab := t.shell("")
	var callers errgroup.Group
	for range 40 {
		callers.Go(func() error {
			return errorOf(t.orca.Send(t.ctx, orcaclient.SendRequest{Terminal: tab.Handle, Text: "#"}))
		})
	}
	t.ok(callers.Wait())
	t.box.Tab(tab.Handle).WaitForText(t, strings.Repeat("#", 20))
}

func (t trial) missingThings() {
	_, err := t.orca.ShowTerminal(t.ctx, "term_missing")
	fails(t, err, orcaclient.Refused, "terminal_handle_stale")
	_, err = t.orca.ResolvePane(t.ctx, newID()+":9b96d031-4076-47ed-989c-be2def755bc7", "")
	fails(t, err, orcaclient.Refused, orcaclient.CodeNoTerminal)
	_, err = t.orca.CreateTerminal(t.ctx, orcaclient.CreateTerminalRequest{RequestID: newID(), Worktree: "name:missing"})
	fails(t, err, orcaclient.Refused, "selector_not_found")
	_, err = t.orca.ShowWorker(t.ctx, "ctx_000000000000")
	fails(t, err, orcaclient.Refused, "dispatch_not_found")
}

func (t trial) worktrees() {
	main, err := t.orca.ShowWorktree(t.ctx, "path:"+t.box.Workspace)
	t.ok(err)
	equal(t, "main worktree", []any{main.ID, main.Branch, main.Main}, []any{t.box.WorktreeID, "refs/heads/main", true})
	request := orcaclient.CreateWorktreeRequest{
		RequestID: newID(), Repo: "id:" + main.RepoID, Name: "over-" + string(t.orca.Transport()), Base: main.Head, Setup: "skip",
	}
	created, err := t.orca.CreateWorktree(t.ctx, request)
	t.ok(err)
	equal(t, "base", created.Head, main.Head)
	if t.orca.Transport() != orcaclient.CLI {
		again, err := t.orca.CreateWorktree(t.ctx, request)
		t.ok(err)
		equal(t, "repeat", again.ID, created.ID)
	}
	note := filepath.Join(created.Path, "note.txt")
	t.ok(os.WriteFile(note, []byte("unsaved"), 0o600))
	if err := t.orca.RemoveWorktree(t.ctx, "id:"+created.ID, false); err == nil {
		t.Fatal("a worktree with unsaved work was removed without force")
	}
	_, err = os.Stat(note)
	t.ok(err)
	t.ok(t.orca.RemoveWorktree(t.ctx, "id:"+created.ID, true))
	_, err = os.Stat(created.Path)
	equal(t, "folder gone", os.IsNotExist(err), true)
}

func (t trial) sendReceipts() {
	out := filepath.Join(t.TempDir(), "out")
	tab := t.shell("")
	request := orcaclient.SendRequest{Terminal: tab.Handle, Text: "printf x >> '" + out + "'", Enter: true, RequestID: newID(), WaitSubmit: time.Millisecond}
	for range 2 {
		sent, err := t.orca.Send(t.ctx, request)
		t.ok(err)
		equal(t, "has a receipt", sent.Prompt != nil, t.orca.Supports(orcaclient.SendReceipts))
	}
	t.box.Tab(tab.Handle).Type(t, "echo fini''shed\r")
	t.box.Tab(tab.Handle).WaitForText(t, "finished")
	typed, err := os.ReadFile(out)
	t.ok(err)
	equal(t, "typed once", string(typed) == "x", t.orca.Supports(orcaclient.SendReceipts))
}

func (t trial) restart() {
	tab := t.shell("")
	before := t.orca.Runtime().RuntimeID
	t.box.Stop()
	_, err := t.orca.Status(t.ctx)
	fails(t, err, orcaclient.NotSent, orcaclient.CodeNotRunning)
	_, err = t.orca.ShowTerminal(t.ctx, tab.Handle)
	equal(t, "a read while Orca is down", orcaclient.CodeOf(err), orcaclient.CodeNotRunning)
	_, err = t.orca.Guide(t.ctx, orcaclient.GuideCLI, "")
	t.ok(err)
	transport := t.orca.Transport()

	t.box.Restart()
	orcatest.Eventually(t, "the pane after the restart", func() bool {
		resolved, err := t.orca.ResolvePane(t.ctx, tab.PaneKey(), tab.Handle)
		return err == nil && resolved.PtyID == tab.PtyID
	})
	status, err := t.orca.Status(t.ctx)
	t.ok(err)
	equal(t, "a new runtime, and known", []bool{status.RuntimeID != before, t.orca.Runtime().RuntimeID == status.RuntimeID}, []bool{true, true})
	equal(t, "transport", t.orca.Transport(), transport)
}
