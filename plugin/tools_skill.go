package plugin

import (
	_ "embed"
	"strings"
)

//go:embed tools_skill.md
var skill string

const planGuide = `Call the tool specialists with the action "plan run" and args {"plan": PLAN}, or {"file": PATH}. PLAN is YAML:

    name: add-cache
    steps:
      - {id: scout, kind: search, brief: Map how requests are stored., done_when: Every call site is listed.}
      - {id: build, kind: implementation, needs: [scout], write: ["store/**"],
         brief: Add the cache., done_when: A repeated request is served from the cache.}
      - {id: review, kind: review, needs: [build], repairs: build,
         brief: Review the change., done_when: Every finding has a severity.}

The kinds are search, implementation, review, debug, refactor, test and docs. A step gets the whole reports of those
that it needs. Steps that can run together must not write the same files. The plan runs in the background;
where you can be woken, the call returns at once and its result or question wakes you.`

// Skill returns the file SKILL.md. An unlisted skill costs nothing until the model is pointed to it.
func Skill(listed bool) []byte {
	head := "---\nname: orca-delegate\ndescription: Hand work to specialist agents in Orca terminal tabs, or run a plan of such work.\n"
	if !listed {
		head += "disable-model-invocation: true\n"
	}
	return []byte(head + "---\n\n" + strings.Replace(skill, "@PLANS@", planGuide, 1))
}

// PlanPrompt is what the user's /delegate says to the coordinator.
func PlanPrompt(task string) string {
	return "Delegate the task below. Write the smallest plan that does it and run it now, without asking me first.\n\n" +
		planGuide + "\n\nThe task:\n" + task
}
