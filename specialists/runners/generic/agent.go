package generic

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"

	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
	"orca-delegate/specialists/textfile"
)

const (
	// Some programs cut a longer prompt without a word; Grok does at 25,000 bytes, its own context included.
	briefLimit  = 12_000
	statusDelay = 5 * time.Second
)

type agent struct {
	runner
	session *turns.Session
	launch  runners.Launch

	// reports is a private temporary folder, as a read-only sandbox may allow no other.
	// It stands in for the conversation's transcript.
	reports string
	resumes bool   // a turn has run, so the next process continues its conversation
	report  string // the current prompt's file
	output  strings.Builder
	stale   string    // the status that the last process left behind
	asked   time.Time // when Send last asked for the status
}

// headed is a session that puts the charter, and where to report, before each brief.
type headed struct {
	runners.Session
	agent *agent
}

func (h headed) Deliver(prompt runners.Prompt) error {
	a := h.agent
	err := a.session.Do(func(b *turns.Book) (err error) {
		if a.reports == "" {
			a.reports, err = os.MkdirTemp("", "orca-delegate-reports-")
			b.Conversation = runners.Conversation{ID: cmp.Or(b.Conversation.ID, uuid.NewString()), Transcript: a.reports}
		}
		if !a.resumes {
			prompt.Header += "\n\n" + a.launch.Instructions
		}
		if !a.launch.Headless {
			prompt.Header += "\n\nAs your last step, write your whole final answer to this file: " + reportPath(a.reports, prompt.ID)
		}
		prompt.Header = strings.TrimSpace(prompt.Header)
		return err
	})
	if err != nil {
		return err
	}
	return h.Session.Deliver(prompt)
}

func (a *agent) Command(b *turns.Book, message *turns.Message) (command runners.Command, err error) {
	if message == nil {
		return command, runners.ErrUnsupported
	}
	line, err := a.line()
	if err != nil {
		return command, err
	}
	argv, err := a.argv(line, b.Launch)
	if err != nil {
		return command, err
	}
	file, err := message.File()
	var brief string
	if err == nil && strings.Contains(line, "{brief}") {
		brief, err = message.Within(briefLimit)
	} else if err == nil && !takesBrief(line) {
		err = message.Attach(&command, b.Launch)
	}
	a.report, a.stale = reportPath(a.reports, message.ID), a.status()
	fill := strings.NewReplacer("{brief}", brief, "{brief_file}", file, "{report_file}", a.report,
		"{session}", b.Conversation.ID, "{model}", b.Launch.Model, "{effort}", b.Launch.Effort)
	for _, word := range argv[1:] {
		command.Args = append(command.Args, fill.Replace(word))
	}
	a.output.Reset()
	command.Executable, command.Output = argv[0], a
	if command.Input == nil {
		command.Input = strings.NewReader("") // many programs read a redirected input to its end first
	}
	return command, err
}

func (a *agent) line() (string, error) {
	start, resume := a.spec.lines(a.launch.Headless)
	if !a.resumes {
		return start, nil
	}
	if resume == "" {
		return "", fmt.Errorf("the runner %s cannot continue a conversation; start a new specialist", a.name)
	}
	return resume, nil
}

// Send has the program started anew, but not while a person has it working or asking.
func (a *agent) Send(b *turns.Book, _ *turns.Message) error {
	if _, err := a.line(); err != nil {
		return err
	}
	if time.Since(a.asked) < 400*time.Millisecond {
		return turns.ErrNotYet
	}
	a.asked = time.Now()
	if status := a.status(); a.noteDialog(b, status) || status == "working" {
		return turns.ErrNotYet
	}
	return runners.ErrUnsupported
}

// Write takes a headless program's output, the first of which shows that it is at work.
func (a *agent) Write(data []byte) (int, error) {
	return len(data), a.session.Do(func(b *turns.Book) error {
		a.begin(b)
		a.output.Write(data)
		return nil
	})
}

func (a *agent) begin(b *turns.Book) {
	if b.Awaited() {
		a.resumes = true
		b.Start("", runners.Unverified)
	}
}

// Look follows a turn in a tab. A turn too short for Orca's status to show is proven by its report.
func (a *agent) Look(b *turns.Book) {
	if a.launch.Headless {
		return
	}
	status := a.status()
	if a.noteDialog(b, status); !b.Awaited() && !b.Running() {
		return
	}
	if status != a.stale && status != "" {
		a.stale = ""
	}
	text, reported := readReport(a.report)
	if reported || status == "working" && a.stale == "" {
		a.begin(b)
	}
	if b.Running() && status == "idle" && (reported || a.stale == "") {
		b.Said("", text)
		b.Idle()
	}
}

func (a *agent) noteDialog(b *turns.Book, status string) (open bool) {
	if open = status == "permission"; open {
		b.Block(a.name + " waits for an answer in its tab.")
	} else if status != "" {
		b.Unblock()
	}
	return open
}

// status is empty when Orca does not know or does not answer, which proves nothing.
func (a *agent) status() string {
	if a.launch.AgentStatus == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), statusDelay)
	defer cancel()
	status, err := a.launch.AgentStatus(ctx)
	if err != nil {
		return ""
	}
	return status
}

func (a *agent) Finish(b *turns.Book, exit runners.Exit) {
	text, reported := readReport(a.report)
	if reported || a.launch.Headless && exit.Code == 0 {
		a.begin(b)
	}
	b.Said("", cmp.Or(text, a.output.String()))
	switch {
	case exit.Code == 0 && (reported || a.launch.Headless):
		b.Conclude(runners.Completed, "")
	case exit.Code > 0 && a.launch.Headless:
		b.Fail(exit.Reason)
	}
}

func (a *agent) Close() error { return os.RemoveAll(a.reports) }

func readReport(path string) (text string, found bool) {
	text, err := textfile.Read(path, runners.MaxLine)
	return text, err == nil
}
