package generic

import (
	"fmt"
	"slices"
	"strings"

	"orca-delegate/specialists/textfile"
)

// Spec describes an agent program by its command lines. It converts from the configuration's description.
//
// A line is split into words first, and then {brief}, {brief_file}, {report_file}, {session}, {model} and
// {effort} are filled in, so that no text can become a word of its own. The three Args go where a line has
// the word {options}, else before its "--", else at its end.
type Spec struct {
	Start          string // starts it in a tab
	Resume         string // continues a conversation in a tab
	Headless       string // runs one turn with no terminal; without {brief} or {brief_file}, the brief is on standard input
	HeadlessResume string
	ModelArgs      string
	EffortArgs     string
	ReadOnlyArgs   string
}

// Presets are the programs that ship as descriptions, written from their documentation.
func Presets() map[string]Spec {
	return map[string]Spec{
		"grok": {
			Start:          "grok --no-leader --session-id {session} -- {brief}",
			Resume:         "grok --no-leader --resume {session} -- {brief}",
			Headless:       "grok --session-id {session} --prompt-file {brief_file}",
			HeadlessResume: "grok --resume {session} --prompt-file {brief_file}",
			ModelArgs:      "--model {model}",
			EffortArgs:     "--reasoning-effort {effort}",
			ReadOnlyArgs:   "--sandbox read-only",
		},
		// It takes no follow-up: its conversation id cannot be chosen, and its -c could continue somebody else's.
		"antigravity": {
			Start:      "agy {options} --prompt-interactive {brief}",
			Headless:   "agy {options} -p {brief}",
			ModelArgs:  "--model {model}",
			EffortArgs: "--effort {effort}",
		},
	}
}

// lines returns the lines that begin and continue a conversation.
func (s Spec) lines(headless bool) (start, resume string) {
	if headless {
		return s.Headless, s.HeadlessResume
	}
	return s.Start, s.Resume
}

// words splits a line and puts the options in their place.
func words(line string, options ...string) ([]string, error) {
	all, err := textfile.Words(line)
	if err != nil {
		return nil, err
	}
	at := slices.Index(all, "{options}")
	if at >= 0 {
		all = slices.Delete(all, at, at+1)
	} else if at = slices.Index(all, "--"); at < 0 {
		at = len(all)
	}
	for _, option := range slices.Backward(options) {
		if option == "" {
			continue
		}
		extra, err := textfile.Words(option)
		if err != nil {
			return nil, err
		}
		all = slices.Insert(all, at, extra...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%q names no program", line)
	}
	return all, nil
}

func takesBrief(line string) bool {
	return strings.Contains(line, "{brief}") || strings.Contains(line, "{brief_file}")
}
