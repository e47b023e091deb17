package main_test

import (
	"path/filepath"
	"slices"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
)

// split opens a person's pane in the tab of a terminal.
func split(t *testing.T, w *delegatetest.World, terminal string) (handle string) {
	t.Helper()
	handle = w.Call(t, "terminal.split", orcatest.Object{"terminal": terminal}).Object("split").Text("handle")
	orcatest.Eventually(t, "the new pane", func() bool { return slices.Contains(w.Terminals(t), handle) })
	return handle
}

func TestAPaneBesideASpecialistOutlivesEveryClose(t *testing.T) {
	for _, transport := range []string{"auto", "cli"} {
		t.Run(transport, func(t *testing.T) {
			w := newWorld(t)
			caller := w.With("ORCA_DELEGATE_TRANSPORT=" + transport)
			ours := caller.OK(t, "start", "scout", "say hi", "--wait").String("terminal")
			theirs := split(t, w, ours)
			for range 2 {
				caller.OK(t, "close", "scout").Has(t, "tab_closed", "true")
				if open := w.Terminals(t); slices.Contains(open, ours) || !slices.Contains(open, theirs) {
					t.Fatalf("open are %v; ours is %s and theirs %s", open, ours, theirs)
				}
			}
		})
	}
}

func TestACloseWhoseAnswerIsLostLeavesTheRestOfTheTab(t *testing.T) {
	w := newWorld(t)
	theirs := split(t, w, w.OK(t, "start", "scout", "say hi", "--wait").String("terminal"))
	w.Fault(t, orcatest.Fault{Method: "terminal.close", DropReply: true, Times: 1})
	w.OK(t, "close", "scout")
	if open := w.Terminals(t); !slices.Equal(open, []string{w.Terminal.Handle, theirs}) {
		t.Errorf("open are %v; theirs is %s", open, theirs)
	}
}

func TestACloseThatOrcaDoesNotShowIsUnconfirmedAndSafeToRepeat(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "scout", "say hi", "--wait")
	lift := w.Fault(t, orcatest.Fault{KeepListingClosed: true})
	unconfirmed := w.Fails(t, 4, "close_unconfirmed", "close", "scout")
	lift()
	lift = w.Fault(t, orcatest.Fault{Method: "terminal.list", Refuse: "runtime_error"})
	w.Fails(t, 4, "close_unconfirmed", unconfirmed.Next()...)
	lift()
	w.OK(t, unconfirmed.Next()...).Has(t, "tab_closed", "true")
	wantTabs(t, w, 1)
}

func TestAWorktreeWithOnlyAnUnstagedEditIsKept(t *testing.T) {
	w := newWorld(t)
	w.WriteFile(t, "tracked.txt", "as committed")
	gitIn(t, w.Workspace, "add", "tracked.txt")
	gitIn(t, w.Workspace, "commit", "-m", "Add a file")
	path := w.OK(t, "start", "scout", "sh echo edited >tracked.txt", "--role", "scout", "--worktree", "research", "--wait").String("worktree.path")
	w.OK(t, "close", "scout").Has(t, "kept_worktree", path, "unsaved", "~tracked.txt")
	if content := contentOf(t, filepath.Join(path, "tracked.txt")); content != "edited\n" {
		t.Errorf("the file holds %q", content)
	}
}

func TestAWorktreesNameMeansOneOfThisRepositoryAndNeverItsMainCheckout(t *testing.T) {
	w := newWorld(t)
	orca := func(args ...string) delegatetest.Output {
		return delegatetest.Parse(t, w.Terminal.Run(t, orcatest.Command{Args: slices.Concat([]string{"orca"}, args, []string{"--json"})})).Has(t, "ok", "true")
	}
	main := orca("worktree", "show", "--worktree", "path:"+w.Workspace).String("result.worktree.displayName")
	other := filepath.Join(w.Home, "other")
	gitIn(t, w.Home, "clone", w.Workspace, other)
	repo := orca("repo", "add", "--path", other).String("result.repo.id")
	foreign := orca("worktree", "create", "--repo", "id:"+repo, "--name", "review", "--no-parent").String("result.worktree.path")

	w.Fails(t, 2, "worktree_is_main", "start", "first", "say Done", "--worktree", main)
	ours := w.OK(t, "start", "first", "say Done", "--worktree", "review", "--wait").String("worktree.path")
	if ours == foreign {
		t.Errorf("it works in the other repository's %s", ours)
	}
	w.OK(t, "start", "second", "say Done", "--worktree", "review", "--wait").Has(t, "worktree.path", ours)
}
