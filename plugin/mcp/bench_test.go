package mcp_test

import (
	"slices"
	"testing"
	"time"

	"orca-delegate/cmd/orca-delegate/delegatetest"
)

// BenchmarkToolCall times a list of one specialist, from the client's request to its answer.
func BenchmarkToolCall(b *testing.B) {
	h := connect(b, delegatetest.New(b, delegatetest.Options{}), nil)
	h.call("delegate", task("scout", "Look", "wait"), false, "echo: Look")
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		h.call("list", nil, false, "scout")
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms-median")
}
