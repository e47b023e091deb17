package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"orca-delegate/specialists"
	"orca-delegate/specialists/plans"
	"orca-delegate/specialists/textfile"
)

// shownSteps bounds the outline that a run begins with.
const shownSteps = 40

// checkedPlan is what a plan would do.
type checkedPlan struct {
	Name  string        `json:"name"`
	Notes []string      `json:"notes"`
	Waves [][]string    `json:"waves"` // only for display: a step starts as soon as its own needs are accepted
	Steps []checkedStep `json:"steps"`
}

type checkedStep struct {
	ID     string   `json:"id"`
	Wave   int      `json:"wave"`
	Needs  []string `json:"needs,omitempty"`
	Role   string   `json:"role,omitempty"`
	Runner string   `json:"runner,omitempty"`
	Route  string   `json:"route"`
	Access string   `json:"access"`
	Packet string   `json:"packet"`
}

func checkedPlanOf(program *plans.Program) checkedPlan {
	checked := checkedPlan{Name: program.Name, Notes: program.Notes}
	for i, packet := range program.Packets() {
		job := program.Jobs[i]
		if job.Wave > len(checked.Waves) {
			checked.Waves = append(checked.Waves, nil)
		}
		checked.Waves[job.Wave-1] = append(checked.Waves[job.Wave-1], job.ID)
		checked.Steps = append(checked.Steps, checkedStep{job.ID, job.Wave, job.Needs, job.Role, job.Runner, job.Route(), specialists.Access(job.Write), packet})
	}
	slices.SortStableFunc(checked.Steps, func(a, b checkedStep) int { return a.Wave - b.Wave })
	return checked
}

func (p checkedPlan) outline(limit int) string {
	rows := [][]string{{"WAVE", "STEP", "ROUTE", "ACCESS", "NEEDS"}}
	for _, step := range p.Steps[:min(limit, len(p.Steps))] {
		rows = append(rows, []string{strconv.Itoa(step.Wave), step.ID, step.Route, step.Access, cmp.Or(strings.Join(step.Needs, ", "), "-")})
	}
	return fmt.Sprintf("plan %s: steps %d, waves %d\n%s%s", p.Name, len(p.Steps), len(p.Waves), textfile.Table(rows), strings.Join(p.Notes, "\n"))
}

func (p checkedPlan) Text() string {
	return strings.Join(append([]string{p.outline(len(p.Steps))}, describe(p.Steps, func(s checkedStep) string { return s.Packet })...), "\n\n")
}
