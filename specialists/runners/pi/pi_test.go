package pi

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/pi/wire"
)

func TestArguments(t *testing.T) {
	for _, test := range []struct {
		launch        runners.Launch
		args, refusal string
	}{
		{launch: runners.Launch{Model: "a/b", Effort: "high"}},
		{launch: runners.Launch{Headless: true, Resume: runners.Conversation{ID: "id"}}, args: "--mode rpc --session id"},
		{
			launch: runners.Launch{AllowTools: []string{"read", "find"}, Tools: []runners.Tool{{Name: "finish"}}},
			args:   "--tools read,find,finish --exclude-tools mcp__*",
		},
		{launch: runners.Launch{AllowTools: []string{"mcp__docs"}}, args: "--tools mcp__docs__*"},
		{launch: runners.Launch{DenyTools: []string{"bash", "edit"}}, args: "--exclude-tools bash,edit,powershell"},
		{launch: runners.Launch{AllowTools: []string{"Bash(git log:*)"}}, refusal: "restriction_unsupported"},
		{launch: runners.Launch{AllowTools: []string{"+bash"}}, refusal: "restriction_unsupported"},
		{launch: runners.Launch{DenyTools: []string{"read,bash"}}, refusal: "restriction_unsupported"},
		{launch: runners.Launch{Fork: filepath.Join(t.TempDir(), "gone.jsonl")}, refusal: "conversation_missing"},
	} {
		args, err := arguments(test.launch)
		if strings.Join(args, " ") != test.args || err != nil && !problem.Is(err, test.refusal) || err == nil && test.refusal != "" {
			t.Errorf("arguments(%+v) = %q, %v; want %q, %q", test.launch, args, err, test.args, test.refusal)
		}
	}
}

func TestCheckRefuses(t *testing.T) {
	if err := New().Check(runners.Launch{Env: []string{"PATH=" + t.TempDir()}}); !problem.Is(err, "runner_missing") {
		t.Errorf("without Pi: %v", err)
	}
	if err := checkEffort("ultra"); !problem.Is(err, "effort_unknown") {
		t.Errorf("with an unknown effort: %v", err)
	}
}

func TestResolveModel(t *testing.T) {
	a, b, locked := wire.Model{Name: "a/m", Usable: true}, wire.Model{Name: "b/m", Usable: true}, wire.Model{Name: "c/m"}
	for _, test := range []struct {
		wanted     string
		candidates []wire.Model
		model      string
	}{
		{"m", []wire.Model{a, locked}, "a/m"},
		{"m", []wire.Model{a, b}, ""},
		{"m", nil, ""},
		{"c/m", []wire.Model{{Name: "router/c/m", Usable: true}, locked}, "c/m"}, // never another provider's copy
	} {
		if model, refusal := resolveModel(test.wanted, test.candidates); model != test.model || (refusal == "") == (model == "") {
			t.Errorf("resolveModel(%q, %v) = %q, %q; want %q", test.wanted, test.candidates, model, refusal, test.model)
		}
	}
}

func TestSalvage(t *testing.T) {
	const older = `{"type":"message","message":{"role":"user","content":"brief"}}` + "\n"
	for name, test := range map[string]struct {
		messages []string // role, stop reason and text
		started  bool
		ending   runners.Ending
		texts    []string
	}{
		"never recorded": {[]string{"user//other", "assistant/stop/no"}, false, "", []string{""}},
		"cut off":        {[]string{"user//brief", "assistant/toolUse/looking"}, true, "", []string{"looking"}},
		"ended":          {[]string{"user//brief", "assistant/aborted/half"}, true, "", []string{"half"}},
		"retried":        {[]string{"user//brief", "assistant/error/ha", "assistant/stop/yes"}, true, runners.Completed, []string{"yes"}},
		"failed":         {[]string{"user//brief", "assistant/error/", "user//again", "assistant/stop/no"}, true, runners.Failed, []string{""}},
		"interjected": {
			[]string{"user//brief", "assistant/toolUse/looking", "user//stop", "assistant/stop/ok"},
			true, runners.UserInterrupted,
			[]string{"looking", runners.Interjection + "stop", "ok"},
		},
	} {
		content := older
		for _, message := range test.messages {
			part := strings.Split(message, "/")
			content += fmt.Sprintf(`{"type":"message","message":{"role":%q,"stopReason":%q,"content":%q}}`+"\n", part[0], part[1], part[2])
		}
		path := filepath.Join(t.TempDir(), "session.jsonl")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		turn, started := New().Salvage(runners.Conversation{Transcript: path}, int64(len(older)), runners.Prompt{Brief: "brief"})
		if started != test.started || turn.Ending != test.ending || !cmp.Equal(append(turn.Earlier, turn.Text), test.texts) {
			t.Errorf("%s: turn = %+v, started = %t", name, turn, started)
		}
	}
}

func TestExtensionIsRepairedInPlace(t *testing.T) {
	folder := t.TempDir()
	first, err := installExtension(folder)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(first, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	second, err := installExtension(folder)
	if content, _ := os.ReadFile(first); err != nil || second != first || string(content) != string(extension) {
		t.Errorf("installed again at %s: %v", second, err)
	}
}
