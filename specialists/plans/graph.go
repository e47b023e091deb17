package plans

import (
	"math/big"
	"slices"
	"strings"

	"orca-delegate/specialists/scope"
)

// order returns the jobs with each after all that it needs, and sets their waves.
func (s Source) order(jobs []*Job) ([]*Job, error) {
	byID := index(jobs)
	ordered := make([]*Job, 0, len(jobs))
	placed, entered := map[string]bool{}, map[string]bool{}
	var path []string
	var visit func(*Job) error
	visit = func(job *Job) error {
		if placed[job.ID] {
			return nil
		}
		if entered[job.ID] {
			cycle := append(path[slices.Index(path, job.ID):], job.ID)
			return s.mistake(stepAt(job.position, "needs"), "these steps need each other: %s", strings.Join(cycle, " -> "))
		}
		entered[job.ID], path, job.Wave = true, append(path, job.ID), 1
		for _, id := range job.Needs {
			if err := visit(byID[id]); err != nil {
				return err
			}
			job.Wave = max(job.Wave, byID[id].Wave+1)
		}
		placed[job.ID], path, ordered = true, path[:len(path)-1], append(ordered, job)
		return nil
	}
	for _, job := range jobs {
		if err := visit(job); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

func index(jobs []*Job) map[string]*Job {
	byID := make(map[string]*Job, len(jobs))
	for _, job := range jobs {
		byID[job.ID] = job
	}
	return byID
}

// ancestry tells which of some ordered jobs wait for which, directly or not.
type ancestry struct {
	place map[string]int
	above []big.Int
}

func ancestryOf(ordered []*Job) ancestry {
	a := ancestry{make(map[string]int, len(ordered)), make([]big.Int, len(ordered))}
	for i, job := range ordered {
		a.place[job.ID] = i
		for _, id := range job.Needs {
			a.above[i].Or(&a.above[i], &a.above[a.place[id]]).SetBit(&a.above[i], a.place[id], 1)
		}
	}
	return a
}

func (a ancestry) waits(later, earlier int) bool { return a.above[later].Bit(earlier) == 1 }

// checkOrder refuses a verdict that could come before its subject, and writers that could meet.
func (s Source) checkOrder(ordered []*Job) error {
	type claim struct {
		stem  string // of a glob, up to its first wildcard
		place int
	}
	var claims []claim
	a := ancestryOf(ordered)
	for i, job := range ordered {
		if job.Repairs != "" && !a.waits(i, a.place[job.Repairs]) {
			return s.mistake(stepAt(job.position, "repairs"), "step %s repairs %s, so it must come after it; add %[2]s to its needs", job.ID, job.Repairs)
		}
		for _, glob := range job.Write {
			claims = append(claims, claim{strings.ToLower(strings.TrimSuffix(glob[:strings.IndexAny(glob+"*", `*?[{\`)], "/")), i})
		}
	}
	// Two globs can meet only if one's stem begins the other's, and sorting puts those side by side.
	slices.SortStableFunc(claims, func(x, y claim) int { return strings.Compare(x.stem, y.stem) })
	for i, one := range claims {
		for _, other := range claims[i+1:] {
			if !strings.HasPrefix(other.stem, one.stem) {
				break
			}
			first, second := min(one.place, other.place), max(one.place, other.place)
			if first != second && !a.waits(second, first) && scope.Overlaps(ordered[first].Write, ordered[second].Write) {
				x, y := ordered[first], ordered[second]
				return s.mistake(stepAt(y.position, "write"), "steps %s (%s) and %s (%s) could write the same files at once; narrow write, or make one need the other",
					x.ID, strings.Join(x.Write, ", "), y.ID, strings.Join(y.Write, ", "))
			}
		}
	}
	return nil
}

// leaveOut removes the phases from ordered jobs. Whoever needed a removed job needs what that needed.
func leaveOut(ordered []*Job, phases []string) (kept []*Job) {
	gone := map[string]*Job{}
	for _, job := range ordered {
		var needs []string
		for _, id := range job.Needs {
			if removed := gone[id]; removed != nil {
				needs = append(needs, removed.Needs...)
			} else {
				needs = append(needs, id)
			}
		}
		if job.Needs = distinct(needs); gone[job.Repairs] != nil {
			job.Repairs = ""
		}
		if slices.Contains(phases, job.Phase) {
			gone[job.ID] = job
		} else {
			kept = append(kept, job)
		}
	}
	return kept
}

// distinct drops repeats, and keeps the order.
func distinct(words []string) []string {
	seen := make(map[string]bool, len(words))
	return slices.DeleteFunc(words, func(word string) bool {
		repeated := seen[word]
		seen[word] = true
		return repeated
	})
}
