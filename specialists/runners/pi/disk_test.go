//go:build unix

package pi

import (
	"fmt"
	"strings"
	"testing"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/modeltest"
)

func TestATurnThatPiCannotSaveFails(t *testing.T) {
	answer := func(r modeltest.Request) modeltest.Reply {
		if len(r.ToolResults) == 0 {
			return r.Shell("true")
		}
		return modeltest.Reply{Text: "the findings"}
	}
	for lost, c := range map[string]struct{ condition, text string }{
		"the answer":        {`message.stopReason === "stop"`, "the findings"},
		"the tool's result": {`message.role === "toolResult"`, ""},
	} {
		t.Run(lost, func(t *testing.T) {
			eachPlace(t, []place{realTab, {"pi headless", true, true}}, answer, func(t *testing.T, s *specialist) {
				// From that message on, Pi's writes fail as on a full disk.
				s.addExtension(fmt.Sprintf(`pi.on("message_end", ({ message }) => {
					if (!(%s)) return;
					process.getBuiltinModule("fs").appendFileSync = () => { throw new Error("ENOSPC"); };
					process.getBuiltinModule("module").syncBuiltinESMExports();
				})`, c.condition))
				s.start()
				s.begin("Look")
				if turn := s.wantEnding(runners.Failed, c.text); !strings.Contains(turn.Error, "could not save") {
					t.Errorf("turn = %+v", turn)
				}
			})
		})
	}
}
