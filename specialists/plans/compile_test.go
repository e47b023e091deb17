package plans

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orca-delegate/specialists"
	"orca-delegate/surface"
)

// newCoordinator is a caller outside Orca, with a home and a checkout of its own that holds pairs of a name and a text.
func newCoordinator(t testing.TB, files ...string) *specialists.Coordinator {
	t.Helper()
	home, checkout := t.TempDir(), t.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(checkout, file[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := specialists.Open(specialists.Options{Caller: surface.Caller{PID: os.Getpid(), Dir: checkout, Env: []string{"HOME=" + home, "USERPROFILE=" + home}}})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// planOf has a step on each line from the third, with the fields that every step needs.
func planOf(steps ...string) Source {
	var text strings.Builder
	text.WriteString("name: p\nsteps:\n")
	for _, step := range steps {
		fmt.Fprintf(&text, "  - {%s, brief: Work., done_when: Done.}\n", step)
	}
	return Source{Path: "p.yaml", Text: text.String()}
}

func feature() Source {
	source, _ := BuiltIn("feature")
	return source
}

func compiled(t testing.TB, source Source, options Options, files ...string) *Program {
	t.Helper()
	p, err := Compile(newCoordinator(t, files...), source, options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestMistakesNameFileLineAndCause(t *testing.T) {
	const a = "id: a, kind: search"
	for want, source := range map[string]Source{
		`p.yaml:3: unknown key "need"; closest is "needs"`:                  planOf(a + ", need: [b]"),
		`p.yaml:4: step b needs "aa", which is no step; closest is "a"`:     planOf(a, "id: b, kind: search, needs: [aa]"),
		`p.yaml:3: these steps need each other: a -> b -> a`:                planOf(a+", needs: [b]", "id: b, kind: search, needs: [a]"),
		`p.yaml:4: an earlier step has the id "a"`:                          planOf(a, "id: A, kind: search"),
		`p.yaml:3: step a: no role for the kind "serch"; closest is "searc`: planOf("id: a, kind: serch"),
		`p.yaml:3: step a: no runner "codx"; closest is "codex"`:            planOf(a + ", runner: codx"),
		`p.yaml:3: step a: no check "tests"`:                                planOf(a + ", checks: [tests]"),
		`p.yaml:3: step a: the role scout is read-only`:                     planOf(a + ", write: [src]"),
		`p.yaml:3: step a: no skill "tdd"`:                                  planOf(a + ", skill: tdd"),
		`p.yaml:3: step a has no gate "ato"; closest is "auto"`:             planOf(a + ", gate: ato"),
		`p.yaml:3: step ../a needs an id of`:                                planOf("id: ../a, kind: search"),
		`p.yaml:4: step b repairs a, so it must come after it`:              planOf(a, "id: b, kind: review, repairs: a"),
		`p.yaml:4: steps a (**) and b (docs) could write the same files`:    planOf("id: a, kind: test", "id: b, kind: docs, write: [docs]"),
		`p.yaml:4: steps a (src/*.go) and b (SRC) could write the same`:     planOf("id: a, kind: test, write: [src/*.go]", "id: b, kind: docs, write: [SRC]"),
		`p.yaml:3: step a has no done_when`:                                 {Path: "p.yaml", Text: "name: p\nsteps:\n- {id: a, kind: search, brief: Work.}"},
		`p.yaml:1: the plan has no steps`:                                   {Path: "p.yaml"},
		`the plan has 5001 steps and the limit is 5000`:                     planOf(slices.Repeat([]string{a}, MaxSteps+1)...),
		`is over the limit of`:                                              {Text: strings.Repeat("#", MaxSize+1)},
		`needs --goal`:                                                      feature(),
	} {
		if _, err := Compile(newCoordinator(t), source, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRunnersComeFromRequestThenProjectThenPlan(t *testing.T) {
	p := compiled(t, feature(), Options{Goal: "G", Runners: map[string]string{"implement": "pi"}}, ".orca-delegate.yaml", "phases: {implement: codex, review: claude}")
	var runners []string
	for _, job := range p.Jobs {
		runners = append(runners, job.Runner)
	}
	if want := []string{"codex", "pi", "grok", "claude", ""}; !slices.Equal(runners, want) || p.Independent != "" {
		t.Errorf("runners %q, want %q; independent: %q", runners, want, p.Independent)
	}
}

func TestAnyPhaseCanBeLeftOutButNotARequiredVerification(t *testing.T) {
	for _, phase := range choices("phase") {
		if p := compiled(t, feature(), Options{Goal: "G", Skip: []string{phase}}); len(p.Jobs) != 4 || index(p.Jobs)[phase] != nil {
			t.Errorf("without %s there are %d steps", phase, len(p.Jobs))
		}
	}
	if _, err := Compile(newCoordinator(t), feature(), Options{Goal: "G", Risk: "high", Skip: []string{"verify"}}); err == nil {
		t.Error("a risky change goes unverified")
	}
}

func TestToOverridesRoutesAndLeavesJudgesReadOnly(t *testing.T) {
	p := compiled(t, planOf("id: a, kind: joke", "id: b, kind: review, needs: [a], repairs: a"), Options{To: "implementer"})
	if a, b := p.Jobs[0], p.Jobs[1]; a.Role != "implementer" || b.Role != "implementer" || !a.writes() || b.writes() {
		t.Errorf("%+v\n%+v", a, b)
	}
}

func TestPacketIsSelfContained(t *testing.T) {
	source := planOf("id: a, kind: test, write: [src], skill: tdd, tasks: [First., Second.]")
	source.Text += "goal: The goal.\nexclusions: No schema change.\nmerge_policy: Squash.\n"
	packet := compiled(t, source, Options{}, ".agents/skills/tdd/SKILL.md", "x").Packets()[0]
	for _, want := range []string{"The goal.", filepath.Join("tdd", "SKILL.md"), "write src", "No schema change.", "Squash.", "- Second.", "Stop when", "no right to publish"} {
		if !strings.Contains(packet, want) || strings.Contains(packet, "Checkpoint") {
			t.Errorf("want %q and no checkpoint in:\n%s", want, packet)
		}
	}
}

func TestCheckpointsOfAPersonAreAdvisory(t *testing.T) {
	source := planOf("id: a, by: person, tasks: [First.]")
	source.Text += "paired_verify: checkpoint\nverifier: {model: quick}\n"
	p := compiled(t, source, Options{})
	if notes := strings.Join(p.Notes, "\n"); !strings.Contains(notes, "advisory") || !strings.Contains(notes, "graded on pi with quick") {
		t.Errorf("notes:\n%s", notes)
	}
	tell(t, p).asks("a", codeByHand).answer("a", Accept).runs("a.1.grade")
}

func TestSameContentIsTheSameRun(t *testing.T) {
	c, source := newCoordinator(t), planOf("id: a, kind: search")
	identity := func(text string, options Options) string {
		p, err := Compile(c, Source{Text: text}, options)
		if err != nil {
			t.Fatal(err)
		}
		return p.Identity
	}
	plain := identity(source.Text, Options{})
	if identity("# saved again\r\n"+strings.ReplaceAll(source.Text, "\n", "\r\n"), Options{Concurrency: 2}) != plain || identity(source.Text, Options{Goal: "G"}) == plain {
		t.Error("the identity does not follow the content")
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(feature().Text)
	f.Add(planOf("id: a, kind: test, tasks: [x, y]", "id: b, kind: review, needs: [a], repairs: a").Text + "paired_verify: checkpoint")
	c := newCoordinator(f)
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Compile(c, Source{Text: text}, Options{}); err == nil && len(p.Packets()) == 0 {
			t.Error("a plan with nothing to do was accepted")
		}
	})
}
