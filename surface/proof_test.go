//go:build unix

package surface

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"orca-delegate/orcaclient"
	"orca-delegate/orcaclient/orcatest"
)

const overCLI = "ORCA_DELEGATE_TRANSPORT=cli"

// identityOf returns what someone would copy from a tab.
func identityOf(tab *orcatest.Tab) []string {
	var env []string
	for _, name := range []string{paneVariable, "ORCA_TERMINAL_HANDLE", "ORCA_TAB_ID", "ORCA_WORKTREE_ID", "TERM_PROGRAM"} {
		env = append(env, name+"="+tab.Getenv(name))
	}
	return env
}

func TestWithoutAHintOrcaIsNeverAsked(t *testing.T) {
	dir := t.TempDir()
	found := outsideTabs(dir, []string{"ORCA_USER_DATA_PATH=" + dir, "ORCA_CLI_COMMAND=orca", "TERM_PROGRAM=vscode", paneVariable + "="}).find(t, runProbe)
	if found.Proof.Verdict != Outside || found.Connects != 0 || found.Pane != "" || found.Proof.Checkout != realPath(dir) {
		t.Errorf("%+v", found)
	}
}

func TestProofInATab(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab, other := box.NewTab(t), box.NewTab(t)
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(box.Workspace, link))

	for name, test := range map[string]struct {
		script string
		env    []string
	}{
		"direct child":                {runProbe, nil},
		"through the executable":      {runProbe, []string{overCLI}},
		"a subfolder":                 {"mkdir -p a/b && cd a/b && " + runProbe, nil},
		"a symlinked path":            {`cd "$LINK" && ` + runProbe, []string{"LINK=" + link}},
		"a session of its own":        {`"$SELF" terminal -- ` + runProbe, nil},
		"another tab's handle":        {runProbe, []string{overCLI, "ORCA_TERMINAL_HANDLE=" + other.Handle}},
		"an Orca started within tmux": {runProbe, []string{"TMUX=/nowhere,1,0", "TMUX_PANE=%0"}},
	} {
		t.Run("holds for "+name, func(t *testing.T) {
			found := inTab(tab).find(t, test.script, test.env...)
			found.wantInside(t, box, tab)
			if found.Proof.Shell != "bash" {
				t.Errorf("shell %q", found.Proof.Shell)
			}
		})
	}

	for name, test := range map[string]struct {
		run     shell
		script  string
		env     []string
		missing string
		pane    string
	}{
		"variables copied outside":   {outsideTabs(box.Workspace, tab.Env), runProbe, nil, "does not descend", ""},
		"variables from another tab": {inTab(tab), runProbe, identityOf(other), "but this process runs in the pane", tab.Getenv(paneVariable)},
		"a detached process":         {inTab(tab), `"$SELF" orphan $$ "$OUT" >/dev/null 2>&1 &`, nil, "does not descend", ""},
		"a chat session":             {inTab(tab), runProbe, []string{"ORCA_AGENT_SESSION_ID=s1"}, "chat session", ""},
		"a chat worker":              {inTab(tab), runProbe, []string{"ORCA_TERMINAL_HANDLE=structworker_1"}, "chat session", ""},
		"a hint without a pane":      {outsideTabs(box.Workspace, box.Env), runProbe, []string{"TERM_PROGRAM=Orca"}, "ORCA_PANE_KEY is not set", ""},
		"another checkout":           {inTab(tab), `cd "$REPO" && ` + runProbe, []string{"REPO=" + orcatest.NewRepo(t)}, "but this checkout is", tab.Getenv(paneVariable)},
		"a nested repository":        {inTab(tab), "git init -q nested && cd nested && " + runProbe, nil, "but this checkout is", tab.Getenv(paneVariable)},
		"a missing executable":       {inTab(tab), runProbe, []string{"ORCA_CLI_COMMAND=/nowhere/orca"}, "cannot reach Orca", tab.Getenv(paneVariable)},
	} {
		t.Run("refuses "+name, func(t *testing.T) {
			found := test.run.find(t, test.script, test.env...)
			found.wantAmbiguous(t, test.missing)
			if found.Pane != test.pane {
				t.Errorf("the local walk gave the pane %q, want %q", found.Pane, test.pane)
			}
		})
	}

	t.Run("refuses a closed tab's variables", func(t *testing.T) {
		closeTab(t, box, other)
		outsideTabs(box.Workspace, other.Env).find(t, runProbe).wantAmbiguous(t, "has no live terminal")
	})
}

func closeTab(t *testing.T, box *orcatest.Box, tab *orcatest.Tab) {
	t.Helper()
	tab.Close(t)
	orcatest.Eventually(t, "the tab to close", func() bool { return !slices.Contains(box.Terminals(t), tab.Handle) })
}

// The walk learns no pane where the system hides a shell's variables, as macOS does.
func TestOrcaNamesTheRootWhereTheWalkCannot(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab, other := box.NewTab(t), box.NewTab(t)
	// Without this variable the walk cannot find the daemon, while the client finds Orca in its default place.
	config := t.TempDir()
	must(t, os.Symlink(box.UserData, filepath.Join(config, "orca")))
	caller := []string{"ORCA_USER_DATA_PATH", "XDG_CONFIG_HOME=" + config}
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does a variable move Orca's default place")
	}

	if found := inTab(tab).find(t, runProbe, caller...); found.Proof.Verdict != Inside || found.Proof.Terminal != tab.Handle || found.Pane != "" {
		t.Errorf("%+v", found)
	}
	inTab(other).find(t, runProbe, append(caller, identityOf(tab)...)...).wantAmbiguous(t, "does not descend")
}

func TestProofOutlivesARestart(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab := box.NewTab(t)
	journaled := inTab(tab).find(t, runProbe).Proof
	orca := open(t, box)

	box.Stop()
	inTab(tab).find(t, runProbe).wantAmbiguous(t, "Orca")
	finding{Proof: journaled.Refresh(t.Context(), orca)}.wantAmbiguous(t, "cannot ask Orca")

	box.Restart()
	inTab(tab).find(t, runProbe).wantInside(t, box, tab)
	inTab(tab).find(t, runProbe, overCLI).wantInside(t, box, tab)
	outsideTabs(box.Workspace, tab.Env).find(t, runProbe).wantAmbiguous(t, "that terminal")
	if fresh := journaled.Refresh(t.Context(), orca); fresh.Verdict != Inside || fresh.Terminal != tab.Handle {
		t.Errorf("%+v", fresh)
	}

	moved := journaled
	moved.Worktree = "repo::/elsewhere"
	finding{Proof: moved.Refresh(t.Context(), orca)}.wantAmbiguous(t, "has moved")
	closeTab(t, box, tab)
	finding{Proof: journaled.Refresh(t.Context(), orca)}.wantAmbiguous(t, "has no live terminal")
}

func TestThePaneIsFoundUnderANewHandle(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab := box.NewTab(t)
	journaled := inTab(tab).find(t, runProbe).Proof
	box.RestartWithNewHandles(t)

	for name, proof := range map[string]Proof{
		"socket":     inTab(tab).find(t, runProbe).Proof,
		"executable": inTab(tab).find(t, runProbe, overCLI).Proof,
		"refresh":    journaled.Refresh(t.Context(), open(t, box)),
	} {
		if proof.Verdict != Inside || proof.Pane != journaled.Pane || proof.Terminal == journaled.Terminal || proof.Terminal != box.Terminals(t)[0] {
			t.Errorf("%s: %+v", name, proof)
		}
	}
}

func TestAWorkspaceMayBeRegisteredThroughASymlink(t *testing.T) {
	box, repo := orcatest.Start(t, orcatest.Options{}), orcatest.NewRepo(t)
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(repo, link))
	proof := inTab(box.NewTabIn(t, link)).find(t, `cd "$REPO" && `+runProbe, "REPO="+repo).Proof
	if proof.Verdict != Inside || proof.Checkout != realPath(repo) {
		t.Errorf("%+v", proof)
	}
}

func open(t testing.TB, box *orcatest.Box) *orcaclient.Client {
	t.Helper()
	orca, err := orcaclient.Open(t.Context(), orcaclient.Options{Env: box.Env, Home: t.TempDir(), Command: box.CLI})
	must(t, err)
	return orca
}

func BenchmarkProve(b *testing.B) {
	box := orcatest.Start(b, orcatest.Options{})
	tab := box.NewTab(b)
	caller := Caller{PID: tab.Start(b, orcatest.Command{Args: []string{"sleep", "600"}}).PID, Dir: box.Workspace, Env: tab.Env}
	orca := open(b, box)
	for b.Loop() {
		if proof := Prove(b.Context(), caller, func() (*orcaclient.Client, error) { return orca, nil }); proof.Verdict != Inside {
			b.Fatal(proof.Missing)
		}
	}
}
