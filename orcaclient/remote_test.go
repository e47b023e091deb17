//go:build unix

package orcaclient_test

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orca-delegate/orcaclient"
	"orca-delegate/orcaclient/orcatest"
)

func TestPairing(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	code := box.PairingCode()
	data, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(code, "orca://pair?code="))
	succeeds(t, err)
	var offer map[string]any
	succeeds(t, json.Unmarshal(data, &offer))
	token, _ := offer["deviceToken"].(string)
	local := orcaclient.Options{Env: box.Env, Command: box.CLI, Home: t.TempDir()}

	t.Run("saved environment", func(t *testing.T) {
		offer["id"] = "good"
		store, err := json.Marshal(map[string]any{"environments": []any{map[string]any{
			"id": "1", "name": "studio", "preferredEndpointId": "good", "endpoints": []any{map[string]any{"id": "old"}, offer},
		}}})
		succeeds(t, err)
		data := t.TempDir()
		succeeds(t, os.WriteFile(filepath.Join(data, "orca-environments.json"), store, 0o600))
		opts := local
		opts.Env, opts.Environment = append(opts.Env, "ORCA_USER_DATA_PATH="+data), "studio"
		orca := open(t, opts)
		succeeds(t, errorOf(orca.Status(t.Context())))
		equal(t, "transport", orca.Transport(), orcaclient.WebSocket)

		opts.Environment = "stuido"
		_, err = orcaclient.Open(t.Context(), opts)
		fails(t, err, orcaclient.NotSent, "environment_unknown")
		contains(t, err.Error(), `"studio"`)
		opts.Environment = code
		_, err = orcaclient.Open(t.Context(), opts)
		equal(t, "code in the error", strings.Contains(err.Error(), code[20:60]), false)
	})

	for field, wrong := range map[string]string{"deviceToken": token + "x", "publicKeyB64": "CQ" + strings.Repeat("A", 41) + "="} {
		t.Run("wrong "+field, func(t *testing.T) {
			right, _ := offer[field].(string)
			opts := local
			opts.PairingCode = base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(data), right, wrong, 1)))
			_, err := open(t, opts).Status(t.Context())
			fails(t, err, orcaclient.NotSent, orcaclient.CodeDenied)
			equal(t, "token in the error", strings.Contains(err.Error(), token), false)
		})
	}

	t.Run("cut link", func(t *testing.T) {
		orca := connect(t, box, local.Home, orcaclient.WebSocket)
		box.Fault(t, orcatest.Fault{Method: "terminal.create", DropReply: true, Times: 1})
		created, err := orca.CreateTerminal(t.Context(), orcaclient.CreateTerminalRequest{RequestID: newID(), Worktree: "id:" + box.WorktreeID})
		succeeds(t, err)
		equal(t, "tabs", box.Terminals(t), []string{created.Handle})
	})
}
