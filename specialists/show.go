package specialists

import (
	"slices"

	"orca-delegate/receipts"
	"orca-delegate/specialists/reports"
	"orca-delegate/specialists/runners"
)

// Details is a specialist's charter, identity and receipts.
type Details struct {
	Summary
	Charter      Charter              `json:"charter"`
	Checkout     string               `json:"checkout"`
	Conversation runners.Conversation `json:"conversation"`
	HostPID      int                  `json:"host_pid,omitempty"`
	RunnerPID    int                  `json:"runner_pid,omitempty"`
	Exit         string               `json:"exit,omitempty"`
	Worker       string               `json:"worker,omitempty"` // after supervised work: retained, reused or released
	Inbox        string               `json:"inbox"`
	Receipts     []*Receipt           `json:"receipts"`
}

// shownReceipts bounds what show prints; `report --assignment` reaches the rest.
const shownReceipts = 50

// Show describes a specialist in full.
func (c *Coordinator) Show(name string) (*Details, error) {
	d, err := c.Find(name)
	if err != nil {
		return nil, err
	}
	details := &Details{Summary: c.Summarize(d), Charter: d.Charter, Checkout: d.Place.Checkout, Conversation: d.Conversation, Inbox: d.InboxDir()}
	if d.Launch.Exit != nil {
		details.Exit = d.Launch.Exit.Reason
	} else if d.Launch.Claim != nil {
		details.HostPID = d.Launch.Claim.Host.PID
		if d.Launch.Agent != nil {
			details.RunnerPID = d.Launch.Agent.PID
		}
	}
	for number := max(1, d.Last().Number-shownReceipts+1); number <= d.Last().Number; number++ {
		a, err := d.Assignment(number)
		if err != nil {
			return nil, err
		}
		receipt := c.Receipt(d, a)
		receipt.Checks, receipt.FixRounds = d.checkResults(a), a.Round
		details.Receipts = append(details.Receipts, receipt)
	}
	switch {
	case !slices.ContainsFunc(details.Receipts, func(r *Receipt) bool { return r.Dispatch != "" && r.Stage == receipts.Settled }):
	case !d.Closed.IsZero():
		details.Worker = "released"
	case d.Next() != nil:
		details.Worker = "reused"
	default:
		details.Worker = "retained"
	}
	return details, nil
}

// CheckResult is how one of an assignment's checks stands. The report has its output.
type CheckResult struct {
	Name   string `json:"name"`
	Result string `json:"result"` // passed, failed, pending, or unknown after an ending with no verdict
}

func (d *Dossier) checkResults(a *Assignment) (results []CheckResult) {
	var report reports.Report
	if len(a.Terms.Checks) > 0 && !a.Open() {
		report, _ = d.Report(a) // one that cannot be read has no verdicts
	}
	for _, check := range a.Terms.Checks {
		result := "unknown"
		switch i := slices.IndexFunc(report.Checks, func(verdict reports.Check) bool { return verdict.Name == check.Name }); {
		case a.Open():
			result = "pending"
		case i >= 0 && report.Checks[i].Passed:
			result = "passed"
		case i >= 0:
			result = "failed"
		}
		results = append(results, CheckResult{check.Name, result})
	}
	return results
}
