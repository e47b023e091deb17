package plans

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// largePlan has readers and writers, each of which needs two earlier steps.
func largePlan(size int) Source {
	steps := make([]string, size)
	for i := range steps {
		steps[i] = fmt.Sprintf("id: s%d, kind: search", i)
		if i%2 == 1 {
			steps[i] = fmt.Sprintf("id: s%d, kind: test, write: [p%[1]d/**]", i)
		}
		if i >= 10 {
			steps[i] += fmt.Sprintf(", needs: [s%d, s%d]", i-10, i/2)
		}
	}
	return planOf(steps...)
}

func reportMedian(b *testing.B, unit string, per int, work func()) {
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		work()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000/float64(per), unit)
}

func BenchmarkCheck1000Steps(b *testing.B) {
	c, source := newCoordinator(b), largePlan(1000)
	reportMedian(b, "median-ms", 1, func() {
		if p, err := Compile(c, source, Options{}); err != nil || len(p.Packets()) != 1000 {
			b.Fatal(err)
		}
	})
}

// BenchmarkRunOwnCost is the engine and its durable journal, with specialists that take no time.
func BenchmarkRunOwnCost(b *testing.B) {
	for _, size := range []int{200, 2000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			c, p, ended, runs := newCoordinator(b), compiled(b, largePlan(size), Options{}), done(""), 0
			must := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			reportMedian(b, "median-ms/step", size, func() {
				runs++
				must(originLog(c, fmt.Sprint(runs)).Append(origin{Program: p}))
				r, err := load(c, fmt.Sprint(runs))
				must(err)
				for s := r.m.next(); s != nil; s = r.m.next() {
					must(r.commit(event{Step: s.ID, Started: true}))
					must(r.commit(event{Step: s.ID, Attempt: s.attempt, Ended: &ended}))
				}
				if must(r.writeReport(b.Context())); !r.m.over() {
					b.Fatal("the run did not end")
				}
			})
		})
	}
}
