package adopted

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
)

const (
	echoPatience  = 3 * time.Second // for the line to show in the input box
	startPatience = 6 * time.Second // for a turn to show, before the owner hears that none has
	quietPatience = 5 * time.Second // an agent looks idle for a moment between its own retries
)

// turn is a prompt on its way to the agent, or at work there.
type turn struct {
	progress
	log       receipts.Log[progress]
	announced bool
	doubted   time.Time // when the wait for its start began
	idleSince time.Time
}

func (t *turn) briefPath() string  { return filepath.ToSlash(filepath.Join(t.Folder, "brief.md")) }
func (t *turn) reportPath() string { return filepath.ToSlash(filepath.Join(t.Folder, "report.md")) }

// line would be harmless in a shell: its first word is no command, and it has no character that a shell acts on.
func (t *turn) line() string {
	return "Your next brief is in " + t.briefPath() + " so read it and do what it says"
}

func (t *turn) note(facts progress) (err error) {
	now, err := t.log.Update(func(progress) (*progress, error) { return &facts, nil })
	if err == nil {
		t.progress = now
	}
	return err
}

func (s *session) take(prompt runners.Prompt) {
	s.say(nil)
	s.turn = &turn{log: progressLog(s.launch.StateDir, prompt.ID), doubted: time.Now()}
	if err := s.turn.prepare(prompt, s.launch.Instructions); err != nil {
		s.end(runners.Failed, "the brief could not be put in a file: "+err.Error())
	}
}

// prepare uses a temporary folder, as the agent's sandbox may allow no other.
func (t *turn) prepare(prompt runners.Prompt, instructions string) (err error) {
	if t.progress, err = t.log.Read(); err != nil || t.Folder != "" {
		return err
	}
	if t.Folder, err = os.MkdirTemp("", "orca-delegate-"); err != nil {
		return err
	}
	if strings.ContainsFunc(t.line(), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" /._-:~", r)
	}) {
		return fmt.Errorf("the path %q is not safe to type; set TMPDIR to a plainer one", t.Folder)
	}
	text := fmt.Sprintf("%s\n\nAs your last step, write your whole final answer to this file: %s\n\n%s", instructions, t.reportPath(), prompt.Text())
	if err := receipts.WriteFile(t.briefPath(), []byte(text)); err != nil {
		return err
	}
	return t.note(progress{Folder: t.Folder})
}

func (t *turn) report() (text string, written bool) {
	text, err := textfile.Read(t.reportPath(), runners.MaxLine)
	return text, err == nil
}

func (s *session) end(ending runners.Ending, reason string) {
	text, _ := s.turn.report()
	s.turn = nil
	s.say(nil)
	s.observe(runners.Ended{Turn: runners.Turn{Ending: ending, Error: reason, Text: text}})
}

func (s *session) follow(ctx context.Context, v view) {
	t := s.turn
	if now, err := t.log.Read(); err == nil {
		t.progress = now
	}
	_, reported := t.report()
	working := v.state == orcaclient.AgentWorking
	if !t.Started && !t.Typing.IsZero() && (reported || t.Entered && working && !strings.Contains(v.box, squeeze(t.line()))) {
		_ = t.note(progress{Started: true}) // the next look tries again
	}
	if t.Started && !t.announced {
		t.announced = true
		s.say(nil)
		s.observe(runners.Started{Delivery: runners.Pointer})
	}
	if v.state != orcaclient.AgentIdle || !t.Started || t.idleSince.IsZero() {
		t.idleSince = time.Now()
	}
	switch {
	case reported && t.Started && (v.left || v.state == orcaclient.AgentIdle):
		s.end(runners.Completed, "")
	case v.left:
	case !t.Started:
		s.hand(ctx, v)
	case v.state == orcaclient.AgentBlocked:
		s.say(runners.Blocked{Question: "it shows a dialog"})
	case time.Since(t.idleSince) > quietPatience:
		s.end(runners.Failed, "its turn ended without the report file "+t.reportPath()+"; its answer is in its tab")
	default:
		s.say(nil)
	}
}

// hand does the next safe thing for a prompt whose turn has not been seen.
func (s *session) hand(ctx context.Context, v view) {
	t := s.turn
	var err error
	switch {
	case t.Typing.IsZero() && !v.holds(""):
		s.sayState(v)
		return
	case t.Typing.IsZero():
		s.say(nil)
		err = s.typeLine(ctx, v)
		t.doubted = time.Now()
	case t.MayNudge && !t.HasNudged && v.holds(t.line()):
		if err = t.note(progress{HasNudged: true}); err == nil {
			err = t.send(ctx, v, orcaclient.SendRequest{Enter: true})
		}
		s.say(nil)
		t.doubted = time.Now()
	case t.Request != "" && !t.Entered:
		err = t.lookUp(ctx, v)
	}
	if time.Since(t.doubted) > startPatience || err != nil {
		reason := "one line was typed into its tab, and no turn was seen to start"
		if !t.Entered {
			reason = "a line may have been typed into its tab, but it is not confirmed as submitted"
		}
		s.say(runners.Unsure{Code: runners.Unconfirmed, Reason: reason + ". It is not typed again"})
		t.doubted = time.Time{}
	}
}

// typeLine uses Orca's receipts where it has them. Elsewhere Enter is a step of its own, taken only once the line is seen
// alone in the input box, so that a dialog which opens meanwhile is not answered.
func (s *session) typeLine(ctx context.Context, v view) error {
	t, intent := s.turn, progress{Typing: receipts.Now()}
	if v.orca.Supports(orcaclient.SendReceipts) {
		intent.Request = orcaclient.NewRequestID()
	}
	if err := t.note(intent); err != nil {
		return err
	}
	err := t.send(ctx, v, orcaclient.SendRequest{Text: t.line(), Enter: t.Request != "", RequestID: t.Request})
	if err != nil && orcaclient.OutcomeOf(err) != orcaclient.Unknown {
		s.end(runners.Failed, "nothing was typed: "+err.Error())
		return nil
	}
	if t.Request != "" {
		return nil // lookUp settles an answer that was lost
	}
	for deadline := time.Now().Add(echoPatience); err == nil && !v.holds(t.line()); time.Sleep(lookInterval) {
		if time.Now().After(deadline) {
			return context.DeadlineExceeded
		}
		if v, err = s.look(ctx); err == nil && v.holds(t.line()) {
			return t.send(ctx, v, orcaclient.SendRequest{Enter: true})
		}
	}
	return err
}

func (t *turn) send(ctx context.Context, v view, keys orcaclient.SendRequest) error {
	keys.Terminal = v.handle
	sent, err := v.orca.Send(ctx, keys)
	if err != nil {
		return err
	}
	return t.note(progress{Entered: keys.Enter, Started: sent.TurnStarted()})
}

// lookUp asks Orca what became of the request. It is repeated, under the same key, only into a tab that is still clear.
func (t *turn) lookUp(ctx context.Context, v view) error {
	var record orcaclient.RequestRecord
	var err error
	if v.orca.Supports(orcaclient.RequestLookup) {
		record, err = v.orca.ShowRequest(ctx, t.Request)
	}
	switch state := cmp.Or(record.State, "absent"); {
	case err == nil && state == "completed":
		return t.note(progress{Entered: true})
	case err == nil && state == "absent" && v.holds(""):
		_ = t.send(ctx, v, orcaclient.SendRequest{Text: t.line(), Enter: true, RequestID: t.Request}) // the next look asks again
	}
	return err
}
