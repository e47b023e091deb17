package plans

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists"
	"orca-delegate/specialists/textfile"
)

// wrongWord says what is wrong with a word that should be one of a key's choices, or returns "".
func wrongWord(key, word string) string {
	if word == "" || slices.Contains(choices(key), word) {
		return ""
	}
	return "no " + key + " " + strconv.Quote(textfile.OneLine(word, 60)) + problem.Suggest(word, choices(key)) + "; use " + strings.Join(choices(key), ", ")
}

// validate finds the mistakes that need nothing but the file.
func (s Source) validate(plan Plan) error {
	switch {
	case len(plan.Steps) == 0:
		return s.mistake([]string{"steps"}, "the plan has no steps; list them under steps, each with id, kind, brief and done_when")
	case len(plan.Steps) > MaxSteps:
		return s.mistake([]string{"steps"}, "the plan has %d steps and the limit is %d; split it", len(plan.Steps), MaxSteps)
	case plan.Concurrency < 0:
		return s.mistake([]string{"concurrency"}, "concurrency must be at least 1")
	case strings.TrimSpace(plan.Name) == "":
		return s.mistake([]string{"name"}, "the plan needs a name")
	}
	if err := specialists.CheckName("plan", plan.Name); err != nil {
		return s.mistake([]string{"name"}, "%s", err)
	}
	for _, pair := range [][2]string{{"risk", plan.Risk}, {"paired_verify", plan.PairedVerify}} {
		if wrong := wrongWord(pair[0], pair[1]); wrong != "" {
			return s.mistake(pair[:1], "%s", wrong)
		}
	}
	for _, phase := range slices.Sorted(maps.Keys(plan.Runners)) {
		if wrong := wrongWord("phase", phase); wrong != "" {
			return s.mistake([]string{"runners", phase}, "%s", wrong)
		}
	}
	ids := map[string]string{} // by their lower case, as specialists' names are compared
	for i, step := range plan.Steps {
		if key, cause := step.flaw(plan); cause != "" {
			return s.mistake(stepAt(i, key), "step %s %s", cmp.Or(textfile.OneLine(step.ID, maxID), strconv.Itoa(i+1)), cause)
		}
		if other := ids[strings.ToLower(step.ID)]; other != "" {
			return s.mistake(stepAt(i, "id"), "an earlier step has the id %q", other)
		}
		ids[strings.ToLower(step.ID)] = step.ID
	}
	for i, step := range plan.Steps {
		for n, id := range append(slices.Clone(step.Needs), step.Repairs) {
			key := "needs"
			if n == len(step.Needs) {
				if key = "repairs"; id == "" {
					continue
				}
			}
			if id == "" || ids[strings.ToLower(id)] != id {
				return s.mistake(append(stepAt(i, key), strconv.Itoa(n)), "step %s %s %q, which is no step%s",
					step.ID, key, textfile.OneLine(id, 60), problem.Suggest(id, slices.Sorted(maps.Values(ids))))
			}
		}
	}
	return nil
}

func stepAt(position int, key string) []string { return []string{"steps", strconv.Itoa(position), key} }

// flaw returns the key at fault and what is wrong with it, or nothing.
func (s Step) flaw(plan Plan) (key, cause string) {
	words := strings.Join(slices.Concat(s.Tasks, []string{s.Brief, s.DoneWhen}), "")
	switch {
	case s.ID == "":
		return "id", "has no id"
	case len(s.ID) > maxID || specialists.CheckName("step", s.ID) != nil:
		return "id", "needs an id of up to 40 letters, digits, '.', '_' or '-' that begins with a letter or digit"
	case strings.TrimSpace(s.Brief) == "":
		return "brief", "has no brief"
	case strings.TrimSpace(s.DoneWhen) == "":
		return "done_when", "has no done_when; say what shows that it is done"
	case len(words)+len(plan.Goal)+len(plan.Exclusions)+len(plan.MergePolicy) > maxText:
		return "brief", "has over " + textfile.Size(maxText) + " of text, counting the goal; put the material in a file and name that"
	case strings.ContainsRune(words, 0):
		return "brief", "holds a NUL character"
	case s.TimeLimit < 0:
		return "time_limit", "has a negative time_limit"
	case s.Repairs != "" && len(s.Write) > 0:
		return "write", "gives a verdict on " + s.Repairs + ", so it is read-only; leave out write"
	case s.Covers && len(s.Needs) == 0:
		return "covers", "has no needs whose reports it could cover"
	}
	for _, pair := range [][2]string{{"phase", s.Phase}, {"gate", s.Gate}, {"by", s.By}, {"when", s.When}} {
		if wrong := wrongWord(pair[0], pair[1]); wrong != "" {
			return pair[0], "has " + wrong
		}
	}
	return "", ""
}
