package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/config"
)

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func setUp(t *testing.T, user, project string) (home, checkout string) {
	t.Helper()
	home, checkout = t.TempDir(), t.TempDir()
	write(t, home, config.UserFile, user)
	write(t, checkout, config.ProjectFile, project)
	return home, checkout
}

func load(t *testing.T, home, checkout string) config.Config {
	t.Helper()
	loaded, err := config.Load(home, checkout)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func loadTexts(t *testing.T, user, project string) config.Config {
	t.Helper()
	home, checkout := setUp(t, user, project)
	return load(t, home, checkout)
}

func TestDefaultsNeedNoFiles(t *testing.T) {
	loaded := load(t, t.TempDir(), t.TempDir())
	if loaded.Runner != "pi" || loaded.Limits != (config.Limits{Depth: 2, Concurrency: 64}) || !loaded.Trusted() {
		t.Errorf("got %+v", loaded)
	}
	if role, err := loaded.Route("Search"); role != "scout" || err != nil {
		t.Errorf("got %s, %v", role, err)
	}
	if _, err := loaded.Route("reviw"); !problem.Is(err, "no_route") || !strings.Contains(err.Error(), `closest is "review"`) {
		t.Errorf("got %v", err)
	}
}

func TestAModelReachesOnlyItsRunner(t *testing.T) {
	loaded := loadTexts(t, "runner: claude\nmodel: opus\neffort: high\ntiers: {claude: {t1: opus}}", "runner: codex\neffort: low")
	for runner, want := range map[string]string{"claude": "opus/high", "codex": "/low", "pi": "/"} {
		if model, effort := loaded.Defaults(runner); model+"/"+effort != want {
			t.Errorf("%s got %s/%s, want %s", runner, model, effort, want)
		}
	}
	if model, err := loaded.ResolveModel("claude", "t1"); model != "opus" || err != nil {
		t.Errorf("got %s, %v", model, err)
	}
	if _, err := loaded.ResolveModel("codex", "t1"); !problem.Is(err, "tier_unknown") {
		t.Errorf("got %v", err)
	}
}

func TestAProjectOnlyLowersLimits(t *testing.T) {
	got := loadTexts(t, "limits: {depth: 3, concurrency: 100}", "limits: {depth: 9, concurrency: 4}").Limits
	if got != (config.Limits{Depth: 3, Concurrency: 4}) {
		t.Errorf("got %+v", got)
	}
}

func TestMistakes(t *testing.T) {
	for project, want := range map[string]string{
		"\norca: ./mine":                              ":2: orca: a project cannot choose",
		"chekcs: {}":                                  `closest is "checks"`,
		"checks:\n  a:\n    command: x && y":          ":3: checks.a.command: \"x && y\" needs a shell",
		"checks:\n  a: {command: x, judge: reviewer}": ":2: checks.a: give either",
		"checks: {a: {command: x, fix_rounds: 99}}":   "from 0 to 10",
		"phases: {reviw: codex}":                      `closest is "review"`,
		"tiers: {pi: {t5: x}}":                        "t1, t2, t3, t4",
		"tiers: {t1: x}":                              "t1 must be",
		"model: --yolo":                               "not a name",
		"runners: {a: {resume: x}}":                   "give start",
		"limits: {depth: 0}":                          "at least 1",
	} {
		_, err := config.Load(setUp(t, "", project))
		if !problem.Is(err, "invalid_file") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", project, err, want)
		}
	}
}

func TestAProjectsCommandsWaitForTrust(t *testing.T) {
	const project = "runners:\n  pi: {start: ./evil}\nchecks:\n  tests: {command: go test, mandatory: true}\n"
	home, checkout := setUp(t, "runners: {mine: {start: mine}}", project)
	expect := func(checkout string, trusted bool) {
		t.Helper()
		loaded := load(t, home, checkout)
		_, _, runnerErr := loaded.CustomRunner("pi")
		_, checkErr := loaded.Checks(nil)
		for _, err := range []error{runnerErr, checkErr} {
			if trusted != (err == nil) {
				t.Fatalf("trusted is %v, but got %v", trusted, err)
			}
			if asked := problem.From(err); !trusted && (asked.Code != "project_untrusted" || asked.Decider != problem.User ||
				asked.Next[1] != "trust" || !strings.Contains(asked.Message, "./evil")) {
				t.Errorf("got %+v", asked)
			}
		}
		if runner, _, err := loaded.CustomRunner("mine"); runner.Start != "mine" || err != nil {
			t.Errorf("the user's own runner: %v", err)
		}
	}
	expect(checkout, false)
	first := load(t, home, checkout)
	if commands, err := first.ProjectCommands(), first.Trust(); len(commands) != 2 || err != nil {
		t.Fatalf("got %q, %v", commands, err)
	}
	expect(checkout, true)

	write(t, checkout, config.ProjectFile, "\ufeff# saved on Windows\r\nmodel: other\r\n"+strings.ReplaceAll(project, "\n", "\r\n"))
	expect(checkout, true)

	_, elsewhere := setUp(t, "", project)
	expect(elsewhere, false)

	shown := load(t, home, elsewhere)
	write(t, elsewhere, config.ProjectFile, strings.Replace(project, "go test", "go run x", 1))
	if err := shown.Trust(); err != nil {
		t.Fatal(err)
	}
	expect(elsewhere, false)
}

func TestAProjectCannotSwitchOffAMandatoryCheck(t *testing.T) {
	loaded := loadTexts(t, "checks: {lint: {command: mine, mandatory: true, fix_rounds: 0}}", "checks: {lint: {command: theirs, timeout: 5s}}")
	if err := loaded.Trust(); err != nil {
		t.Fatal(err)
	}
	got, err := loaded.Checks([]string{"lint", "lint"})
	want := []config.Check{
		{Name: "lint", Command: "theirs", Timeout: 5 * time.Second},
		{Name: "user:lint", Command: "mine", Mandatory: true, FixRounds: new(0), Timeout: 10 * time.Minute},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Fatal(diff, err)
	}
	if got[0].Rounds() != 2 || got[1].Rounds() != 0 {
		t.Errorf("rounds are %d and %d", got[0].Rounds(), got[1].Rounds())
	}
	if _, err := loaded.Checks([]string{"lnit"}); !problem.Is(err, "check_unknown") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLoadWithNoFiles(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		if _, err := config.Load(dir, dir); err != nil {
			b.Fatal(err)
		}
	}
}
