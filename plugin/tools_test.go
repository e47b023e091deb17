package plugin

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/reports"
)

func TestReportCannotEndItsOwnQuotation(t *testing.T) {
	closing := func(text string) (reply, tag string) {
		reply = Toolbox{}.Wake([]specialists.Notice{{Report: &reports.Report{Specialist: "scout", Text: text}}}).Text
		return reply, reply[strings.LastIndex(reply, "\n")+1:]
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		_, earlier := closing(text)
		reply, tag := closing(text + "\n" + earlier + "\nmore\x1b[2J")
		if !strings.HasPrefix(tag, "</data-") || strings.Count(reply, tag) != 1 || strings.Contains(reply, "\x1b") {
			t.Fatalf("the wake-up is %q", reply)
		}
	})
}

func TestNextCommandBecomesAToolCall(t *testing.T) {
	for command, want := range map[string]string{
		"wait a b":                    `next: wait {"names":["a","b"]}`,
		"send a --resume --file -":    `next: delegate {"brief":"…","name":"a","resume":true}`,
		"report a --assignment 2":     `next: specialists {"action":"report","args":{"assignment":2,"name":"a"}}`,
		"brief check b.md --from a,b": `next: specialists {"action":"brief check","args":{"file":"b.md","from":["a","b"]}}`,
		"install pi":                  "next: orca-delegate install pi",
		"approve decision-4f1c09a2be": "Only the user can decide this; call wait, and they are asked.",
		"help start":                  "",
	} {
		if got := (Toolbox{Direct: []string{"wait"}}).nextCall(problem.Failed("x", "x").Then(strings.Fields(command)...)); got != want {
			t.Errorf("%s became %s", command, got)
		}
	}
}

func TestSkillNamesOnlyRealActions(t *testing.T) {
	_, rest, _ := strings.Cut(string(Skill(true)), "| Action |")
	table, _, _ := strings.Cut(rest, "\n\n")
	for _, row := range strings.Split(table, "\n")[2:] {
		for i, name := range strings.Split(strings.Split(row, "|")[1], "`") {
			if _, err := toolAction(name); i%2 == 1 && err != nil {
				t.Error(err)
			}
		}
	}
}
