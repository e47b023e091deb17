package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"orca-delegate/plugin"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/plans"
	"orca-delegate/specialists/textfile"
)

func lookOfStep(state plans.State) look {
	switch state {
	case plans.Asking:
		return look{needsPerson, urgent, "?", "asks"}
	case plans.Running:
		return look{atWork, busy, "●", "running"}
	case plans.Accepted:
		return look{atRest, good, "✓", "accepted"}
	case plans.Waiting:
		return look{atRest, faint, "○", "waiting"}
	}
	return look{atRest, faint, "–", string(state)}
}

// planLines draws each plan: its title, its steps as a graph, and its questions with the commands that answer them.
func planLines(list []plans.Status, width int) (lines []string) {
	for _, p := range slices.SortedStableFunc(slices.Values(list), func(a, b plans.Status) int {
		return cmp.Compare(lookOfStep(a.State).rank, lookOfStep(b.State).rank)
	}) {
		var questions []string
		for _, step := range p.Steps {
			if step.Question != "" && step.State != plans.Running { // a running step's is shown with its specialist
				gist, _, _ := strings.Cut(strings.TrimPrefix(step.Question, "plan "+p.Name+": "), "\n") // the page for answering has the rest
				question := plugin.ProblemText(&problem.Problem{Message: textfile.OneLine(gist, 200), Next: step.Next})
				questions = append(questions, indent(urgent.paint("   ? "), "     ", wrap(textfile.Printable(question), width-6))...)
			}
		}
		look := lookOfStep(p.State)
		title := fmt.Sprintf("   %s %s  %s  %s", faint.paint("plan"), bold.paint(textfile.OneLine(p.Name, 40)),
			look.style.paint(look.words), faint.paint(fmt.Sprintf("%d of %d steps done", p.Done(), len(p.Steps))))
		lines = slices.Concat(lines, []string{"", title}, questions, stepLines(p.Steps))
	}
	return lines
}

func stepLines(steps []plans.StepStatus) []string {
	nodes, looks, names := make([]node, len(steps)), make([]look, len(steps)), 0
	for i, step := range steps {
		if looks[i] = lookOfStep(step.State); step.Question != "" {
			looks[i] = lookOfStep(plans.Asking)
		}
		nodes[i] = node{step.ID, step.Needs, looks[i].style.paint(looks[i].mark)}
		names = max(names, ansi.StringWidth(step.ID))
	}
	lines := graph(nodes)
	for i, step := range steps {
		note := cmp.Or(step.Verdict, step.Summary, step.Specialist)
		if step.State == plans.Running {
			note = step.Specialist
		}
		if step.Attempts > 1 {
			note = fmt.Sprintf("attempt %d · %s", step.Attempts, note)
		}
		lines[i] = "   " + lines[i] + " " + left(textfile.OneLine(step.ID, 0), names) + "  " +
			left(looks[i].style.paint(looks[i].words), 10) + faint.paint(textfile.OneLine(note, longestLine))
	}
	return lines
}
