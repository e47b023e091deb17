package runners

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestHookRelaysACallAndPrintsItsReply(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+strings.Repeat("/long", 30))
	link, err := ListenForHooks(func(call struct{ Prompt string }) any {
		if call.Prompt == "" {
			return nil
		}
		return map[string]int{"size": len(call.Prompt)}
	})
	if err != nil {
		t.Fatal(err)
	}
	large, _ := json.MarshalIndent(map[string]string{"prompt": strings.Repeat("a\n", 1<<20)}, "", " ")
	for call, want := range map[string]string{string(large): "{\"size\":2097152}\n", "{}": ""} {
		var printed strings.Builder
		if err := Hook(link.Address, strings.NewReader(call), &printed); err != nil || printed.String() != want {
			t.Errorf("Hook(%.20q) printed %q, %v; want %q", call, printed.String(), err, want)
		}
	}
	if Hook(link.Address, strings.NewReader("{"), new(strings.Builder)) == nil {
		t.Error("a broken call was relayed")
	}
	link.Close()
	if Hook(link.Address, strings.NewReader("{}"), new(strings.Builder)) == nil {
		t.Error("a closed link answered")
	}
}
