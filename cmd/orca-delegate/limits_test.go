//go:build linux && !race

package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
)

// The caps are on memory and on CPU time, which a busy machine does not use up.
func TestInputPastALimitIsRefusedUnderCaps(t *testing.T) {
	w := newWorld(t)
	w.OK(t, "start", "scout", "say hi", "--wait")
	huge := w.WriteFile(t, "huge", "")
	if err := os.Truncate(huge, 8<<30); err != nil {
		t.Fatal(err)
	}
	bomb := "name: bomb\nsteps:\n  - &step {id: a, brief: " + strings.Repeat("x", 200_000) + "}\n" + strings.Repeat("  - *step\n", 4000)
	steps := "name: long\nsteps:\n"
	for i := 1; i < 6000; i++ {
		steps += fmt.Sprintf("  - {id: s%d, kind: search, brief: b, done_when: d}\n", i)
		if i <= 501 {
			w.WriteFile(t, fmt.Sprintf("many/%d", i), "")
		}
	}
	configured := func(content string) string {
		return filepath.Dir(w.WriteFile(t, filepath.Join(t.TempDir(), "config.yaml"), content))
	}
	for name, args := range map[string][]string{
		"an endless brief":       {"start", "a", "--file", "/dev/zero"},
		"a huge brief":           {"start", "a", "--file", huge},
		"a huge checked brief":   {"brief", "check", huge, "--from", "scout"},
		"a huge native report":   {"brief", "new", "--from", huge},
		"a huge file":            {"files", "scout", huge},
		"too many files":         {"files", "scout", "many"},
		"a huge answer":          {"answer", "scout", strings.Repeat("x", 40_000)},
		"an exploding glob":      {"start", "a", "x", "--write", strings.Repeat("{a,b}", 40)},
		"a huge plan":            {"plan", "check", huge},
		"too many steps":         {"plan", "check", w.WriteFile(t, "long.yaml", steps)},
		"exploding aliases":      {"plan", "check", w.WriteFile(t, "bomb.yaml", bomb)},
		"deep nesting":           {"plan", "check", w.WriteFile(t, "deep.yaml", "steps: "+strings.Repeat("[", 1_000_000))},
		"a huge configuration":   {"runners", "--home", configured(strings.Repeat("# x\n", 300_000))},
		"a nested configuration": {"runners", "--home", configured("routes: " + strings.Repeat("{a: ", 200_000))},
	} {
		capped := append([]string{"sh", "-c", `ulimit -d 400000 && ulimit -t 3 && exec "$@"`, "sh", w.Binary, "--json"}, args...)
		if out := delegatetest.Parse(t, w.Terminal.Run(t, orcatest.Command{Args: capped})); out.Exit != 2 || len(out.Stdout) > 2000 {
			t.Errorf("%s: exit %d, %.300s", name, out.Exit, out.Stdout)
		} else if name == "exploding aliases" {
			out.Has(t, "message", "~alias")
		}
	}
	wantPrompts(t, w, "say hi")
}

func TestAnOversizedReportIsWholeOnDisk(t *testing.T) {
	w := newWorld(t)
	whole := delegatetest.Findings(10_000_000)
	out := w.OK(t, "start", "scout", "big 10000000", "--wait").Has(t, "report.bytes", fmt.Sprint(len(whole)))
	if contentOf(t, out.String("report.path")) != whole || out.Int("report.omitted") == 0 || !strings.Contains(out.String("report.text"), out.String("report.path")) {
		t.Errorf("the report omits %d bytes, and ends %q", out.Int("report.omitted"), out.String("report.text")[8<<20-100:])
	}
}
