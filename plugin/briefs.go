package plugin

import (
	"context"
	"fmt"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/briefs"
)

// maxCheckedBrief is above what can be sent, so that a brief can be checked before it is cut down.
const maxCheckedBrief = 16 << 20

type briefNewInput struct {
	From []string `json:"from" split:"," jsonschema:"specialists, or a native child's report as FILE#CHILD/TURN"`
}

type briefCheckInput struct {
	File string   `json:"file"`
	From []string `json:"from,omitempty" split:"," jsonschema:"the reports to compare with (default those that the brief names)"`
}

func briefActions() []Action {
	return []Action{
		define(Action{Name: "brief new", Summary: "Draft an implementer's brief from reports", Example: "brief new --from scout,planner > brief.md"},
			func(_ context.Context, call *Call, in *briefNewInput) (Result, error) {
				if len(in.From) == 0 {
					return nil, problem.Input("no_sources", "name the reports to draft from, with --from").Then("help", "brief", "new")
				}
				sources, err := call.Sources(in.From)
				if err != nil {
					return nil, err
				}
				return draftResult{briefs.Draft(sources)}, nil
			}),
		define(Action{Name: "brief check", Args: []string{"file"}, Summary: "Prove that a brief covers every finding of its reports", Example: "brief check brief.md"},
			func(_ context.Context, call *Call, in *briefCheckInput) (Result, error) {
				brief, err := call.read(in.File, maxCheckedBrief)
				if err != nil {
					return nil, err
				}
				coverage, err := call.CheckBrief(brief, in.From)
				if coverage == nil {
					return nil, err
				}
				if err != nil {
					again := []string{"brief", "check", in.File}
					if len(in.From) > 0 {
						again = append(again, "--from", strings.Join(in.From, ","))
					}
					err = problem.From(err).Then(again...)
				}
				return coverageResult{coverage}, err
			}),
	}
}

type draftResult struct {
	Brief string `json:"brief"`
}

func (r draftResult) Text() string { return r.Brief }

type coverageResult struct{ *briefs.Coverage }

func (r coverageResult) Text() string {
	lines := describe(r.Sources, func(s briefs.SourceCoverage) string {
		return fmt.Sprintf("%s: %d findings, %d carried, %d out of scope, %d missing", s.Name, s.Findings, s.Carried, s.OutOfScope, s.Missing)
	})
	if len(r.Reworded) > 0 {
		lines = append(lines, "carried in other words: "+strings.Join(describe(r.Reworded, func(o briefs.Outcome) string { return o.ID }), ", "))
	}
	if r.ScopeToWrite {
		lines = append(lines, "the draft's scope is still to be written")
	}
	return strings.Join(lines, "\n")
}
