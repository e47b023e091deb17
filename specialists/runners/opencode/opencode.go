// Package opencode runs OpenCode as a specialist, in a tab or headless.
//
// OpenCode keeps its conversations in a database, so an embedded plugin writes its events to a file,
// which serves as the transcript. In a tab, prompts go through the same plugin, without the keyboard.
package opencode

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/runners/turns"
	"orca-delegate/surface/process"
)

const (
	executable     = "opencode"
	pluginName     = "orca-delegate-relay.ts"
	configVariable = "OPENCODE_CONFIG_CONTENT"
)

//go:embed relay.ts
var plugin []byte

// New returns the adapter for OpenCode.
func New() runners.Runner { return runner{} }

type runner struct{}

func (runner) Traits() runners.Traits {
	return runners.Traits{
		Name:       "opencode",
		Executable: executable,
		Channel:    "plugin",
		Guard:      "a guard on its file tools; bash is not guarded",
		Model:      "before the brief in a tab, else at the start",
		Steers:     true,
		LiveScope:  true,
		Tried:      true,
	}
}

func (r runner) Check(launch runners.Launch) error {
	for _, tool := range slices.Concat(launch.AllowTools, launch.DenyTools) {
		if strings.Contains(tool, "(") {
			return turns.Unenforceable("OpenCode", tool)
		}
	}
	if launch.Model != "" && !strings.Contains(launch.Model, "/") {
		return problem.Input("model_unknown", "OpenCode names a model as provider/id, not %q; `opencode models` lists them", launch.Model)
	}
	return turns.Check(r.Traits(), launch)
}

func (r runner) Open(launch runners.Launch, observe func(runners.Event)) (runners.Session, error) {
	if err := turns.RefuseVariables("OpenCode", launch, "OPENCODE_PURE"); err != nil {
		return nil, err
	}
	return turns.Open(r, launch, observe, func(session *turns.Session) turns.Agent { return &agent{session: session} })
}

func (runner) Salvage(conversation runners.Conversation, position int64, prompt runners.Prompt) (runners.Turn, bool) {
	return turns.Salvage(&agent{}, conversation, position, prompt)
}

type agent struct {
	session *turns.Session
	link    *runners.Link
	remote  *remote
	reading
}

func (a *agent) Command(b *turns.Book, message *turns.Message) (command runners.Command, err error) {
	launch := b.Launch
	a.reading = reading{}
	// The file is named before OpenCode names the conversation.
	transcript := filepath.Base(cmp.Or(b.Conversation.Transcript, "opencode-"+uuid.NewString()+".jsonl"))
	b.Bind(runners.Conversation{ID: b.Conversation.ID, Transcript: filepath.Join(launch.StateDir, transcript)})
	ends := object{"transcript": b.Conversation.Transcript, "events": recordedEvents(), "hooks": b.HookAddress}
	command.Executable = executable
	if launch.Headless {
		command.Args, command.Input = []string{"run"}, strings.NewReader(message.Text)
		if launch.Model != "" {
			command.Args = append(command.Args, "--model="+launch.Model)
		}
		if launch.Effort != "" {
			command.Args = append(command.Args, "--variant="+launch.Effort)
		}
	} else {
		if a.link, err = runners.Listen(a.serve); err != nil {
			return command, err
		}
		ends["remote"] = a.link.Address
	}
	if b.Conversation.ID != "" {
		command.Args = append(command.Args, "--session", b.Conversation.ID)
	}
	config, err := configuration(launch)
	// OpenCode takes its folder from PWD.
	command.Env = []string{configVariable + "=" + encode(config), "ORCA_DELEGATE_OPENCODE=" + encode(ends), "PWD=" + launch.Dir}
	return command, err
}

func (a *agent) Close() error {
	if a.link != nil {
		a.link.Close()
	}
	return nil
}

// Finish explains a headless run that gave up before its prompt was recorded, as it does for an unknown model.
func (a *agent) Finish(b *turns.Book, exit runners.Exit) {
	if b.Launch.Headless && exit.Code == 1 && !b.Running() {
		b.Fail(exit.Reason)
	}
}

// configuration adds the plugin and the charter to what the user keeps in the variable.
func configuration(launch runners.Launch) (object, error) {
	config := object{}
	if own := process.Getenv(launch.Env, configVariable); own != "" && !strings.Contains(own, pluginName) {
		if err := json.Unmarshal([]byte(own), &config); err != nil || config == nil {
			return nil, fmt.Errorf("%s is not a plain JSON object; correct it or unset it", configVariable)
		}
	}
	add := func(list, item string) {
		items, _ := config[list].([]any)
		config[list] = append(items, item)
	}
	relay, instructions := filepath.Join(launch.StateDir, pluginName), filepath.Join(launch.StateDir, "instructions.md")
	add("plugin", (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(relay), "/")}).String())
	add("instructions", instructions)
	return config, cmp.Or(os.WriteFile(relay, plugin, 0o600), os.WriteFile(instructions, []byte(launch.Instructions), 0o600))
}

type object = map[string]any

func encode(value object) string {
	data, _ := json.Marshal(value) // it holds only what JSON can
	return string(data)
}
