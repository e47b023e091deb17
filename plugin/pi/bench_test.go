package pi_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/specialists/runners/modeltest"
)

func medianMS(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkWakeUp times an idle parent's next model request, from the ending in the journal and from the model's last word.
func BenchmarkWakeUp(b *testing.B) {
	p := newParent(b).start("pi")
	var fromEnding, fromAnswer []time.Duration
	for b.Loop() {
		round := fmt.Sprintf("round %d.", len(fromEnding))
		p.do(delegate("scout", "hold "+round, "notify"))
		p.request("hold " + round)
		answered := time.Now()
		p.release(round)
		woken := p.woken("finished " + round).At
		shown := p.OK(b, "show", "scout")
		steps := fmt.Sprintf("receipts.%d.steps.", shown.Int("receipts.#")-1)
		ended, err := time.Parse(time.RFC3339Nano, shown.String(fmt.Sprintf("%s%d.at", steps, shown.Int(steps+"#")-1)))
		if err != nil {
			b.Fatal(err)
		}
		fromEnding, fromAnswer = append(fromEnding, woken.Sub(ended)), append(fromAnswer, woken.Sub(answered))
		p.chat("after " + round)
	}
	b.ReportMetric(medianMS(fromEnding), "ms-from-ending")
	b.ReportMetric(medianMS(fromAnswer), "ms-from-answer")
}

// BenchmarkStart times Pi from its launch to its first model request, which waits for the relay.
// Pi loads its TypeScript compiler for any extension, such as Orca's own, so an empty one is timed too.
func BenchmarkStart(b *testing.B) {
	p := newParent(b)
	empty := p.WriteFile(b, filepath.Join(p.Home, "empty.ts"), "export default function (): void {}\n")
	launch := func(args ...string) time.Duration {
		ran := p.Terminal.Run(b, orcatest.Command{Args: append([]string{"pi", "-p", "hi"}, args...)})
		requests := p.Model.Requests()
		return requests[len(requests)-1].At.Sub(ran.Started)
	}
	launch("-e", empty) // fills the compiler's cache
	var bare, overBare, overEmpty []time.Duration
	for b.Loop() {
		p.OK(b, "install", "pi")
		with := launch()
		p.OK(b, "install", "pi", "--remove")
		without, withEmpty := launch(), launch("-e", empty)
		bare, overBare, overEmpty = append(bare, without), append(overBare, with-without), append(overEmpty, with-withEmpty)
	}
	b.ReportMetric(medianMS(bare), "ms-bare")
	b.ReportMetric(medianMS(overBare), "ms-over-bare")
	b.ReportMetric(medianMS(overEmpty), "ms-over-empty-extension")
}

// BenchmarkToolCall times the gap between two model requests with a call of ours in it, and with Pi's own read.
func BenchmarkToolCall(b *testing.B) {
	p := newParent(b).start("pi")
	file := p.WriteFile(b, "note.txt", "a note")
	gap := func(reply modeltest.Reply) time.Duration {
		p.do(reply)
		requests := p.Model.Requests()
		return requests[len(requests)-1].At.Sub(requests[len(requests)-2].At)
	}
	var list, read []time.Duration
	for b.Loop() {
		list, read = append(list, gap(act("list", object{}))), append(read, gap(modeltest.Tool("read", object{"path": file})))
	}
	b.ReportMetric(medianMS(list), "ms-list")
	b.ReportMetric(medianMS(read), "ms-read")
}
