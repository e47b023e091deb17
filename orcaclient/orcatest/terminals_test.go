//go:build unix

package orcatest_test

import (
	"os"
	"path/filepath"
	"testing"

	"orca-delegate/orcaclient/orcatest"
)

func TestTheShellOutlivesItsCommand(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab := box.NewTab(t)
	created := orca(t, tab, "terminal", "create", "--command", "seq 1001 1300", "--title", "count")
	expect(t, created, "result.terminal.title", "count", "result.terminal.surface", "background")
	other := box.Tab(at(created, "result.terminal.handle"))
	on := func(args ...string) object {
		return orca(t, tab, append([]string{"terminal", args[0], "--terminal", other.Handle}, args[1:]...)...)
	}
	other.WaitForText(t, "1299\n1300\n")
	expect(t, on("read", "--cursor", "100", "--limit", "20"), "result.terminal.nextCursor", "120", "result.terminal.limited", "true")
	expect(t, on("wait", "--for", "exit", "--timeout-ms", "1"), "error.code", "timeout")
	expect(t, on("switch"), "result.focus.navigated", "false")
	expect(t, on("send", "--text", "exit 3", "--enter"), "result.send.bytesWritten", "7")
	expect(t, on("wait", "--for", "exit"), "result.wait.exitCode", "3")
	expect(t, on("send", "--text", "x"), "error.code", "terminal_not_writable")
	expect(t, orca(t, tab, "terminal", "list"), "result.totalCount", "1")
}

func TestAKeyedCreateNeedsReconciling(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	params := object{"worktree": "id:" + box.WorktreeID, "clientMutationId": "op-1", "reconcileExisting": true}
	first := box.Call(t, "terminal.create", params).Object("terminal")
	expect(t, box.Call(t, "terminal.create", params), "terminal.ptyId", first.Text("ptyId"), "terminal.paneKey", "<nil>")

	box.Tab(first.Text("handle")).Close(t)
	orcatest.Eventually(t, "the tab to close", func() bool { return len(box.Terminals(t)) == 0 })
	again := box.Call(t, "terminal.create", params).Object("terminal")
	delete(params, "reconcileExisting")
	twin := box.Call(t, "terminal.create", params).Object("terminal")
	if again["handle"] != first["handle"] || twin["handle"] != first["handle"] || again["ptyId"] == first["ptyId"] || twin["ptyId"] == again["ptyId"] {
		t.Errorf("want one handle and three PTYs:\n%v\n%v\n%v", first, again, twin)
	}
}

func TestWorktrees(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab := box.NewTab(t)
	path := filepath.Join(box.Home, "orca", "workspaces", "repo", "fix")
	expect(t, orca(t, tab, "worktree", "current"), "result.worktree.id", box.WorktreeID, "result.worktree.branch", "refs/heads/main")
	expect(t, orca(t, tab, "worktree", "create", "--name", "fix", "--no-parent"), "result.worktree.path", path)
	expect(t, orca(t, tab, "worktree", "create", "--name", "fix", "--no-parent"), "result.worktree.branch", "refs/heads/fix-2")
	if err := os.WriteFile(filepath.Join(path, "note"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, orca(t, tab, "worktree", "rm", "--worktree", "name:fix"), "error.code", "runtime_error")
	expect(t, orca(t, tab, "worktree", "rm", "--worktree", "name:fix", "--force"), "result.removed", "true")
	expect(t, orca(t, tab, "worktree", "show", "--worktree", "path:"+path), "error.code", "selector_not_found")
}
