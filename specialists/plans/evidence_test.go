package plans

import (
	"fmt"
	"strings"
	"testing"
)

func (c claims) String() string {
	parts := []string{c.Evidence}
	for _, criterion := range c.Criteria {
		parts = append(parts, criterion.Mark)
	}
	for _, finding := range c.Findings {
		parts = append(parts, finding.Severity+" "+finding.Text)
	}
	for id, disposition := range c.Dispositions {
		parts = append(parts, id+" "+disposition)
	}
	return strings.TrimPrefix(strings.Join(append(parts, c.Risks...), "|"), "|")
}

func TestClaimsAreReadAsModelsWriteThem(t *testing.T) {
	for report, want := range map[string]string{
		"**Evidence:** go test passed\r\n":                       "go test passed",
		"## Evidence\n\n```\nok store\n```":                      "ok store",
		"Evidence: none":                                         "",
		"| caches | PASS | go test |\n1. NOT RUN: no database":   "PASS|NOT RUN",
		"```\n- FAIL: TestOld\n```\n- FAIL before, PASS after":   "",
		"- **[F1] Required:** it leaks\n- Nit: a name":           "required it leaks|nit a name",
		"- Required checks pass\n- Critical: none":               "",
		"- F1 Required: resolved by the new lock":                "",
		"- F1: fixed - closed it":                                "F1 fixed - closed it",
		"## Risks\n- It is slow\n## Next\n- More\nRisk: no test": "It is slow|no test",
		"Risks: none.": "",
	} {
		if got := readClaims(report).String(); got != want {
			t.Errorf("%q is read as %q, want %q", report, got, want)
		}
	}
}

func TestAFindingKeepsItsIDWhenItsLineMoves(t *testing.T) {
	id := func(line int, what string) string {
		return readClaims(fmt.Sprintf("- Required: a.go:%d %s", line, what)).Findings[0].ID
	}
	if id(3, "leaks") != id(40, "leaks") || id(3, "leaks") == id(3, "races") {
		t.Error("ids do not follow the words")
	}
}

func FuzzReadClaims(f *testing.F) {
	f.Add("Evidence: x\n- F1 Required: y\nF1: fixed\n- PASS: z\nRisk: \x1b[2J")
	f.Fuzz(func(t *testing.T, report string) {
		if got := readClaims(report).String(); strings.ContainsAny(got, "\n\x1b") {
			t.Errorf("a claim can leave its line: %q", got)
		}
	})
}
