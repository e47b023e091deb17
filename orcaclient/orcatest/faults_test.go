//go:build unix

package orcatest_test

import (
	"bufio"
	"net"
	"strings"
	"testing"

	"orca-delegate/orcaclient/orcatest"
	"orca-delegate/orcaclient/orcatest/wire"
)

func TestFaultsOnCalls(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab := box.NewTab(t)
	for _, c := range []struct {
		fault    orcatest.Fault
		code     string
		opensTab int
	}{
		{orcatest.Fault{DropReply: true}, "runtime_unavailable", 1},
		{orcatest.Fault{DropRequest: true}, "runtime_unavailable", 0},
		{orcatest.Fault{Refuse: "runtime_busy"}, "runtime_busy", 0},
		{orcatest.Fault{DenyAccess: true}, "forbidden", 0},
		{orcatest.Fault{DoubleReply: true}, "<nil>", 1},
		{orcatest.Fault{}, "<nil>", 1},
	} {
		c.fault.Method, c.fault.Times = "terminal.create", 1
		box.Fault(t, c.fault)
		before := len(box.Terminals(t))
		expect(t, orca(t, tab, "terminal", "create"), "error.code", c.code)
		if opened := len(box.Terminals(t)) - before; opened != c.opensTab {
			t.Errorf("%+v opened %d tabs", c.fault, opened)
		}
	}
	if log := box.Log(t); len(log.Requests("terminal.")) != 6 || len(log.Commands()) != 6 {
		t.Errorf("the log should hold the six creates and none of the harness's calls: %+v", log)
	}
}

func TestFaultsOnTerminals(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab, other := box.NewTab(t), box.NewTab(t)
	show := []string{"terminal", "show", "--terminal", other.Handle}

	lift := box.Fault(t, orcatest.Fault{HideTerminal: other.Handle})
	expect(t, orca(t, other, show...), "error.code", "terminal_handle_stale")
	expect(t, orca(t, tab, "terminal", "list"), "result.totalCount", "1")
	lift()

	lift = box.Fault(t, orcatest.Fault{KeepListingClosed: true})
	other.Close(t)
	expect(t, orca(t, tab, show...), "result.terminal.connected", "true")
	lift()
	expect(t, orca(t, tab, show...), "result.terminal.connected", "false")

	box.RestartWithNewHandles(t)
	expect(t, orca(t, tab, "terminal", "show", "--terminal", tab.Handle), "error.code", "terminal_handle_stale")
	expect(t, orca(t, tab, "orchestration", "run-create", "--objective", "Find"), "result.run.coordinator_handle", box.Terminals(t)[0])
}

func TestSocketLimits(t *testing.T) {
	box := orcatest.Start(t, orcatest.Options{})
	tab := box.NewTab(t)
	code := func(method string, params object) string {
		reply, err := wire.CallLocal(box.UserData, wire.Request{Method: method, Params: params})
		if err == nil {
			_, err = reply.Outcome()
		}
		if err == nil {
			return "ok"
		}
		return wire.AsError(err).Code
	}
	if got := code("status.get", object{"padding": strings.Repeat("x", 1100_000)}); got != "request_too_large" {
		t.Errorf("a request over 1 MiB: %s", got)
	}

	waits := make(chan string, 17)
	for range cap(waits) {
		go func() { waits <- code("terminal.wait", object{"terminal": tab.Handle, "for": "exit"}) }()
	}
	if got := <-waits; got != "runtime_busy" {
		t.Errorf("the 17th long-poll: %s", got)
	}

	metadata, err := wire.ReadMetadata(box.UserData)
	if err != nil {
		t.Fatal(err)
	}
	held := 0
	orcatest.Eventually(t, "16 more connections", func() bool {
		conn, err := net.Dial("unix", metadata.Transports[0].Endpoint)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = conn.Write([]byte("not JSON\n"))
		if _, err := bufio.NewReader(conn).ReadString('\n'); err == nil {
			held++
		}
		return held == 16
	})
	if got := code("status.get", nil); got != "runtime_unavailable" {
		t.Errorf("the 33rd connection: %s", got)
	}
}
