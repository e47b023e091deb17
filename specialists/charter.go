package specialists

import (
	"fmt"
	"slices"
	"strings"

	"orca-delegate/receipts"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/scope"
	"orca-delegate/specialists/textfile"
	"orca-delegate/surface"
)

func (p Place) headless() bool { return p.Surface == surface.Task }

// ownsTab reports whether the specialist has a tab that was opened for it, and so goes with it.
func (p Place) ownsTab() bool { return !p.headless() && p.Adopted == nil }

// Detached reports whether the host has no tab, and so runs only while an assignment is open.
func (p Place) Detached() bool { return p.headless() || p.Proxied() }

// awaitsWorktree reports whether Checkout is still the coordinator's, and not the one that was asked for.
func (p Place) awaitsWorktree() bool { return p.Worktree != nil && p.Worktree.Path == "" }

// sharesCheckout goes by a worktree's name until it exists.
func (s Specialist) sharesCheckout(other Specialist) bool {
	if ours, theirs := s.Place.Remote, other.Place.Remote; ours != nil || theirs != nil {
		return ours != nil && theirs != nil && ours.Workspace == theirs.Workspace
	}
	if !s.Place.awaitsWorktree() && !other.Place.awaitsWorktree() {
		return s.Place.Checkout == other.Place.Checkout
	}
	return s.Place.Worktree != nil && other.Place.Worktree != nil &&
		s.Place.Worktree.Name == other.Place.Worktree.Name && s.Owner.Checkout == other.Owner.Checkout
}

func (c Charter) hash() string {
	return receipts.Hash(slices.Concat([]string{c.Responsibility, c.Deliverable, c.Role, fmt.Sprint(c.Delegates)}, slices.Sorted(slices.Values(c.Write)))...)
}

// Access says in words what a write scope allows.
func Access(write []string) string {
	if len(write) == 0 {
		return "read-only"
	}
	return "write " + strings.Join(write, ", ")
}

// amended returns the charter that a follow-up needs, and in words how it differs from this one.
func (c Charter) amended(r Request) (amended Charter, changes []string) {
	amended = c
	if r.Responsibility != "" && r.Responsibility != c.Responsibility {
		amended.Responsibility = r.Responsibility
		changes = append(changes, fmt.Sprintf("responsibility %q", r.Responsibility))
	}
	if r.Deliverable != "" && r.Deliverable != c.Deliverable {
		amended.Deliverable = r.Deliverable
		changes = append(changes, fmt.Sprintf("deliverable %q", r.Deliverable))
	}
	if !scope.Covers(c.Write, r.Write) {
		amended.Write = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Write, r.Write))))
		changes = append(changes, fmt.Sprintf("%s (now %s)", Access(amended.Write), Access(c.Write)))
	}
	if r.Delegates && !c.Delegates {
		amended.Delegates = true
		changes = append(changes, "starting specialists of its own")
	}
	amended.Amended = c.Amended || len(changes) > 0
	return amended, changes
}

func (c Charter) lines() (lines []string) {
	if c.Responsibility != "" {
		lines = append(lines, "Responsibility: "+c.Responsibility)
	}
	if c.Deliverable != "" {
		lines = append(lines, "Deliverable: "+c.Deliverable)
	}
	lines = append(lines, "Access: "+Access(c.Write)+". Change no other file by any means, the shell included. "+
		"If the work needs more, say so in your report; only the user can widen this.")
	if c.Delegates {
		return append(lines, "You may start specialists of your own.")
	}
	return append(lines, "Start no specialists of your own.")
}

// instructions is the standing text that tells an agent what it is.
func (s Specialist) instructions(folder Folder) string {
	return textfile.Paragraphs(
		fmt.Sprintf("You are %q, a specialist that a coordinator gave work to. Your final answer is your report: make it complete, "+
			"and name the files that belong to it. Files that the coordinator sends you are in %s.", s.Name, folder.InboxDir()),
		strings.Join(s.Charter.lines(), "\n"), s.Charter.Instructions)
}

// header is what goes before one brief. It is empty for a plain request, whose brief then arrives alone.
func (s Specialist) header(terms Terms, r Request, hasTools bool, attached string) string {
	var parts []string
	if terms.Supervisor != "" {
		parts = append(parts, "Heartbeats and worker_done are sent for you, so the orca commands above are optional.")
	}
	switch {
	case terms.Supervisor == "" && !r.WantStatus:
	case hasTools:
		parts = append(parts, "Put questions with the `ask` tool. Call the `finish` tool with your status, then give your whole report as your final answer.")
	default:
		parts = append(parts, reports.StatusInstructions)
	}
	if s.Charter.Amended {
		parts = append(parts, "The user has changed your charter. It is now:\n"+strings.Join(s.Charter.lines(), "\n"))
	}
	if !slices.Equal(terms.Write, s.Charter.Write) {
		parts = append(parts, "Access for this assignment: "+Access(terms.Write)+".")
	}
	if r.OutputDir != "" {
		parts = append(parts, "Save the files that you produce in "+r.OutputDir+", and attach them with `finish` or name them in your report.")
	}
	return textfile.Paragraphs(append(parts, attached)...)
}
