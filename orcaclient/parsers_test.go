package orcaclient

import (
	"bytes"
	"encoding/base64"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orca-delegate/receipts/problem"
)

func FuzzReadReply(f *testing.F) {
	f.Add([]byte("{\"_keepalive\":true}\n{\"id\":\"1\",\"ok\":true,\"result\":{}}\n"))
	f.Add([]byte(`{"id":"unknown","ok":false,"error":{"code":"request_too_large","data":[]}}` + "\n"))
	f.Add([]byte(`{"id":"1","ok":true,"result":{},"error":{"code":"runtime_error","message":"x_y"}}` + "\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		answer, err := readReply(bytes.NewReader(stream), "1")
		if err == nil {
			_, err = answer.outcome()
		}
		if err == nil && (answer.ID != "1" || !*answer.OK || answer.Error != nil) {
			t.Fatalf("%q passed for a success", stream)
		}
		if OutcomeOf(err) == Refused && !bytes.Contains(stream, []byte("}")) {
			t.Fatalf("%q passed for a refusal", stream)
		}
		if output, ok := parseOutput(stream); ok && output.OK == nil && output.Error == nil {
			t.Fatalf("%q has no outcome", stream)
		}
	})
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestEndlessFrameIsCutOff(t *testing.T) {
	if _, err := readReply(io.MultiReader(strings.NewReader("{"), endless{}), "1"); CodeOf(err) != CodeBadReply {
		t.Fatalf("got %v", err)
	}
}

func FuzzUnseal(f *testing.F) {
	key := [32]byte{1}
	f.Add([]byte("AAAA"))
	f.Add(seal([]byte("{}"), &[32]byte{2}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := unseal(data, &key); err == nil {
			t.Fatalf("%q opened under a key that did not seal it", data)
		}
		sealed := seal(data, &key)
		if plain, err := unseal(sealed, &key); err != nil || !bytes.Equal(plain, data) || len(sealed) != sealedSize(len(data)) {
			t.Fatalf("%q came back as %q, %v", data, plain, err)
		}
	})
}

func pairingCode(fields string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(`{"v":2,"endpoint":"ws://127.0.0.1:1","deviceToken":"secret-token",` +
		`"publicKeyB64":"` + strings.Repeat("A", 43) + `="` + fields + "}"))
}

func TestPairingCodes(t *testing.T) {
	code := pairingCode("")
	for input, usable := range map[string]bool{
		code: true, " " + code + "\r\n": true, "orca://pair?code=" + code: true, "orca://pair#" + code: true,
		"https://pair?code=" + code: false, code[:len(code)-9]: false, strings.Repeat("A", maxPairingCode+1): false,
		pairingCode(`,"v":3`): false, pairingCode(`,"scope":"mobile"`): false,
		pairingCode(`,"endpoint":"http://127.0.0.1:1"`): false, pairingCode(`,"publicKeyB64":"AAAA"`): false,
	} {
		if _, err := findRemote(Options{PairingCode: input}, ""); (err == nil) != usable {
			t.Errorf("%.60q: %v", input, err)
		}
	}
}

func FuzzPairingCode(f *testing.F) {
	f.Add("orca://pair?code=" + pairingCode(""))
	f.Add("orca://pair#%zz" + pairingCode(`,"v":"2"`))
	f.Fuzz(func(t *testing.T, code string) {
		found, err := findRemote(Options{PairingCode: code}, "")
		if err != nil && (CodeOf(err) != "bad_pairing" || strings.Contains(err.Error(), "secret-token") || strings.Contains(err.Error(), "eyJ")) {
			t.Fatalf("%q: %v", code, err)
		}
		if found != nil && (found.token == "" || found.address.Host == "") {
			t.Fatalf("%q gave half a pairing", code)
		}
	})
}

// throughBatch undoes cmd.exe's expansion and then splits as the C runtime does.
// It fails the test if any of the line's text is outside quotes, where cmd.exe would act on it.
func throughBatch(t *rapid.T, line string) (words []string) {
	line = strings.TrimSuffix(strings.TrimPrefix(line, `cmd.exe /d /e:on /v:off /s /c "`), `"`)
	if strings.Contains(strings.ReplaceAll(line, "%%cd:~,%", ""), "%") {
		t.Fatalf("%s would be expanded", line)
	}
	line = strings.ReplaceAll(line, "%%cd:~,%", "%")
	for i, part := range strings.Split(line, `"`) {
		if i%2 == 0 && strings.Trim(part, " ") != "" {
			t.Fatalf("%q is bare in %s", part, line)
		}
	}
	word, quoted := "", false
	for line != "" {
		rest := strings.TrimLeft(line, `\`)
		slashes := len(line) - len(rest)
		switch {
		case slashes > 0 && strings.HasPrefix(rest, `"`):
			word, line = word+strings.Repeat(`\`, slashes/2)+strings.Repeat(`"`, slashes%2), rest[slashes%2:]
		case quoted && strings.HasPrefix(line, `""`):
			word, line = word+`"`, line[2:]
		case line[0] == '"':
			quoted, line = !quoted, line[1:]
		case line[0] == ' ' && !quoted:
			words, word, line = append(words, word), "", line[1:]
		default:
			word, line = word+line[:1], line[1:]
		}
	}
	return append(words, word)
}

func TestBatchArgumentsStayText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune(`a é"\%&|^<>!()`)), 1, 12, -1), 1, 3).Draw(t, "args")
		line, err := batchCommandLine(`C:\Program Files\orca.cmd`, args)
		if err != nil {
			t.Fatal(err)
		}
		if got := throughBatch(t, line)[1:]; strings.Join(got, "\n") != strings.Join(args, "\n") {
			t.Fatalf("%q arrives as %q", args, got)
		}
	})
	for arg, code := range map[string]string{"a\nb": "text_not_passable", strings.Repeat("a", maxBatchLine): CodeTooLarge} {
		if _, err := batchCommandLine("orca.cmd", []string{arg}); CodeOf(err) != code {
			t.Errorf("%.10q: %v", arg, err)
		}
	}
}

func TestSection(t *testing.T) {
	const front, tabs, deep, mail = "---\nname: x\n---\n# Guide\n", "## Tabs\n```sh\n# Mail\n```\n", "### `wait`\ntext\n", "## Mail ##\nlast"
	for heading, want := range map[string]string{"tabs": tabs + deep, "## Mail": mail, "`wait`": deep, "wait": deep, "Guide": "# Guide\n" + tabs + deep + mail} {
		if got, err := Section(front+tabs+deep+mail, heading); got != want {
			t.Errorf("%s: got %q, %v", heading, got, err)
		}
	}
	if _, err := Section(front+tabs, "Tbas"); !problem.Is(err, "section_unknown") || !strings.Contains(err.Error(), `closest is "Tabs"`) {
		t.Errorf("got %v", err)
	}
}
