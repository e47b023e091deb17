package textfile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	encodings "golang.org/x/text/encoding/unicode"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

func utf16(t *testing.T, order encodings.Endianness, mark encodings.BOMPolicy, text string) string {
	t.Helper()
	encoded, err := encodings.UTF16(order, mark).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestReadGivesTheSameTextHoweverItWasSaved(t *testing.T) {
	const text = "café 日本 🐳\r\nline two\n"
	for name, saved := range map[string]string{
		"plain":     text,
		"marked":    "\ufeff" + text,
		"UTF-16 LE": utf16(t, encodings.LittleEndian, encodings.UseBOM, text),
		"UTF-16 BE": utf16(t, encodings.BigEndian, encodings.UseBOM, text),
	} {
		if got, err := textfile.ReadFrom(strings.NewReader(saved), name, 100); got != text || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, text := range []string{"", "a", "ab", "a real \ufffd"} {
		if got, err := textfile.ReadFrom(strings.NewReader(text), "f", int64(len(text))); got != text || err != nil {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestReadRefusesWhatIsNotText(t *testing.T) {
	for saved, want := range map[string]string{
		"one\ncaf\xe9":           "f:2: found bytes that are not valid",
		"\ufeffcaf\xe9":          "f:1: found bytes that are not valid",
		"\xff\xfea\x00\x00\xd8b": "not valid",
		utf16(t, encodings.LittleEndian, encodings.IgnoreBOM, "hi"): "UTF-16 without a byte-order mark",
	} {
		_, err := textfile.ReadFrom(strings.NewReader(saved), "f", 100)
		if !problem.Is(err, "not_text") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", saved, err, want)
		}
	}
	if _, err := textfile.ReadFrom(endless{}, "f", 1<<20); !problem.Is(err, "too_large") || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("endless input: %v", err)
	}
	if _, err := textfile.Read(filepath.Join(t.TempDir(), "none"), 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
}

type step struct {
	ID       string        `yaml:"id"`
	DoneWhen string        `yaml:"done_when"`
	Needs    []string      `yaml:"needs"`
	Tries    int           `yaml:"tries"`
	Timeout  time.Duration `yaml:"timeout"`
}

type plan struct {
	Name  string `yaml:"name"`
	Steps []step `yaml:"steps"`
	Extra any    `yaml:"extra"`
}

func TestDecodeYAML(t *testing.T) {
	for text, want := range map[string]plan{
		"":                          {},
		"# nothing\n":               {},
		"---\nname: 1.10\n---\n":    {Name: "1.10"},
		"name: |\r\n  a\r\n  b\r\n": {Name: "a\nb\n"},
		"{\n\t\"name\": \"a\\/b \\ud83d\\udc33\"\n}":              {Name: "a/b 🐳"},
		"steps:\n- &a {id: 007, timeout: 90s}\n- {<<: *a, id: b}": {Steps: []step{{ID: "007", Timeout: 90 * time.Second}, {ID: "b", Timeout: 90 * time.Second}}},
	} {
		var got plan
		if err := textfile.DecodeYAML("p", text, &got); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestDecodeYAMLNamesTheMistake(t *testing.T) {
	bomb := "extra:\n- &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("- &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for text, want := range map[string]string{
		"steps:\n- id: a\n  done_wen: b":        `p:3: unknown key "done_wen"; closest is "done_when"`,
		"Name: a":                               `closest is "name"`,
		"colour: a":                             "the keys here are extra, name, steps",
		"steps:\n- tries: 1.5":                  `p:2: tries must be a whole number, not "1.5"`,
		"steps:\n- timeout: 90":                 "p:2: timeout must be a duration",
		"steps:\n- needs: a":                    "needs must be a list",
		"- a":                                   "the file must be",
		"name: a\nname: b":                      "p:2: ",
		"name: a\n---\nname: b":                 "a second document",
		"name: fix: this":                       "quote text",
		"steps:\n\t- id: a":                     "not tabs",
		"steps:\n- needs: [**/*.go]":            "starts with *",
		"extra: &a [*a]":                        "nested more than",
		"extra: " + strings.Repeat("[", 99_999): "depth",
		bomb:                                    "aliases expand",
	} {
		err := textfile.DecodeYAML("p", text, &plan{})
		if !problem.Is(err, "invalid_file") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestMistakeFindsTheLine(t *testing.T) {
	const text = "name: a\nsteps:\n- id: a\n- id: b\n  tries: 2\n"
	for at, want := range map[string]string{"steps.1.tries": "p:5: no", "steps.1.absent": "p:4: no", "absent.id": "p:1: no"} {
		if got := textfile.Mistake("p", text, strings.Split(at, "."), "no").Error(); got != want {
			t.Errorf("%s: got %s, want %s", at, got, want)
		}
	}
}

func TestWords(t *testing.T) {
	got, err := textfile.Words("go test -run 'A|B' $HOME {brief} \"a b\"\n")
	if want := []string{"go", "test", "-run", "A|B", "$HOME", "{brief}", "a b"}; err != nil || !cmp.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, line := range []string{"a && b", "a | b", "a; b", "a > f", "a 2>&1", "a 'b", " ", "lint\ntest"} {
		if got, err := textfile.Words(line); err == nil {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestPrintable(t *testing.T) {
	if got := textfile.Printable("a\x1b[2J\r\n\tb\rc\u009b\u202e日\xff"); got != "a␛[2J\n\tb␍c��日�" {
		t.Errorf("got %q", got)
	}
	if got := textfile.OneLine(" één\n two\x07 three ", 9); got != "één two␇…" {
		t.Errorf("got %q", got)
	}
}

func FuzzUntrustedText(f *testing.F) {
	f.Add("steps: [&a {id: \"\\e]0;x\\a\"}, {<<: [*a]}]\x1b")
	f.Fuzz(func(t *testing.T, text string) {
		shown := textfile.OneLine(text, 0) + strings.NewReplacer("\n", "", "\t", "").Replace(textfile.Printable(text))
		if err := textfile.DecodeYAML("p", text, &plan{}); err != nil {
			shown += err.Error()
		}
		if strings.ContainsFunc(shown, unicode.IsControl) {
			t.Errorf("a control character is left in %q", shown)
		}
	})
}
