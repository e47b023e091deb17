package main_test

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
	"orca-delegate/surface/process"
)

const deep, quick = modeltest.Provider + "/" + modeltest.Deep, modeltest.Provider + "/" + modeltest.Quick

func newWorld(t *testing.T, runners ...string) *delegatetest.World {
	t.Helper()
	return delegatetest.New(t, delegatetest.Options{Runners: runners})
}

func wantPrompts(t *testing.T, w *delegatetest.World, want ...string) {
	t.Helper()
	if got := w.Prompts(); !slices.Equal(got, want) {
		t.Fatalf("the model got %.200q, want %.200q", got, want)
	}
}

func wantTabs(t *testing.T, w *delegatetest.World, want int) {
	t.Helper()
	if tabs := w.Terminals(t); len(tabs) != want {
		t.Fatalf("%d tabs, want %d: %v", len(tabs), want, tabs)
	}
}

func awaitPrompt(t *testing.T, w *delegatetest.World, part string) modeltest.Request {
	t.Helper()
	return w.Model.WaitFor(t, func(r modeltest.Request) bool { return strings.Contains(r.LastUser, part) })
}

// killAll is kill -9 of processes that this test's world started.
func killAll(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		id, err := process.Identify(pid)
		if err != nil {
			continue
		}
		if err := id.Kill(); err != nil {
			t.Fatal(err)
		}
		orcatest.Eventually(t, "the process has died", func() bool { return !id.Alive() })
	}
}

func gitIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	command.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// orcaIn runs Orca's own CLI in a tab.
func orcaIn(t *testing.T, tab *orcatest.Tab, args ...string) delegatetest.Output {
	t.Helper()
	args = append(append([]string{"orca"}, args...), "--json")
	if os.Getenv("ORCA_TEST_VERSION") == "new" && args[1] == "orchestration" {
		args = append(args, "--full")
	}
	return delegatetest.Parse(t, tab.Run(t, orcatest.Command{Args: args})).Has(t, "ok", "true")
}

// drivesOf returns the pids of the drive processes that serve this world's journal.
func drivesOf(t *testing.T, w *delegatetest.World) (pids []int) {
	t.Helper()
	listing, err := exec.Command("ps", "-axww", "-o", "pid=,args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		if strings.Contains(line, " drive --home "+w.Journal+" ") {
			pid, _ := strconv.Atoi(strings.Fields(line)[0])
			pids = append(pids, pid)
		}
	}
	if len(pids) == 0 {
		t.Fatal("no drive runs")
	}
	return pids
}
