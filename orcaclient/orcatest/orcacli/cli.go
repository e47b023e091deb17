// Package orcacli is the stand-in's orca command. Its JSON has Orca's shapes; its help and guides are our own.
package orcacli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"orca-delegate/orcaclient/orcatest/simulator"
	"orca-delegate/orcaclient/orcatest/wire"
)

type object = wire.Object

// invocation is one run of the command.
type invocation struct {
	version  simulator.Version
	userData string
	command  command
	flags    map[string]string // a switch has an empty value
	request  wire.Request
	exit     int
}

// Main runs the orca command that belongs to the stand-in in userData, and returns its exit code.
// As with Orca's, ORCA_USER_DATA_PATH points it at another runtime.
func Main(version simulator.Version, userData string, args []string) int {
	_, _ = simulator.Control(userData, simulator.Order{Record: &simulator.Entry{Kind: simulator.Ran, Args: args}}) // It also runs with no stand-in.
	in := &invocation{version: version, userData: cmp.Or(os.Getenv("ORCA_USER_DATA_PATH"), userData)}
	if err := in.run(args); err != nil {
		in.fail(wire.Reply{ID: "local", Error: wire.AsError(err), Meta: object{"runtimeId": nil}})
	}
	return in.exit
}

func (in *invocation) has(flag string) bool {
	_, given := in.flags[flag]
	return given
}

// parse splits args by Orca's rule: a flag takes the next word unless that is a flag too.
func parse(args []string) (words []string, flags map[string]string) {
	flags = map[string]string{}
	for i := 0; i < len(args); i++ {
		flag, isFlag := strings.CutPrefix(args[i], "--")
		if !isFlag {
			words = append(words, args[i])
			continue
		}
		name, value, joined := strings.Cut(flag, "=")
		isGlobalSwitch := name == "json" || name == "help" || name == "full"
		if !joined && !isGlobalSwitch && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
			i++
			value = args[i]
		}
		flags[name] = value
	}
	return words, flags
}

func (in *invocation) run(args []string) error {
	var words []string
	words, in.flags = parse(args)
	if len(words) == 3 && words[0] == "skills" {
		words, in.flags["topic"] = words[:2], words[2]
	}
	table, name := commands(in.version), strings.Join(words, " ")
	found := slices.IndexFunc(table, func(c command) bool { return c.name == cmp.Or(aliases()[name], name) })
	switch {
	case name == "" && in.has("version") && in.version == simulator.New:
		fmt.Println(in.version.Number())
		return nil
	case name == "" || name == "help" || in.has("help"):
		printHelp(table, name)
		return nil
	case found < 0:
		return invalid(object{"suggestions": []string{}, "nextSteps": []string{}}, "Unknown command: %s", name)
	}
	in.command = table[found]
	if err := in.buildRequest(); err != nil {
		return err
	}
	if in.command.perform != nil {
		return in.command.perform(in)
	}
	if in.command.adjust != nil {
		if err := in.command.adjust(in); err != nil {
			return err
		}
	}
	return in.callAndPrint()
}

func printHelp(table []command, prefix string) {
	fmt.Println("A stand-in for the orca command, from orca-sandbox. Its commands:")
	for _, c := range table {
		if prefix == "help" || strings.HasPrefix(c.name, prefix) {
			fmt.Println("  " + c.usage())
		}
	}
}

func invalid(data object, format string, args ...any) error {
	err := wire.Errorf("invalid_argument", format, args...)
	err.Data = data
	return err
}

func (in *invocation) buildRequest() error {
	for flag := range in.flags {
		if !in.command.accepts(flag) {
			data := object{"validFlags": in.command.flagNames(), "suggestions": []string{}, "nextSteps": []string{in.command.usage()}}
			return invalid(data, "Unknown flag --%s for command: %s", flag, in.command.name)
		}
	}
	params := object{}
	for flag, kind := range in.command.flagKinds() {
		value, err := in.flagValue(flag, kind)
		if err != nil {
			return err
		}
		if value != nil {
			params[camelCase(flag)] = value
		}
	}
	for _, flag := range []string{"json", "full", "pairing-code", "environment", "retry-request", "dispatch-capability"} {
		delete(params, camelCase(flag))
	}
	in.request = wire.Request{Method: in.command.method, Params: params, Capability: in.flags["dispatch-capability"]}
	if in.command.accepts("retry-request") {
		in.request.RequestID = cmp.Or(in.flags["retry-request"], uuid.NewString())
		if in.version == simulator.New && uuid.Validate(in.request.RequestID) != nil {
			return invalid(nil, "--retry-request must be a UUID.")
		}
	}
	if in.command.isOrchestration() {
		in.request.ContractVersion = 1
	}
	return nil
}

// flagValue returns nil for a flag that counts as absent.
func (in *invocation) flagValue(flag, kind string) (any, error) {
	value := in.flags[flag]
	switch {
	case kind == "?" && in.has(flag) && value == "":
		return true, nil
	case value == "" && strings.Contains(kind, "!"):
		return nil, invalid(nil, "Missing required --%s", flag)
	case value == "" || kind == "?":
		return nil, nil
	case kind == "#":
		number, err := strconv.Atoi(value)
		if err != nil || number < 0 {
			return nil, invalid(nil, "Invalid numeric value for --%s", flag)
		}
		return number, nil
	case strings.Contains(kind, "@") && (value == "current" || value == "active"):
		return in.currentWorktree()
	}
	return value, nil
}

func (in *invocation) pairingCode() string {
	return cmp.Or(in.flags["pairing-code"], os.Getenv("ORCA_PAIRING_CODE"), os.Getenv("ORCA_REMOTE_PAIRING"))
}

func (in *invocation) call(request wire.Request) (wire.Reply, error) {
	if name := cmp.Or(in.flags["environment"], os.Getenv("ORCA_ENVIRONMENT")); name != "" && (name != "local" || in.version == simulator.Old) {
		return wire.Reply{}, invalid(nil, "Unknown environment: %s", name)
	}
	if code := in.pairingCode(); code != "" {
		return wire.CallPaired(code, request)
	}
	return wire.CallLocal(in.userData, request)
}

// ask makes a call that a command needs on the way to its own.
func (in *invocation) ask(method string, params object) (object, error) {
	reply, err := in.call(wire.Request{Method: method, Params: params})
	if err != nil {
		return nil, err
	}
	return reply.Outcome()
}

func (in *invocation) callAndPrint() error {
	reply, err := in.call(in.request)
	if err != nil {
		failure := wire.AsError(err)
		if id := in.request.RequestID; id != "" && strings.HasSuffix(failure.Code, "runtime_unavailable") {
			failure.Message += "\nIt may have taken effect. Repeat it only with --retry-request " + id
			failure.Data = object{"orchestrationRequestId": id}
		}
		return failure
	}
	if !reply.OK {
		in.fail(reply)
		return nil
	}
	if verdict := reply.Result.Object("lifecycle"); verdict.Text("action") == "rejected" {
		return wire.Errorf(verdict.Text("code"), "%s", verdict.Text("reason"))
	}
	if in.fellShort(reply.Result) {
		in.exit = 1
	}
	in.print(reply)
	return nil
}

// fellShort reports the results that Orca prints as a success and yet exits 1 for.
func (in *invocation) fellShort(result object) bool {
	switch in.request.Method {
	case "terminal.wait":
		return !result.Object("wait").Bool("satisfied")
	case "terminal.send":
		return in.version == simulator.New && !result.Object("send").Bool("accepted")
	case "orchestration.ask":
		return result.Bool("timedOut")
	case "orchestration.workerStart":
		return result.Text("state") != "ready"
	}
	return result.Text("state") == "stop_unknown" || result.Text("state") == "release_unknown"
}

func (in *invocation) print(reply wire.Reply) {
	switch {
	case !in.has("json"), in.version == simulator.Old && in.request.Method == "orchestration.ask":
		printJSON(reply.Result, "  ")
	case in.version == simulator.New && in.command.isOrchestration() && !in.has("full"):
		// The concise view is for models to read, and leaves out fields that a program needs.
		delete(reply.Result, "mutation")
		printJSON(object{"ok": in.exit == 0, "result": reply.Result}, "")
	default:
		printJSON(reply, "  ")
	}
}

func (in *invocation) fail(reply wire.Reply) {
	in.exit = 1
	if in.has("json") {
		printJSON(reply, "  ")
	} else {
		fmt.Fprintln(os.Stderr, reply.Error.Message)
	}
}

func printJSON(value any, indent string) {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // Nobody is left to tell when stdout is closed.
}
