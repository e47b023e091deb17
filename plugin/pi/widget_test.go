package pi

import (
	"strings"
	"testing"

	"orca-delegate/specialists"
)

func TestTheWidgetSaysWorkingOnlyOnceTheBriefIsBegun(t *testing.T) {
	for want, s := range map[string]specialists.Summary{
		"○ scout  starting":           {State: specialists.Working, Unstarted: true},
		"○ scout  queued":             {State: specialists.Working, Unstarted: true, Behind: true},
		"● scout  working":            {State: specialists.Working},
		"? scout  waiting for person": {State: specialists.WaitingForPerson, Unstarted: true, Question: "Trust this folder?"},
	} {
		s.Name = "scout"
		if got := widget([]specialists.Summary{s})[0].Text; !strings.HasPrefix(got, want) {
			t.Errorf("the row is %q, want %q", got, want)
		}
	}
}
