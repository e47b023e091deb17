package plans

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

const (
	modeFile   = ".lsa.yaml"
	noteFolder = ".orca-delegate/checkpoints" // in the checkout, since a sandboxed implementer can write nowhere else
	maxNote    = 64 << 10
)

// mode returns paired_verify: the plan's, else the project's.
func (k *compiler) mode() (string, error) {
	if k.plan.PairedVerify != "" {
		return k.plan.PairedVerify, nil
	}
	var project struct {
		PairedVerify string         `yaml:"paired_verify"`
		Others       map[string]any `yaml:",inline"`
	}
	file := filepath.Join(k.c.Checkout, modeFile)
	text, err := textfile.Read(file, MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return modeOff, nil
	}
	if err := cmp.Or(err, textfile.DecodeYAML(file, text, &project)); err != nil {
		return "", err
	}
	if wrong := wrongWord("paired_verify", project.PairedVerify); wrong != "" {
		return "", textfile.Mistake(file, text, []string{"paired_verify"}, "%s", wrong)
	}
	return cmp.Or(project.PairedVerify, modeOff), nil
}

// pair rewrites each writer as ordinary jobs: an increment and its grading for each task, then a check of the whole.
func (k *compiler) pair(p *Program) error {
	mode, err := k.mode()
	if err != nil {
		return err
	}
	if mode == modeAsync {
		return problem.Input("async_unsupported", "paired_verify is async, which is not implemented, so nothing was launched; set it to checkpoint or off")
	}
	if p.Notes = append(p.Notes, "paired_verify: "+mode); mode == modeOff {
		return nil
	}
	grader := Job{Step: Step{Kind: "verification", Phase: phaseVerify, Agent: k.plan.Verifier}, Judges: true, Private: true}
	if key, err := k.resolve(&grader, ""); err != nil {
		return k.mistake([]string{"verifier", key}, "the verifier of checkpoints: %s", err)
	}
	p.Notes = append(p.Notes, fmt.Sprintf("checkpoints are graded on %s with %s; the implementer's model is unchanged", grader.Runner, cmp.Or(grader.Model, "its default model")))
	var jobs []*Job
	wholeCheck := map[string]string{}
	for _, job := range p.Jobs {
		for _, id := range job.Needs {
			if whole := wholeCheck[id]; whole != "" {
				job.Needs = append(job.Needs, whole)
			}
		}
		if !job.writes() && (job.By != byPerson || len(job.Tasks) == 0) {
			jobs = append(jobs, job)
			continue
		}
		if job.By != "" {
			p.Notes = append(p.Notes, "step "+job.ID+" is done by hand, so its pauses are advisory: nothing enforces them")
		}
		jobs = append(jobs, increments(*job, grader, path.Join(noteFolder, p.Identity[:8]+"-"+job.ID+".yaml"))...)
		wholeCheck[job.ID] = jobs[len(jobs)-1].ID
		if len(jobs) > MaxSteps {
			return k.mistake(stepAt(job.position, "tasks"), "with its checkpoints the plan has over %d steps; split it", MaxSteps)
		}
	}
	if p.Jobs = jobs; len(index(jobs)) < len(jobs) {
		return k.mistake([]string{"steps"}, "a step has an id that checkpoints need: ID.1, ID.1.grade and ID.whole are kept for a writer's; rename it")
	}
	return nil
}

// increments leaves the writer's id to its last task, so that repairs and dependents find it.
func increments(writer, grader Job, note string) (jobs []*Job) {
	tasks := writer.Tasks
	if len(tasks) == 0 {
		tasks = []string{"All of the work."}
	}
	grader.position, grader.Seat = writer.position, writer.ID+".grade"
	var before []string
	for i, task := range tasks {
		target := fmt.Sprintf("%s.%d", writer.ID, i+1)
		part, grade := writer, grader
		part.Brief = fmt.Sprintf("%s\n\nDo only task %d of %d now: %s", writer.Brief, i+1, len(tasks), task)
		part.Tasks, part.Note, part.Target = nil, note, target
		part.Needs, part.Write = slices.Concat(writer.Needs, before), append(slices.Clone(writer.Write), note)
		if i < len(tasks)-1 { // the whole cannot be expected to pass yet
			part.ID, part.DoneWhen, part.Checks, part.Gate = target, "This task is done: "+task, nil, ""
		}
		grade.ID, grade.Needs, grade.Repairs, grade.Note, grade.Target = target+".grade", []string{part.ID}, part.ID, note, target
		grade.Brief = "Grade one increment: whether it does what its task and the specification ask, and only that. The task: " + task
		grade.DoneWhen = "The increment has a verdict, with evidence."
		jobs, before = append(jobs, &part, &grade), []string{part.ID, grade.ID}
	}
	whole := grader
	whole.ID, whole.Seat, whole.Needs, whole.Repairs = writer.ID+".whole", writer.ID+".whole", before, writer.ID
	whole.Brief = "Check the whole change: whether it does what was asked, only that, and all of it. What was asked: " + writer.Brief + listed(writer.Tasks)
	whole.DoneWhen = "This has a verdict, with evidence: " + writer.DoneWhen
	return append(jobs, &whole)
}

// clearNote removes the last increment's note, and keeps Git from seeing the next.
func clearNote(checkout, note string) error {
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return err
	}
	if err = root.MkdirAll(noteFolder, 0o755); err == nil {
		err = errors.Join(root.WriteFile(noteFolder+"/.gitignore", []byte("*\n"), 0o644), root.RemoveAll(note))
	}
	return errors.Join(err, root.Close())
}

// noteFlaw says what is wrong with the note that a job left, or returns "".
func noteFlaw(checkout string, job *Job) string {
	text, err := textfile.Read(filepath.Join(checkout, job.Note), maxNote)
	var fields map[string]string
	if err := cmp.Or(err, textfile.DecodeYAML(job.Note, text, &fields)); err != nil {
		return "its checkpoint note cannot be read: " + err.Error()
	}
	if keys := strings.Join(slices.Sorted(maps.Keys(fields)), ", "); keys != "since, spec, status, target" {
		return "its checkpoint note must have exactly target, since, spec and status, and has: " + keys
	}
	if fields["target"] != job.Target {
		return "the target of its checkpoint note must be " + job.Target
	}
	return ""
}
