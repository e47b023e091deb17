//go:build linux

package campaign_test

import (
	"fmt"
	"strings"
	"testing"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/specialists/runners/modeltest"
)

func TestAPlanSurvivesAFaultAtEveryWriteOfItsDrive(t *testing.T) {
	for _, mode := range []string{"torn", "after", "unsynced"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, delegatetest.Options{Script: func(r modeltest.Request) modeltest.Reply {
				if len(r.ToolResults) == 0 {
					return modeltest.Tool("finish", map[string]string{"status": "done"})
				}
				return modeltest.Reply{Text: "Evidence: seen"}
			}})
			skip := 0
			for site := "none yet"; site != ""; skip++ {
				name := fmt.Sprintf("p%d", skip)
				run := []string{"plan", "run", "--target", "task", "--timeout", "60s", "--plan", "{name: " + name + `, steps: [
					{id: one, kind: search, brief: Look., done_when: Seen.}, {id: two, kind: search, needs: [one], brief: Look., done_when: Seen.}]}`}
				disarm := w.arm(name, mode, skip, "drive", "--plan")
				out := w.Run(t, run...)
				site = disarm()
				if out.String("code") == "step_not_started" && mode == "unsynced" {
					w.OK(t, out.Next()...)
				}
				if out.Exit != 0 && mode == "unsynced" { // a disk that fails is worth a word; a kill is not
					out = w.Run(t, run...)
				}
				prompts := strings.Join(w.Prompts(), "\n")
				if one, two := strings.Count(prompts, "Step one of the plan "+name+"\n"), strings.Count(prompts, "Step two of the plan "+name+"\n"); out.Exit != 0 || one != 1 || two != 1 {
					t.Fatalf("after a fault at %s the steps ran %d and %d times:\n%s", site, one, two, out.Stdout)
				}
				w.OK(t, "wait", "--timeout", "60s").Has(t, "reports.#", "0")
			}
			if skip < 10 {
				t.Errorf("only %d writes were tried", skip)
			}
		})
	}
}
