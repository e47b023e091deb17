package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"orca-delegate/plugin"
	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/textfile"
)

// conclude prints how a call went and decides its exit code. Only what was printed counts as delivered.
func (p *program) conclude(result plugin.Result, err error) {
	var failure *problem.Problem
	if err != nil {
		failure = problem.From(err)
		p.exit = int(failure.Kind)
	}
	write := printText
	if p.json {
		write = printJSON
	}
	if err := write(result, failure); err != nil {
		fmt.Fprintln(os.Stderr, "orca-delegate: cannot print the result; repeat the call to get it:", err)
		p.exit = max(p.exit, int(problem.KindFailed))
		return
	}
	_ = plugin.Acknowledge(result) // unrecorded, it is only given again
}

// say shows a line while a call is still at work. JSON is one object, so it gets none.
func (p *program) say(line string) {
	if !p.json {
		fmt.Println(textfile.Printable(line))
	}
}

func printText(result plugin.Result, failure *problem.Problem) error {
	if result != nil {
		if text := result.Text(); text != "" {
			if _, err := io.WriteString(os.Stdout, textfile.Printable(strings.TrimSuffix(text, "\n"))+"\n"); err != nil {
				return err
			}
		}
	}
	if failure == nil {
		return nil
	}
	_, err := fmt.Fprintln(os.Stderr, "orca-delegate:", textfile.Printable(plugin.ProblemText(failure)))
	return err
}

// printJSON joins ok, the problem's fields and the result's into one object.
func printJSON(result plugin.Result, failure *problem.Problem) error {
	parts := []any{struct {
		OK bool `json:"ok"`
		*problem.Problem
	}{failure == nil, failure}}
	if result != nil {
		parts = append(parts, result)
	}
	var members [][]byte
	for _, part := range parts {
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(part); err != nil {
			return err
		}
		if inner := encoded.Bytes()[len("{") : encoded.Len()-len("}\n")]; len(inner) > 0 {
			members = append(members, inner)
		}
	}
	_, err := fmt.Fprintf(os.Stdout, "{%s}\n", bytes.Join(members, []byte(",")))
	return err
}
