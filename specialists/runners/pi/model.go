package pi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"orca-delegate/specialists/runners/pi/wire"
)

// choice is a model and effort on their way into effect. An empty part stays as it is.
type choice struct{ model, effort string }

func (c choice) inEffect(state wire.State) bool {
	return state.Usable && cmp.Or(c.model, state.Model) == state.Model && cmp.Or(c.effort, state.Effort) == state.Effort
}

func (s *session) Configure(model, effort string) error {
	if err := checkEffort(effort); err != nil {
		return err
	}
	return s.command(func() error {
		s.choice, s.announced = &choice{model, effort}, nil
		s.applyChoice()
		return nil
	})
}

// applyChoice begins the exchange Find, Found, Select, Selected, unless there is nothing to change.
func (s *session) applyChoice() {
	switch {
	case s.choice == nil || !s.open:
	case s.choice.inEffect(s.state):
		s.choice, s.refusal = nil, ""
	case s.choice.model != "":
		s.send(wire.Command{Type: wire.Find, Model: s.choice.model})
	default:
		s.send(wire.Command{Type: wire.Select, Model: s.state.Model, Effort: s.choice.effort})
	}
}

func (s *session) onFound(candidates []wire.Model) {
	if s.choice == nil {
		return
	}
	if model, refusal := resolveModel(s.choice.model, candidates); refusal != "" {
		s.choice, s.refusal = nil, refusal
	} else {
		s.send(wire.Command{Type: wire.Select, Model: model, Effort: s.choice.effort})
	}
}

func (s *session) onSelected(failure string) {
	if failure != "" && s.choice != nil && s.choice.model == "" {
		failure = "Pi has no model with credentials"
	}
	if failure != "" {
		failure += "; use /login in Pi, or choose another model"
	}
	s.choice, s.refusal = nil, failure
}

// resolveModel picks among the models whose name or id is the wanted one: provider/id,
// or else the only one with that id. Providers that the user cannot use do not make an id ambiguous.
func resolveModel(wanted string, candidates []wire.Model) (model, refusal string) {
	var all, usable []string
	for _, candidate := range candidates {
		all = append(all, candidate.Name)
		if candidate.Usable {
			usable = append(usable, candidate.Name)
		}
	}
	switch {
	case len(all) == 0:
		return "", fmt.Sprintf("Pi knows no model %q; `pi --list-models` lists them", wanted)
	case slices.Contains(all, wanted):
		return wanted, ""
	case len(usable) == 1:
		return usable[0], ""
	case len(all) == 1:
		return all[0], ""
	default:
		return "", fmt.Sprintf("%q names several models; choose one of %s",
			wanted, cmp.Or(strings.Join(usable, ", "), strings.Join(all, ", ")))
	}
}
