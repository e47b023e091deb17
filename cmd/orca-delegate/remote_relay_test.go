//go:build unix

package main_test

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"orca-delegate/specialists/runners/modeltest"
)

func TestRemoteBriefAtTheLimitDoesNotJamTheRelay(t *testing.T) {
	home, far, _ := pair(t, nil)
	random := make([]byte, 750_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	brief := base64.StdEncoding.EncodeToString(random) + "\nfinish done ; say Read"
	home.Stdin(brief).OK(t, "start", "scout", "--file", "-", "--on", "far", "--wait", "--timeout", "30s").Has(t, "report.text", "Read")
	if prompts := far.Prompts(); len(prompts) != 1 || !strings.HasSuffix(prompts[0], brief) {
		t.Errorf("prompts: %.100q", prompts)
	}
}

func TestRemoteReportComesHomeToARunThatThePaneHasLeft(t *testing.T) {
	home, far, _ := pair(t, nil)
	home.OK(t, "start", "scout", "finish done ; hold gate", "--on", "far")
	next := orcaIn(t, home.Terminal, "orchestration", "run-create", "--objective", "by hand").String("result.run.id")
	orcaIn(t, home.NewTab(t), "orchestration", "send", "--to", "run:"+next, "--subject", "in the new Run")
	home.Fails(t, 3, "mail", "wait")
	far.Director.Open("gate")
	home.OK(t, "wait", "--timeout", "20s").Has(t, "reports.0.text", "held at gate")
}

func TestRemoteQuestionThatTheRelayCannotCarryIsRefused(t *testing.T) {
	home, _, _ := pair(t, func(r modeltest.Request) modeltest.Reply {
		if len(r.ToolResults) == 0 {
			return modeltest.Tool("ask", map[string]any{"question": strings.Repeat(`"Which?" `, 3500)})
		}
		return modeltest.Reply{Text: r.ToolResults[0]}
	})
	home.Run(t, "start", "scout", "Ask me", "--on", "far", "--wait", "--timeout", "20s").Has(t, "report.text", "~64 KiB")
}
