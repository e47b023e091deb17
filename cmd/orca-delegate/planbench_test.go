package main_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"orca-delegate/receipts"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners/modeltest"
)

// BenchmarkPlanAcceptanceToTab times a chain from each step's ending, so including its gate, to the request for the next tab.
func BenchmarkPlanAcceptanceToTab(b *testing.B) {
	for _, size := range []int{10, 80} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			w := newPlanWorld(b, func(modeltest.Request, string, int) stepTurn { return stepTurn{} })
			plan := "name: chain\nsteps:\n- {id: s0, kind: search, brief: Look., done_when: Seen.}\n"
			for i := 1; i < size; i++ {
				plan += fmt.Sprintf("- {id: s%d, kind: search, needs: [s%d], brief: Look., done_when: Seen.}\n", i, i-1)
			}
			for b.Loop() {
				w.OK(b, "plan", "run", "--plan", plan, "--again")
			}
			steps, err := (&specialists.Coordinator{Journal: &receipts.Journal{Home: w.Journal}}).History()
			if err != nil {
				b.Fatal(err)
			}
			var gaps []time.Duration
			for i, step := range steps {
				if i%size > 0 {
					gaps = append(gaps, step.Launch.Opening.At.Sub(steps[i-1].Last().Settled.At))
				}
			}
			slices.Sort(gaps)
			b.ReportMetric(gaps[len(gaps)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(len(steps)), "ms/step")
		})
	}
}
