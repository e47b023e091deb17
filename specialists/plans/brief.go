package plans

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"orca-delegate/receipts"
	"orca-delegate/specialists"
	"orca-delegate/specialists/briefs"
	"orca-delegate/specialists/projects"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/textfile"
)

// brief completes the packet with what has to be looked up: the revision, the changes to judge, and the reports.
func (a *attempt) brief(ctx context.Context) (brief string, err error) {
	var changes string
	if a.Judges {
		if changes, err = a.changesToJudge(ctx); err != nil {
			return "", err
		}
	} else if a.Note != "" {
		if err := clearNote(a.c.Checkout, a.Note); err != nil {
			return "", err
		}
	}
	revision := cmp.Or(a.revision.String(), "none")
	packet := strings.NewReplacer(strconv.Quote(revisionMark), strconv.Quote(revision), revisionMark, revision).Replace(a.request.Brief)
	sources, err := a.sources()
	if err != nil {
		return "", err
	}
	attached := briefs.Attachments(sources)
	if a.On != "" {
		attached = specialists.WholeAttachments(sources)
	}
	if a.Covers {
		attached = briefs.DraftFor("The step above.", sources)
		if err := briefs.Check(attached, sources).Err(); err != nil {
			return "", err
		}
	}
	if len(packet)+len(attached) > specialists.MaxBrief*3/4 {
		attached = "You must read these reports before you start:"
		for _, source := range sources {
			attached += "\n- " + source.Path
		}
	}
	// An agent's report can hold what a brief cannot.
	return strings.ToValidUTF8(strings.ReplaceAll(textfile.Paragraphs(packet, changes, attached), "\x00", "␀"), "\uFFFD"), nil
}

func (a *attempt) changesToJudge(ctx context.Context) (text string, err error) {
	if a.revision, err = reports.Snapshot(ctx, a.c.Checkout); err != nil || a.since.Tree == "" {
		return "", err
	}
	patch, err := reports.Diff(ctx, a.c.Checkout, a.since, a.revision)
	if err != nil {
		return "", err
	}
	text = fmt.Sprintf("The changes since %s are in %s (%s).", a.since, a.diffPath, textfile.Size(int64(len(patch))))
	return section("Changes", text), receipts.WriteFile(a.diffPath, []byte(patch))
}

func (a *attempt) sources() (sources []briefs.Source, err error) {
	for _, input := range a.inputs {
		d, err := specialists.FolderOf(a.c.Journal, input.Specialist).Read()
		if err != nil {
			return nil, err
		}
		assignment, err := d.Assignment(input.Assignment)
		if err != nil {
			return nil, err
		}
		report, err := d.Report(assignment)
		if err != nil {
			return nil, err
		}
		source, err := briefs.FromReport(report)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	if a.request.Project == "" {
		return sources, nil
	}
	return sources, a.c.EditBoard(a.request.Project, func(board *projects.Board) {
		for _, source := range sources {
			board.HandOff(source.Name, a.request.Name)
		}
	})
}
