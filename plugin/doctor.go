package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

// Doctor names the one action that also runs with a Call whose journal could not be opened.
const Doctor = "doctor"

// The outcomes of a check. Only a failure makes doctor fail.
const (
	checkOK      = "ok"
	checkNote    = "note"
	checkFailed  = "failed"
	checkSkipped = "skipped"
)

// finding is the outcome of one check.
type finding struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func passed(name, format string, args ...any) finding {
	return finding{Name: name, Status: checkOK, Detail: fmt.Sprintf(format, args...)}
}

// failing reports an error, with the command that the error offers, if that is not doctor itself.
func failing(name string, err error, fix string) finding {
	cause := problem.From(err)
	if len(cause.Next) > 1 && !slices.Contains([]string{Doctor, "--version"}, cause.Next[1]) {
		fix = strings.Join(describe(cause.Next, shellWord), " ")
	}
	return finding{name, checkFailed, cause.Message, fix}
}

func skipped(name, why string) finding { return finding{Name: name, Status: checkSkipped, Detail: why} }

type doctorResult struct {
	Checks []finding `json:"checks"`
}

func doctorAction() Action {
	return define(Action{Name: Doctor, Summary: "Check the setup, and give the fix for each problem", Example: Doctor}, doctor)
}

func doctor(ctx context.Context, call *Call, _ *struct{}) (Result, error) {
	var checks []finding
	if call.Unopened == nil {
		checks = slices.Concat(checkJournal(call.Coordinator), checkSetting(ctx, call), checkHosts(call))
	} else {
		const fix = "do as it says, or set ORCA_DELEGATE_HOME to another folder"
		checks = []finding{failing("journal", call.Unopened, fix), skipped("the rest", "the configuration and the cache are kept with the journal")}
	}
	var failed []string
	for _, check := range checks {
		if check.Status == checkFailed && !slices.Contains(failed, check.Name) {
			failed = append(failed, check.Name)
		}
	}
	if len(failed) > 0 {
		return doctorResult{checks}, problem.Failed("unhealthy", "these checks failed: %s", strings.Join(failed, ", "))
	}
	return doctorResult{checks}, nil
}

func checkSetting(ctx context.Context, call *Call) []finding {
	configured, err := call.Config()
	if err != nil {
		const why = "the configuration may name the executables"
		return []finding{failing("configuration", err, "correct that file"), skipped("orca", why), skipped("runners", why)}
	}
	configuration := passed("configuration", "no problem found")
	if !configured.Trusted() {
		configuration = finding{"configuration", checkNote, "this project's commands do not run until you trust them", "read them, then: orca-delegate trust"}
	}
	return slices.Concat([]finding{configuration}, checkOrca(ctx, call.Coordinator), checkRunners(ctx, call.Coordinator, configured.Runner))
}

func checkHosts(call *Call) (checks []finding) {
	if call.Hosts == nil {
		return nil
	}
	var absent []string
	for _, host := range call.Hosts(call.Coordinator) {
		switch installed, current, err := host.State(); {
		case err != nil: // the user may not want this host at all
			checks = append(checks, finding{"hosts", checkNote, err.Error(), "mend that file, then: orca-delegate install " + host.Host})
		case !installed:
			absent = append(absent, host.Host)
		case current:
			checks = append(checks, passed("hosts", "installed in %s", host.Host))
		default:
			checks = append(checks, finding{"hosts", checkNote, "what is installed in " + host.Host + " was changed, or is from another copy of this program", "orca-delegate install " + host.Host})
		}
	}
	if len(absent) > 0 {
		checks = append(checks, finding{"hosts", checkSkipped, "not installed in " + strings.Join(absent, ", "), "for one that you use: orca-delegate install HOST"})
	}
	return checks
}

func (r doctorResult) Text() string {
	var rows [][]string
	for _, check := range r.Checks {
		status := check.Status
		if status == checkFailed {
			status = "FAILED"
		}
		rows = append(rows, []string{status, check.Name, textfile.OneLine(check.Detail, 0)})
		if check.Fix != "" {
			rows = append(rows, []string{"", "", "fix: " + textfile.OneLine(check.Fix, 0)})
		}
	}
	return textfile.Table(rows)
}
