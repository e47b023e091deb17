package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orca-delegate/orcaclient"
	"orca-delegate/specialists"
	"orca-delegate/surface"
)

const updateOrca = "update Orca"

// checkOrca changes nothing in Orca, and outside it runs none of its commands.
func checkOrca(ctx context.Context, c *specialists.Coordinator) []finding {
	proof := c.Prove(ctx)
	if proof.Verdict == surface.Outside {
		return []finding{
			{"proof", checkNote, "this is not an Orca terminal, so only --target task starts a specialist here", "run doctor in an Orca terminal to check Orca"},
			skipped("orca", "outside Orca, none of its commands is run"),
		}
	}
	place := passed("proof", "this is the live terminal %s, in %s", proof.Terminal, proof.Checkout)
	if proof.Verdict != surface.Inside {
		place = finding{"proof", checkFailed, proof.Missing, "run from a tab of this checkout's workspace; for the evidence: orca-delegate surface"}
	}
	orca, err := c.Orca(ctx)
	if err != nil {
		return []finding{failing("executable", err, "install Orca's command line, or name it as orca in your configuration"), place}
	}
	checks := []finding{passed("executable", "%s", orca.Executable()[0]), checkGuides(ctx, orca)}
	status, err := orca.Status(ctx)
	if err != nil {
		return append(checks, failing("runtime", err, "start Orca, and let this process reach it"), place)
	}
	checks = slices.Concat(checks, []finding{checkVersion(status)}, checkFeatures(orca), []finding{checkTransport(c, orca), place})
	if proof.Verdict == surface.Inside {
		checks = append(checks, checkReplies(ctx, orca, proof))
	}
	return checks
}

func checkGuides(ctx context.Context, orca *orcaclient.Client) finding {
	names := []string{orcaclient.GuideCLI, orcaclient.GuideOrchestration}
	for _, name := range names {
		if _, err := orca.Guide(ctx, name, ""); err != nil {
			return failing("guides", err, updateOrca)
		}
	}
	return passed("guides", "%s, from that executable", strings.Join(names, " and "))
}

func checkVersion(status orcaclient.Status) finding {
	version := "Orca " + status.AppVersion
	switch status.Vetting() {
	case orcaclient.Tested:
		return passed("runtime", "%s, which this release was tested on", version)
	case orcaclient.Older:
		return finding{"runtime", checkNote, version + " is older than " + orcaclient.VersionRun + ", which this release was tested on", updateOrca}
	case orcaclient.ReadOnly:
		return passed("runtime", "%s; this release follows its source, and was tested on %s", version, orcaclient.VersionRun)
	}
	return finding{
		"runtime", checkNote, version + " is not known to this release, which follows Orca up to " + orcaclient.VersionRead,
		"nothing, while the other checks pass; otherwise update orca-delegate",
	}
}

func checkFeatures(orca *orcaclient.Client) (checks []finding) {
	if err := orca.Require(orcaclient.Terminals); err != nil {
		return []finding{failing("features", err, updateOrca)}
	}
	for _, assumed := range []struct {
		feature orcaclient.Feature
		without string
	}{
		{orcaclient.ScreenReads, "the screen of a stuck tab cannot be shown"},
		{orcaclient.RepeatableCreate, "a launch whose reply is lost can stay unknown"},
		{orcaclient.RepeatableWorktree, "a worktree whose reply is lost can stay unknown"},
		{orcaclient.Orchestration, "--supervise is refused"},
		{orcaclient.PlainDispatch, "supervised briefs cannot go through the runner's own channel"},
	} {
		if !orca.Supports(assumed.feature) {
			checks = append(checks, finding{"features", checkNote, fmt.Sprintf("this Orca lacks %s, so %s", assumed.feature, assumed.without), updateOrca})
		}
	}
	if len(checks) == 0 {
		return []finding{passed("features", "it offers every one that is assumed")}
	}
	return checks
}

func checkTransport(c *specialists.Coordinator, orca *orcaclient.Client) finding {
	const slow = "each call starts Orca's executable, which is slower"
	switch {
	case orca.Transport() != orcaclient.CLI:
		return passed("transport", "%s", orca.Transport())
	case c.Getenv("ORCA_DELEGATE_TRANSPORT") == string(orcaclient.CLI):
		return finding{"transport", checkNote, slow, "unset ORCA_DELEGATE_TRANSPORT"}
	}
	return finding{"transport", checkNote, slow, "nothing over SSH or in WSL; elsewhere update orca-delegate, which may then know this Orca's socket"}
}

// checkReplies makes the reads that recovery rests on, about this very tab, whose right answers are known.
func checkReplies(ctx context.Context, orca *orcaclient.Client, proof surface.Proof) finding {
	tabs, err := orca.ListTerminals(ctx, "id:"+proof.Worktree)
	if err == nil && !slices.ContainsFunc(tabs.Terminals, func(t orcaclient.Terminal) bool { return t.Handle == proof.Terminal }) {
		err = fmt.Errorf("the list of this workspace's terminals lacks this one, %s", proof.Terminal)
	}
	if err == nil {
		_, err = orca.ShowWorktree(ctx, "id:"+proof.Worktree)
	}
	if err == nil && orca.Supports(orcaclient.ScreenReads) {
		_, err = orca.ReadScreen(ctx, proof.Terminal)
	}
	if err != nil {
		return failing("replies", err, "update orca-delegate, since this Orca answers differently than it assumes")
	}
	return passed("replies", "Orca lists this tab and describes its workspace as assumed")
}
