package modeltest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The provider and models that Configure sets up. Pi and OpenCode name a model Provider+"/"+Deep.
// Deep is the default. Deep and Quick reason (low, medium, high) and cost $3 and $15 a million tokens.
const (
	Provider = "standin"
	Deep     = "deep-1"
	Quick    = "quick-1"
	Plain    = "plain-1" // has no reasoning
)

// Configure points Pi, Codex, Claude Code and OpenCode at the model, in a home folder of their own.
// It returns their whole environment, HOME included, except for PATH.
func (m *Model) Configure(t testing.TB, home string) []string {
	t.Helper()
	m.configurePi(t, home)
	m.configureCodex(t, home)
	m.configureClaude(t, home)
	m.configureOpenCode(t, home)
	return []string{
		"HOME=" + home, "STANDIN_MODEL_URL=" + m.URL + "/v1", "DO_NOT_TRACK=1",
		// Whatever a runner still tries to fetch ends at the model's server, which refuses it.
		"HTTPS_PROXY=" + m.URL, "NO_PROXY=127.0.0.1,localhost", "npm_config_offline=true",
		"PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
	}
}

// Trust records in a configured home that its user trusts a folder, for every runner that would ask.
func Trust(t testing.TB, home, dir string) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		t.Fatal(err)
	}
	editJSON(t, filepath.Join(home, ".pi/agent/trust.json"), func(trust object) { trust[dir] = true })
	editJSON(t, filepath.Join(home, ".claude.json"), func(state object) {
		state["projects"].(object)[dir] = object{"hasTrustDialogAccepted": true}
	})
	edit(t, filepath.Join(home, ".codex/config.toml"), func(old []byte) []byte {
		return fmt.Appendf(old, "\n[projects.%q]\ntrust_level = \"trusted\"\n", dir)
	})
}

func (m *Model) configurePi(t testing.TB, home string) {
	price := object{"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}
	writeJSON(t, filepath.Join(home, ".pi/agent/models.json"), object{"providers": object{Provider: object{
		"baseUrl": m.URL + "/v1", "api": "openai-completions", "apiKey": "unused",
		"models": []object{
			{"id": Deep, "reasoning": true, "cost": price, "contextWindow": 2_000_000},
			{"id": Quick, "reasoning": true, "cost": price, "contextWindow": 2_000_000},
			{"id": Plain, "contextWindow": 2_000_000},
		},
	}}})
	writeJSON(t, filepath.Join(home, ".pi/agent/settings.json"), object{
		"defaultProvider": Provider, "defaultModel": Deep, "cacheWarming": "off", "quietStartup": true,
		"enableInstallTelemetry": false, "retry": object{"baseDelayMs": 10},
	})
}

func (m *Model) configureCodex(t testing.TB, home string) {
	edit(t, filepath.Join(home, ".codex/config.toml"), func([]byte) []byte {
		return fmt.Appendf(nil, `model = %[1]q
model_provider = %[2]q
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false

[model_providers.%[2]s]
name = %[2]q
base_url = %[3]q
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`, Deep, Provider, m.URL+"/v1")
	})
}

func (m *Model) configureClaude(t testing.TB, home string) {
	writeJSON(t, filepath.Join(home, ".claude.json"), object{
		"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true, "projects": object{},
	})
	// In the environment, these would give Pi a second provider.
	writeJSON(t, filepath.Join(home, ".claude/settings.json"), object{
		"model": Deep, "permissions": object{"defaultMode": "default"},
		"env": object{"ANTHROPIC_BASE_URL": m.URL, "ANTHROPIC_AUTH_TOKEN": "unused", "CLAUDE_CODE_MAX_RETRIES": "0"},
	})
}

func (m *Model) configureOpenCode(t testing.TB, home string) {
	variants := object{}
	for _, effort := range []string{"low", "medium", "high"} {
		variants[effort] = object{"reasoningEffort": effort}
	}
	reasoning := object{"reasoning": true, "variants": variants, "cost": object{"input": 3, "output": 15}}
	writeJSON(t, filepath.Join(home, ".config/opencode/opencode.json"), object{
		"model": Provider + "/" + Deep, "enabled_providers": []string{Provider}, "share": "disabled", "autoupdate": false,
		"provider": object{Provider: object{
			"npm":     "@ai-sdk/openai-compatible",
			"options": object{"baseURL": m.URL + "/v1", "apiKey": "unused"},
			"models":  object{Deep: reasoning, Quick: reasoning, Plain: object{}},
		}},
	})
}

func writeJSON(t testing.TB, path string, value object) {
	edit(t, path, func([]byte) []byte { return []byte(encode(value)) })
}

func editJSON(t testing.TB, path string, change func(object)) {
	edit(t, path, func(old []byte) []byte {
		value := object{}
		if err := json.Unmarshal(old, &value); old != nil && err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		change(value)
		return []byte(encode(value))
	})
}

func edit(t testing.TB, path string, change func(old []byte) []byte) {
	old, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = os.WriteFile(path, change(old), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}
