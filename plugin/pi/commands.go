package pi

import (
	"context"
	"encoding/json"

	"orca-delegate/plugin"
)

// command answers one of the user's slash commands.
func (r *relay) command(ctx context.Context, call *plugin.Call, dialog plugin.Dialog, name, text string) order {
	switch {
	case name == "specialists":
		return r.show(ctx, call, "list", nil)
	case name == "attach" && text == "":
		return r.chooseTab(ctx, call, dialog)
	case name == "attach":
		arguments, _ := json.Marshal(map[string]string{"name": text}) // strings always encode
		return r.show(ctx, call, "attach", arguments)
	case text == "":
		return order{Failed: true, Text: "Say what to delegate: /delegate TASK"}
	case !call.Caller.Hinted():
		return order{Failed: true, Text: "/delegate opens Orca tabs, and this Pi runs outside Orca. Ask for a headless specialist instead."}
	}
	return order{Prompt: true, Text: plugin.PlanPrompt(text)}
}

func (r *relay) show(ctx context.Context, call *plugin.Call, action string, arguments json.RawMessage) order {
	reply := r.toolbox.Use(ctx, call, nil, action, arguments)
	return order{Text: reply.Shown, Failed: reply.Failed}
}

func (r *relay) chooseTab(ctx context.Context, call *plugin.Call, dialog plugin.Dialog) order {
	list, err := call.List(false)
	if err != nil {
		r.warn(err)
		return order{}
	}
	var names []string
	for _, specialist := range list {
		if specialist.Terminal != "" {
			names = append(names, specialist.Name)
		}
	}
	if len(names) == 0 || dialog == nil {
		return order{Failed: true, Text: "There is no specialist's tab to choose."}
	}
	name, _ := dialog(ctx, "Show the tab of", names) // Pi's dialog cannot fail
	if name == "" {
		return order{}
	}
	return r.command(ctx, call, dialog, "attach", name)
}
