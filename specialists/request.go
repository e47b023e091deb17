package specialists

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/roles"
	"orca-delegate/specialists/runners/pi"
	"orca-delegate/specialists/scope"
	"orca-delegate/specialists/textfile"
)

// The limits of a request.
const (
	MaxBrief = 1 << 20
	maxField = 4096 // of a key, a responsibility or a deliverable
)

// The default timeouts.
const (
	StartTimeout   = 90 * time.Second // for a turn to start
	WaitTimeout    = 30 * time.Minute // for it to end
	DefaultOverdue = 30 * time.Minute
)

// Request is a brief for a specialist. Only Name and Brief are required.
type Request struct {
	Name, Brief string
	Key         string // names the operation; empty means one made from the owner, name, brief and charter
	Again       bool   // do it although it was done before

	Endpoint  Endpoint // empty means Handoff
	Supervise bool
	Timeout   time.Duration // how long the call waits, and with Notify when the owner hears that it is overdue

	Role, Responsibility, Deliverable string
	Write                             []string // nil means the role's or the charter's; empty means read-only
	Delegates                         bool     // it may start specialists of its own

	Runner, Model, Effort       string
	Target, Workspace, Worktree string
	On                          string // a saved environment of Orca's to run on; Workspace is then one of its own
	Project                     string
	Fork                        bool // start from a copy of the caller's conversation
	Resume                      bool // start a specialist that has exited again, from its saved conversation

	From       []string // specialists or files whose whole reports go with the brief
	Preface    string   // goes before the brief
	Without    []string // scouts and planners whose reports are knowingly left out
	Checks     []string
	TimeLimit  time.Duration
	CostLimit  float64
	OutputDir  string
	Errand     string // the errand that it is a part of, which chooses its inputs and takes its ending
	WantStatus bool   // ask for a status as supervision does

	Progress func([]*Dossier) // as in WaitRequest
}

const maxName = 64

// isName is no regular expression, because one with Unicode's classes takes longer to compile than a call may last.
func isName(name string) bool {
	letters := []rune(name)
	if len(letters) == 0 || len(letters) > maxName || !unicode.In(letters[0], unicode.L, unicode.N) {
		return false
	}
	return !strings.HasSuffix(name, " ") && !strings.HasSuffix(name, ".") && !slices.ContainsFunc(letters, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune(" ._-", r)
	})
}

// CheckName refuses what cannot be the name of a specialist, project or worktree.
func CheckName(what, name string) error {
	if !isName(name) {
		return problem.Input("name_invalid",
			"%q cannot name a %s: use up to 64 letters, digits, spaces, '.', '_' or '-', and begin with a letter or digit",
			textfile.OneLine(name, 80), what).Then("help", "start")
	}
	return nil
}

func checkText(what, text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return problem.Input(what+"_empty", "the %s is empty; give it as the argument after the name, or with --file", what)
	case len(text) > MaxBrief:
		return problem.Input(what+"_too_large", "the %s has %d bytes and the limit is %s; put the material in a file and name that",
			what, len(text), textfile.Size(MaxBrief)).Then("help", "files")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return problem.Input(what+"_not_text", "the %s is not UTF-8 text; save it as UTF-8", what)
	}
	return nil
}

// tidy checks what can be checked without looking at anything, and fills the defaults.
func (r *Request) tidy() (err error) {
	if err := cmp.Or(CheckName("specialist", r.Name), checkText("brief", r.Brief)); err != nil {
		return err
	}
	for what, name := range map[string]string{"project": r.Project, "worktree": r.Worktree} {
		if name != "" {
			err = cmp.Or(err, CheckName(what, name))
		}
	}
	r.Endpoint = cmp.Or(r.Endpoint, Handoff)
	switch {
	case err != nil:
		return err
	case !slices.Contains([]Endpoint{Handoff, Wait, Notify}, r.Endpoint):
		return problem.Input("usage", "no endpoint %q; use handoff, wait or notify", r.Endpoint)
	case max(len(r.Key), len(r.Responsibility), len(r.Deliverable)) > maxField:
		return problem.Input("usage", "a key, responsibility or deliverable has at most %d bytes; put the rest in the brief", maxField)
	case r.Timeout < 0 || r.TimeLimit < 0 || r.CostLimit < 0:
		return problem.Input("usage", "a timeout or limit cannot be negative")
	case math.IsNaN(r.CostLimit) || math.IsInf(r.CostLimit, 0):
		return problem.Input("usage", "a cost limit is a number of US dollars; leave it out for no limit")
	}
	if len(r.Write) > 0 {
		r.Write, err = scope.Parse(r.Write)
	}
	return err
}

// Describe returns the specialist that a request would start. It needs no Orca and records nothing.
func (c *Coordinator) Describe(r Request) (Specialist, error) { return c.newSpecialist(r) }

// newSpecialist resolves who a request asks for. Precedence: the request, the role, the configuration, the parent.
func (c *Coordinator) newSpecialist(r Request) (Specialist, error) {
	configured, err := c.Config()
	if err != nil {
		return Specialist{}, err
	}
	var role roles.Role
	if r.Role != "" {
		if role, err = roles.Load(c.UserHome(), c.Checkout, r.Role); err != nil {
			return Specialist{}, err
		}
	}
	s := Specialist{Name: r.Name, Owner: c.Owner(), Project: r.Project, Runner: cmp.Or(r.Runner, role.Runner, configured.Runner)}
	if role, err = role.For(s.Runner); err != nil {
		return s, err
	}
	if role.ReadOnly && len(r.Write) > 0 {
		return s, problem.Input("role_read_only", "the role %s is read-only; leave out --write, or choose another role", role.Name).Then("roles")
	}
	s.Charter = Charter{
		Responsibility: r.Responsibility, Deliverable: r.Deliverable, Write: r.Write, Delegates: r.Delegates,
		Role: role.Name, Instructions: role.Instructions, AllowTools: role.AllowTools, DenyTools: role.DenyTools,
	}
	if r.Write == nil {
		if s.Charter.Write, err = scope.Parse(role.Write); err != nil {
			return s, err
		}
	}
	model, effort := configured.Defaults(s.Runner)
	s.Settings = Settings{r.Model, r.Effort}.Or(Settings{role.Model, role.Effort}).Or(Settings{model, effort})
	parent, parentModel, parentEffort := pi.Parent(c.Caller.Env)
	if s.Runner == "pi" {
		s.Settings = s.Settings.Or(Settings{parentModel, parentEffort})
	}
	if r.Fork {
		if s.Fork = parent.Transcript; s.Fork == "" || s.Runner != "pi" {
			return s, problem.Input("fork_unavailable", "--fork copies a Pi's saved conversation into a Pi specialist; call it from Pi, with the runner pi")
		}
	}
	s.Settings.Model, err = configured.ResolveModel(s.Runner, s.Settings.Model)
	return s, err
}
