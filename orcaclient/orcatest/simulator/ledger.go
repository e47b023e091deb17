package simulator

import (
	"maps"
	"slices"
	"strings"

	"orca-delegate/orcaclient/orcatest/wire"
)

// mutation is a row of the ledger that makes a repeated request harmless.
type mutation struct {
	client, requestID, method, params string

	settled bool
	result  object
	err     error
}

func (r *Runtime) isMutation(c *call) bool {
	name, isOrchestration := strings.CutPrefix(c.Method, "orchestration.")
	switch {
	case !isOrchestration:
		return r.isReceiptedPrompt(c)
	case name == "check":
		return c.Params.Text("ack") != "" || !c.Params.Bool("peek") && !c.Params.Bool("all")
	}
	return !slices.Contains([]string{"runCurrent", "runShow", "runList", "taskList", "dispatchShow", "inbox", "workerShow", "requestShow"}, name)
}

// fingerprint is what a repeat must match. A caller counts by its pane, which outlasts its handle.
func (r *Runtime) fingerprint(c *call) string {
	params := maps.Clone(c.Params)
	delete(params, "waitSubmitMs")
	for _, name := range []string{"from", "callerTerminalHandle"} {
		if pane := r.paneOf(params.Text(name)); pane != "" {
			params[name] = pane
		}
	}
	return jsonText(params)
}

func (r *Runtime) findMutation(client, requestID string) *mutation {
	return newest(r.ledger, func(m *mutation) bool { return m.client == client && m.requestID == requestID && m.err == nil })
}

// once performs a mutation, or replays the result of its request id.
func (r *Runtime) once(c *call, m method) (object, error) {
	if c.ContractVersion != 1 && strings.HasPrefix(c.Method, "orchestration.") {
		return nil, &wire.Error{
			Code: "orchestration_migration_required", Message: "This mutation lacks the current contract version. No effects were applied.",
			Data: object{"reason": "client_contract_missing", "requiredContractVersion": 1, "effectsApplied": false},
		}
	}
	if c.RequestID == "" {
		return m.handle(r, c)
	}
	row, params := r.findMutation(c.client, c.RequestID), r.fingerprint(c)
	replayed := row != nil
	switch {
	case row == nil:
		row = &mutation{client: c.client, requestID: c.RequestID, method: c.Method, params: params}
		r.ledger = append(r.ledger, row)
		if row.result, row.err = m.handle(r, c); row.err == nil {
			row.result, row.err = wire.ToObject(row.result) // A replay is a snapshot.
		}
		row.settled = true
	case row.method != c.Method || row.params != params:
		return nil, wire.Errorf("request_mismatch", "Mutation request %s was already used with different input.", c.RequestID)
	case !r.await(c.ctx, forever, func() bool { return row.settled }):
		return nil, wire.Bare("operation_unknown")
	}
	if row.err != nil {
		return nil, row.err
	}
	result := maps.Clone(row.result)
	result["mutation"] = object{"requestId": c.RequestID, "replayed": replayed}
	return result, nil
}

func (r *Runtime) showRequest(c *call) (object, error) {
	id := c.Params.Text("request")
	switch row := r.findMutation(c.client, id); {
	case row == nil:
		return object{"requestId": id, "state": "absent", "interpretation": "No record. That does not prove that nothing happened."}, nil
	case !row.settled:
		return object{"requestId": id, "state": "pending", "method": row.method, "interpretation": "It began, and has no result yet."}, nil
	default:
		return object{"requestId": id, "state": "completed", "method": row.method, "receipt": row.result, "interpretation": "It took effect."}, nil
	}
}
