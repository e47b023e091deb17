package pi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"orca-delegate/plugin"
	"orca-delegate/specialists"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

// widgetRows keeps the widget from crowding out the conversation.
const widgetRows = 6

// row is a line of the widget. Its tone is a colour of Pi's theme.
type row struct {
	Name string `json:"name,omitempty"`
	Tone string `json:"tone"`
	Text string `json:"text"`
}

type look struct {
	urgency    int
	mark, tone string
}

func lookOf(s specialists.Summary) look {
	switch {
	case s.Question != "":
		return look{3, "?", "warning"}
	case s.Unstarted:
		return look{2, "○", "accent"}
	case s.Ending == "":
		return look{2, "●", "accent"}
	case s.Ending != runners.Completed:
		return look{1, "✗", "error"}
	}
	return look{0, "✓", "dim"}
}

// widget shows the specialists that live or owe a report, the most urgent first.
func widget(all []specialists.Summary) []row {
	shown := slices.DeleteFunc(all, func(s specialists.Summary) bool { return s.State == specialists.Exited && s.Undelivered == 0 })
	slices.SortStableFunc(shown, func(a, b specialists.Summary) int { return cmp.Compare(lookOf(b).urgency, lookOf(a).urgency) })
	hidden := 0
	if len(shown) > widgetRows {
		shown, hidden = shown[:widgetRows-1], len(shown)-widgetRows+1
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.DiscardEmptyColumns)
	for _, s := range shown {
		_, model, found := strings.Cut(s.Model, "/")
		if !found {
			model = cmp.Or(s.Model, s.Runner)
		}
		note := cmp.Or(plugin.Note(s), strings.Join(s.Tools, ", "))
		_, _ = fmt.Fprintf(columns, "%s %s\v%s\v%s\v%s\v%s\v%s\n", lookOf(s).mark, s.Name, s.Phase(), plugin.Elapsed(s.Seconds),
			textfile.OneLine(model, 30), plugin.Cost(s.Usage.Cost), textfile.OneLine(note, 200)) // a Builder cannot fail
	}
	_ = columns.Flush()
	var rows []row
	for line := range strings.Lines(text.String()) {
		s := shown[len(rows)]
		rows = append(rows, row{s.Name, lookOf(s).tone, strings.TrimSpace(line)})
	}
	if hidden > 0 {
		rows = append(rows, row{Tone: "dim", Text: fmt.Sprintf("  and %d more: /specialists", hidden)})
	}
	return rows
}
