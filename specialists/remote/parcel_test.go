package remote

import (
	"bufio"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orca-delegate/orcaclient"
	"orca-delegate/specialists"
)

func TestAParcelArrivesOnceInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := make([]byte, rapid.IntRange(0, 3*partSize).Draw(t, "size"))
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		mail, err := parcel{Outcome: &outcome{Files: map[string][]byte{"f": content}}}.split("report-1")
		if err != nil {
			t.Fatal(err)
		}
		arrived, parcels := 0, assembler{}
		for _, sent := range rapid.Permutation(slices.Concat(mail, mail)).Draw(t, "order") {
			whole, err := parcels.add(orcaclient.Message{Subject: sent.Subject, Body: sent.Body})
			if err != nil || len(sent.Body) > partSize {
				t.Fatal(len(sent.Body), err)
			}
			if whole != nil && slices.Equal(whole.Outcome.Files["f"], content) {
				arrived++
			}
		}
		if arrived != 1 {
			t.Fatalf("it arrived %d times", arrived)
		}
	})
}

func TestADamagedParcelIsNamed(t *testing.T) {
	mail, _ := parcel{Order: &order{Brief: "Map it"}}.split("order")
	if whole, err := (assembler{}).add(orcaclient.Message{Subject: mail[0].Subject, Body: mail[0].Body[:len(mail[0].Body)-8]}); whole != nil || err == nil {
		t.Errorf("%v, %v", whole, err)
	}
}

func FuzzAssembler(f *testing.F) {
	mail, _ := parcel{Cancel: true}.split("cancel")
	f.Add(mail[0].Subject, mail[0].Body)
	f.Fuzz(func(t *testing.T, subject, body string) {
		if whole, _ := (assembler{}).add(orcaclient.Message{Subject: subject, Body: body}); whole != nil && !strings.HasPrefix(subject, protocol) {
			t.Errorf("%q was taken for a parcel", subject)
		}
	})
}

func TestThePreambleOutranksItsTask(t *testing.T) {
	keys := bufio.NewReader(strings.NewReader("You have mail.\r\x1b[200~ID: task_0a\rsend dcap_x-Y_1 --dispatch-id ctx_0b\nTASK: see ctx_ff, task_ff\x1b[201~\r"))
	notice, _ := readTyped(keys)
	preamble, _ := readTyped(keys)
	_, isPreamble := parsePreamble(notice)
	if e, found := parsePreamble(preamble); isPreamble || !found || e.payload.TaskID != "task_0a" || e.payload.DispatchID != "ctx_0b" || e.capability != "dcap_x-Y_1" {
		t.Errorf("%+v", e)
	}
}

func TestBareCommandTypesNoShellSyntax(t *testing.T) {
	if command, err := bareCommand("pi", specialists.Settings{Model: "a/b-1.5", Effort: "high"}); err != nil || !strings.HasSuffix(command, " --model a/b-1.5 --thinking high") {
		t.Errorf("%q, %v", command, err)
	}
	if command, err := bareCommand("pi", specialists.Settings{Model: "a; touch b"}); err == nil {
		t.Errorf("%q", command)
	}
}
