package process

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const childVariable = "PROCESS_TEST_CHILD"

// TestMain makes the test binary double as a child that lives until its input closes.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		_, _ = os.Stdout.WriteString("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	m.Run()
}

func startChild(t *testing.T, prepare func(*exec.Cmd)) ID {
	t.Helper()
	cmd := exec.Command(os.Args[0], "two words", "")
	cmd.Env = append(os.Environ(), childVariable+"=a b=c")
	prepare(cmd)
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = input.Close()
		_ = cmd.Wait()
	})
	_, readErr := output.Read(make([]byte, len("ready")))
	id, err := Identify(cmd.Process.Pid)
	if err := errors.Join(readErr, err); err != nil {
		t.Fatal(err)
	}
	return id
}

func asIs(*exec.Cmd) {}

func TestAnEndedProcessIsDeadBeforeItIsCollected(t *testing.T) {
	child := startChild(t, asIs)
	if !child.Alive() {
		t.Fatal("a running child is not alive")
	}
	if err := child.Kill(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); child.Alive(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the child is still alive")
		}
	}
	if _, err := Identify(child.PID); !errors.Is(err, ErrGone) {
		t.Errorf("Identify: %v, want ErrGone", err)
	}
	if err := child.Kill(); err != nil {
		t.Errorf("ending it again: %v", err)
	}
}

func TestAReusedPIDIsAnotherProcess(t *testing.T) {
	child := startChild(t, asIs)
	for _, earlier := range []ID{{PID: child.PID, Start: "1"}, {PID: child.PID}, {}} {
		if earlier.Alive() {
			t.Errorf("%v is alive", earlier)
		}
		if err := earlier.Kill(); err != nil {
			t.Errorf("kill %v: %v", earlier, err)
		}
	}
	if _, err := Environment(child.PID); err != nil || !child.Alive() {
		t.Errorf("the pid's present holder was killed: %v", err)
	}
}

func TestAnIdentitySurvivesTheJournal(t *testing.T) {
	line, err := json.Marshal(startChild(t, asIs))
	var read ID
	if err := errors.Join(err, json.Unmarshal(line, &read)); err != nil || !read.Alive() {
		t.Errorf("%s is not alive: %v", line, err)
	}
}

func TestAChildShowsItsAncestorsArgumentsAndEnvironment(t *testing.T) {
	child := startChild(t, asIs)
	chain, err := Ancestors(child.PID)
	if err != nil || len(chain) < 2 || chain[0].ID != child || chain[1].PID != os.Getpid() || chain[0].Name != "process.test" {
		t.Errorf("ancestors: %+v, %v", chain, err)
	}
	if words, err := Arguments(child.PID); err != nil || !slices.Equal(words, []string{os.Args[0], "two words", ""}) {
		t.Errorf("arguments: %q, %v", words, err)
	}
	if env, err := Environment(child.PID); err != nil || !slices.Contains(env, childVariable+"=a b=c") {
		t.Errorf("the environment lacks the child's variable: %v", err)
	}
}

func procargs(count uint32, rest string) []byte {
	return append(binary.NativeEndian.AppendUint32(nil, count), rest...)
}

func TestParseProcargs(t *testing.T) {
	for name, test := range map[string]struct {
		block                []byte
		arguments, variables []string
	}{
		"plain":            {procargs(2, "/bin/x\x00\x00\x00x\x00k=v\x00A=1\x00B=\x00\x00"), []string{"x", "k=v"}, []string{"A=1", "B="}},
		"rewritten title":  {procargs(2, "/bin/node\x00pi\x00\x00\x00\x00A=1\x00"), []string{"pi", ""}, []string{"A=1"}},
		"hidden variables": {procargs(1, "/bin/zsh\x00\x00-zsh\x00"), []string{"-zsh"}, nil},
		"empty":            {},
	} {
		arguments, variables := parseProcargs(test.block)
		if diff := cmp.Diff([][]string{test.arguments, test.variables}, [][]string{arguments, variables}, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func FuzzParseProcargs(f *testing.F) {
	f.Add(procargs(1<<31, "/bin/x\x00x\x00A=1"))
	f.Fuzz(func(t *testing.T, block []byte) {
		if _, variables := parseProcargs(block); slices.Contains(variables, "") {
			t.Errorf("an empty variable in %q", variables)
		}
	})
}
