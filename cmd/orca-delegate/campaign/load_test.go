//go:build linux

package campaign_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/orcaclient/orcatest/sandbox"
)

var (
	live       = flag.Int("live", 6, "specialists that are in a turn at once")
	starting   = flag.Int("starting", 2, "specialists that are launched at once")
	concurrent = flag.Int("concurrent", 10, "calls that wait for them at once")
)

func TestManySpecialistsAndCallersLeaveOrcaHealthy(t *testing.T) {
	w := newStory(t)
	probes, stop := w.NewTab(t), make(chan struct{})
	var took []time.Duration
	var probing sync.WaitGroup
	probing.Go(func() {
		for {
			status := probes.Run(t, orcatest.Command{Args: []string{"orca", "status", "--json"}})
			took = append(took, status.Ended.Sub(status.Started))
			if state := delegatetest.Parse(t, status).String("result.runtime.state"); state != "ready" {
				t.Errorf("orca status said %q after %s, when the model had %d prompts", state, took[len(took)-1], len(w.Prompts()))
			}
			select {
			case <-stop:
				return
			case <-time.After(500 * time.Millisecond):
			}
		}
	})
	stopProbing := sync.OnceFunc(func() { close(stop); probing.Wait() })
	defer stopProbing()

	// Half of the specialists are supervised. The calls beyond those queue a follow-up.
	calls, briefs := make([]*orcatest.Process, *concurrent), make([]string, *concurrent)
	for i := range calls {
		name := fmt.Sprint("s", i%*live)
		briefs[i] = fmt.Sprintf("pause gate ; finish done ; say answer %d", i)
		args := []string{"send", name, briefs[i], "--wait"}
		if i < *live {
			if args[0] = "start"; i%2 == 0 {
				args = append(args, "--supervise")
			}
		}
		w.awaitPrompts(min(i, *live) - max(0, min(*starting, *live-i)-1))
		calls[i] = w.Begin(t, args...)
	}
	orcatest.Eventually(t, "every follow-up is queued", func() bool {
		listed, queued := w.OK(t, "list"), 0
		for i := range *live {
			queued += listed.Int(fmt.Sprintf("specialists.%d.queued", i))
		}
		return queued == *concurrent-*live
	})
	agents := slices.DeleteFunc(w.table.scan(), func(m member) bool { return m.role != "agent" || m.launch == "" })
	if len(agents) != *live {
		t.Errorf("%d agents live", len(agents))
	}
	w.Director.Open("gate")
	for i, call := range calls {
		delegatetest.Parse(t, call.Wait(t)).Has(t, "ok", "true", "report.text", fmt.Sprint("answer ", i))
	}
	stopProbing()
	if prompts := w.Prompts(); len(prompts) != len(briefs) || slices.ContainsFunc(briefs, func(brief string) bool {
		return !slices.ContainsFunc(prompts, func(prompt string) bool { return strings.HasSuffix(prompt, brief) })
	}) {
		t.Errorf("%d prompts for %d briefs", len(prompts), len(briefs))
	}
	slices.Sort(took)
	t.Logf("%d agents, %d calls; %d runs of orca status, median %s, longest %s", len(agents), len(calls), len(took), took[len(took)/2], took[len(took)-1])
}

// awaitPrompts is patient for as long as prompts keep coming: forty real agents take minutes to start on two cores.
func (w *world) awaitPrompts(count int) {
	for seen := 0; seen < count; seen = len(w.Prompts()) {
		if !sandbox.Poll(func() bool { return len(w.Prompts()) > seen }) {
			w.t.Fatalf("%d of %d prompts came:\n%s", seen, count, w.Plain(w.t, "list").Stdout)
		}
	}
}
