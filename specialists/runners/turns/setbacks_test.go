//go:build unix

package turns_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/claude"
	"orca-delegate/specialists/runners/codex"
	"orca-delegate/specialists/runners/modeltest"
	"orca-delegate/specialists/runners/opencode"
)

const claudeSettings, codexSettings = ".claude/settings.json", ".codex/config.toml"

// edit replaces text in a file of the agent's home. A missing file is empty.
func (s *specialist) edit(file, old, replacement string) {
	path := filepath.Join(s.home, file)
	content, _ := os.ReadFile(path)
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(strings.Replace(string(content), old, replacement, 1)), 0o600))
}

func TestAnAgentThatWouldWorkUnseenIsNotStarted(t *testing.T) {
	for _, test := range []struct {
		runner                 runners.Runner
		variable               string
		file, old, replacement string
	}{
		{runner: claude.New(), file: claudeSettings, old: "{", replacement: `{"disableAllHooks":true,`},
		{runner: claude.New(), variable: "CLAUDE_CODE_SIMPLE"},
		{runner: claude.New(), variable: "CLAUDE_CODE_SAFE_MODE"},
		{runner: claude.New(), variable: "CLAUDE_CODE_SKIP_PROMPT_HISTORY"},
		{runner: codex.New(), file: codexSettings, old: "[features]", replacement: "[features]\nhooks = false"},
		{runner: codex.New(), file: codexSettings, old: "[features]", replacement: "[features]\ncodex_hooks = false"},
		{runner: opencode.New(), variable: "OPENCODE_PURE"},
	} {
		s := prepare(t, test.runner, obey)
		if s.launch.Headless = true; test.variable != "" {
			s.launch.Env = append(s.launch.Env, test.variable+"=1")
		} else {
			s.edit(test.file, test.old, test.replacement)
		}
		_, err := s.runner.Open(s.launch, func(runners.Event) {})
		if !problem.Is(err, "runner_unsuitable") || !strings.Contains(err.Error(), test.variable+test.file) {
			t.Errorf("%+v: %v", test, err)
		}
	}

	s := prepare(t, claude.New(), obey)
	s.launch.Headless = true
	s.edit(claudeSettings, "{", `{"disableAllHooks":true,`)
	s.must(os.Mkdir(filepath.Join(s.launch.Dir, ".claude"), 0o700))
	s.must(os.WriteFile(filepath.Join(s.launch.Dir, ".claude/settings.local.json"), []byte(`{"disableAllHooks":false}`), 0o600))
	s.open()
	s.begin("the project has the last word")
	s.ends(runners.Completed)
}

// refuseSecrets gives each agent a hook of the user's own, which refuses a prompt with the word "secret".
func (s *specialist) refuseSecrets() {
	const command = "if grep -q secret; then echo it holds a secret >&2; exit 2; fi"
	s.edit(claudeSettings, "{", fmt.Sprintf(`{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":%q}]}]},`, command))
	hash := sha256.Sum256(fmt.Appendf(nil, `{"event_name":"user_prompt_submit","hooks":[{"async":false,"command":%q,"timeout":600,"type":"command"}]}`, command))
	s.edit(codexSettings, "[features]", fmt.Sprintf("[hooks]\nUserPromptSubmit=[{hooks=[{type='command',command=%q}]}]\n[hooks.state.%q]\ntrusted_hash='sha256:%x'\n[features]",
		command, filepath.Join(s.home, codexSettings)+":user_prompt_submit:0:0", hash))
	s.edit(".config/opencode/plugin/refuse.js", "", `export const Refuse = async () => ({
		"chat.message": async (_, { parts }) => { if (parts[0].text.includes("secret")) throw new Error("it holds a secret") } })`)
}

func TestABriefThatTheUsersHookRefusesFails(t *testing.T) {
	everywhere(t, obey, func(t *testing.T, s *specialist) {
		s.refuseSecrets()
		s.open()
		for _, brief := range []string{"the first secret", "harmless", "the second secret"} {
			if s.deliver(brief); brief == "harmless" {
				s.ends(runners.Completed)
			} else if turn := s.ends(runners.Failed); turn.Error == "" || s.asked(brief) > 0 {
				t.Errorf("turn = %+v", turn)
			}
		}
	})
}

func TestABriefLeftInCodexsQueueDoesNotRunAfterAResume(t *testing.T) {
	s := prepare(t, codex.New(), obey)
	modeltest.Trust(t, s.home, s.launch.Dir)
	s.open()
	first, _ := s.begin("please hang")
	s.pressUntil(escape, func() bool { return strings.Contains(strings.ToLower(s.shows()), "interrupted") })
	s.ends(runners.UserInterrupted)
	s.deliver("the stranded brief")
	next[runners.Blocked](s)
	s.must(s.Close())
	s.ends(runners.AgentExited)

	s.launch.Resume = first.Conversation
	s.open()
	for _, brief := range []string{"resume", "queued behind it"} {
		s.begin(brief)
		s.ends(runners.Completed)
	}
	if s.asked("the stranded brief") > 0 {
		t.Error("a brief ran after its ending")
	}
}

func TestAnEmptyAnswerCompletesATask(t *testing.T) {
	inTabs(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{} }, func(t *testing.T, s *specialist) {
		s.launch.Headless = true
		s.open()
		s.begin("go")
		if turn := s.ends(runners.Completed); turn.Text != "" {
			t.Errorf("turn = %+v", turn)
		}
	})
}

func TestAnAnswerThatAHeadlessClaudeCannotSaveIsTakenFromItsOutput(t *testing.T) {
	spoiled := make(chan struct{})
	s := prepare(t, claude.New(), func(modeltest.Request) modeltest.Reply {
		<-spoiled
		return modeltest.Reply{Text: "The findings."}
	})
	s.launch.Headless = true
	s.open()
	started, _ := s.begin("go")
	transcript := started.Conversation.Transcript
	s.must(os.Remove(transcript))
	s.must(os.Mkdir(transcript, 0o700)) // it refuses every write, as a full disk does
	close(spoiled)
	if turn := s.ends(runners.Completed); turn.Text != "The findings." {
		t.Errorf("turn = %+v", turn)
	}
}

func TestAnAnswerThatClaudeResumesAfterALostConnectionIsWhole(t *testing.T) {
	var answers atomic.Int32
	s := prepare(t, claude.New(), func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: fmt.Sprintf("Part %d. ", answers.Add(1))}
	})
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, err := http.Post(s.model.URL+r.URL.Path, "application/json", r.Body)
		if err != nil {
			return
		}
		defer func() { _ = response.Body.Close() }()
		stream, _ := io.ReadAll(response.Body)
		if bytes.Contains(stream, []byte("Part 1.")) {
			stream, _, _ = bytes.Cut(stream, []byte("event: message_delta"))
		}
		w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
		_, _ = w.Write(stream)
	}))
	defer flaky.Close()
	s.edit(claudeSettings, s.model.URL, flaky.URL)
	s.edit(claudeSettings, `RETRIES":"0"`, `RETRIES":"2"`)
	s.launch.Headless = true
	s.open()
	s.begin("go")
	if turn := s.ends(runners.Completed); turn.Text != "Part 1. Part 2. " {
		t.Errorf("turn = %+v", turn)
	}
}

func TestCodexCountsTokensOnceAcrossACompaction(t *testing.T) {
	var answers atomic.Int32
	s := prepare(t, codex.New(), func(r modeltest.Request) modeltest.Reply {
		if answers.Add(1) > 1 {
			return modeltest.Reply{Text: "done"}
		}
		reply := r.Shell("true")
		reply.Usage = modeltest.Usage{Input: 990_000, Output: 10}
		return reply
	})
	s.launch.Headless = true
	s.open()
	s.begin("go")
	if turn := s.ends(runners.Completed); turn.Usage != (runners.Usage{InputTokens: 990_200, OutputTokens: 30}) {
		t.Errorf("turn = %+v, after %d requests", turn, answers.Load())
	}
}
