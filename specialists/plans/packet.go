package plans

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/textfile"
)

// Packets returns what each job's first attempt is told, less its inputs' reports and the revision.
func (p *Program) Packets() []string {
	m := newMachine("", p)
	packets := make([]string, len(m.steps))
	for i, s := range m.steps {
		if packets[i] = m.packet(s, reports.Revision{}); s.By != "" {
			packets[i] = textfile.Paragraphs(m.title(s), s.byHand())
		}
	}
	return packets
}

func (m *machine) title(s *step) string { return "# Step " + s.ID + " of the plan " + m.Name }

// byHand is all that a coordinator or a person needs to be told of a step.
func (s *step) byHand() string {
	return textfile.Paragraphs(s.Brief+listed(s.Tasks), "Done when: "+s.DoneWhen, strings.Join(s.reasons, "\n"))
}

// packet is self-contained, so a fresh specialist and one that goes on can be given the same.
func (m *machine) packet(s *step, revision reports.Revision) string {
	facts := []string{"Checkout: " + m.Checkout}
	fact := func(label, value string) {
		if value != "" {
			facts = append(facts, label+": "+value)
		}
	}
	fact("Phase", s.Phase)
	fact("Revision", revision.String())
	fact("Specification", strings.Join(m.Spec, ", "))
	fact("Skill to read and apply", s.Skill)
	fact("Inputs", strings.Join(slices.DeleteFunc(slices.Clone(s.Needs), func(id string) bool { return s.barredFrom(m.byID[id]) }), ", "))
	fact("Scope", specialists.Access(s.Write))
	fact("Exclusions", cmp.Or(m.Exclusions, "all work outside this step and its scope"))
	fact("Checks that must pass", strings.Join(s.Checks, ", "))
	fact("Merge policy", cmp.Or(m.MergePolicy, "leave the change uncommitted"))
	fact("Verification", m.verification(s))
	return textfile.Paragraphs(
		m.title(s),
		section("Goal", m.Goal),
		section("Your work", s.Brief+listed(s.Tasks)),
		section("Done when", s.DoneWhen),
		section("Since the last attempt", textfile.Paragraphs(strings.Join(s.reasons, "\n"), s.toRepair(), s.toRejudge())),
		section("Terms", listed(facts)+"\n\nYou have no right to publish, merge or deploy. Stop when the step is done or you are blocked, and begin no other step."),
		section("Checkpoint", m.protocol(s, revision)),
		section("Report", s.reportForm()),
	)
}

// barredFrom keeps a private verdict out of every writer's packet.
func (s *step) barredFrom(other *step) bool { return other.Private && (s.writes() || s.By == byPerson) }

// inputs are the steps whose reports go with a step's next attempt.
func (m *machine) inputs(s *step) (inputs []*step) {
	for _, id := range s.Needs {
		inputs = append(inputs, m.byID[id])
	}
	if s.Judges && !slices.Contains(inputs, m.subject(s)) && m.subject(s) != s {
		inputs = append(inputs, m.subject(s)) // with its dispositions
	}
	return slices.DeleteFunc(append(inputs, s.owed...), func(input *step) bool {
		return input.last == nil || input.last.Report == "" || s.barredFrom(input)
	})
}

// verification labels who checks the work in a step, or is empty when nobody does.
func (m *machine) verification(s *step) string {
	switch {
	case s.Phase == phaseBuild && s.By == "":
		return "self-verification"
	case s.Phase == phaseVerify && m.independent != "" && !s.Private:
		return "independent, because " + m.independent
	case s.Phase == phaseVerify || s.Role == "verifier":
		return "independent"
	}
	return ""
}

func (s *step) toRepair() (text string) {
	for _, judge := range s.owed {
		text += "Step " + judge.ID + " rejected the work. Check each finding against the code before you edit:" + listed(judge.openFindings()) + "\n"
	}
	if text == "" {
		return ""
	}
	return text + `Answer each critical or required one on a line of its own, as "F1: fixed - evidence" or "F1: disputed - evidence". ` +
		"A disputed one stays open until its judge withdraws it. The others are optional."
}

func (s *step) toRejudge() string {
	if len(s.openFindings()) == 0 {
		return ""
	}
	return "Judge the fixes and everything else that changed. The findings of the last verdict:" + listed(s.openFindings()) +
		"\nList each that still stands under the same id. Give a new finding a new id, and leave out those that are settled."
}

func (s *step) openFindings() (lines []string) {
	for _, finding := range s.findings {
		if finding.Open {
			lines = append(lines, finding.String())
		}
	}
	return lines
}

func (f Finding) String() string {
	text := fmt.Sprintf("%s %s: %s", f.ID, f.Severity, f.Text)
	if f.Disposition != "" {
		text += " (" + f.Disposition + ")"
	}
	return text
}

func (m *machine) protocol(s *step, since reports.Revision) string {
	note := filepath.Join(m.Checkout, s.Note)
	switch {
	case s.Note == "":
		return ""
	case s.Judges:
		return "The implementer's note is " + note + ". It has target, since, spec and status. Grade only its target, " + s.Target + "."
	}
	spec := "none"
	if len(m.Spec) > 0 {
		spec = m.Spec[0]
	}
	return fmt.Sprintf("When this task is done, write the note %s with exactly these four fields, and do not commit it. "+
		"Then stop: the next task comes once this one is graded.\n\ntarget: %s\nsince: %s\nspec: %s\nstatus: done",
		note, strconv.Quote(s.Target), strconv.Quote(cmp.Or(since.String(), "start")), strconv.Quote(spec))
}

func (s *step) reportForm() string {
	form := []string{`Include a line "Evidence: ..." with what shows that "Done when" holds, and a line "Risk: ..." for each open risk.`}
	if s.marksCriteria() {
		form = append(form, `Verify without changing anything, and list each criterion as "- PASS: criterion, command and exit status", `+
			"or with FAIL, NOT RUN or NOT APPLICABLE and the reason.")
	}
	switch {
	case s.Private:
		form = append(form, "Your verdict is clear or block.")
	case s.Judges:
		form = append(form, `List each finding as "- F1 Required: file, line and why", with the severity Critical, Required, Optional, Nit or FYI. `+
			"Your verdict is fail while a Critical or Required one stands, incomplete when evidence is missing or unreliable, and otherwise pass.")
	}
	return strings.Join(append(form, "Your status is done, done_with_concerns, blocked or needs_context."), "\n")
}

func section(title, body string) string {
	if body = strings.TrimSpace(body); body == "" {
		return ""
	}
	return "## " + title + "\n\n" + body
}

// listed returns the items as a list that begins on a new line.
func listed(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "\n- " + strings.Join(items, "\n- ")
}
