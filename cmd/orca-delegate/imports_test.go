package main_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "orca-delegate/"

// layers is the layout from the top down. A package imports only from lines below its own.
var layers = []string{
	"cmd/orca-delegate",
	"cmd/orca-delegate/board",
	"plugin/pi plugin/mcp plugin/orca",
	"plugin",
	"specialists/plans",
	"specialists/host specialists/supervise",
	"specialists/remote",
	"specialists",
	"specialists/briefs specialists/runners/pi specialists/runners/claude specialists/runners/codex specialists/runners/opencode specialists/runners/generic specialists/runners/adopted",
	"specialists/runners/turns specialists/runners/pi/wire",
	"specialists/runners specialists/reports specialists/roles specialists/scope specialists/checks specialists/config specialists/projects",
	"surface",
	"receipts orcaclient",
	"surface/process",
	"specialists/textfile",
	"receipts/problem",
}

// apart holds what tests and the sandbox are made of. Each entry covers the packages below it.
var apart = []string{
	"cmd/orca-sandbox", "cmd/orca-delegate/delegatetest", "cmd/orca-delegate/speed", "orcaclient/orcatest",
	"specialists/runners/modeltest", "specialists/runners/screentest", "specialists/runners/pi/standin", "specialists/textfile/schematest",
}

type listedPackage struct {
	ImportPath, Doc        string
	GoFiles, Imports, Deps []string
}

// listPackages returns the module's packages, without those that are only tests.
func listPackages(t *testing.T, system string) (packages []listedPackage) {
	t.Helper()
	list := exec.Command("go", "list", "-json=ImportPath,Doc,GoFiles,Imports,Deps", module+"...")
	list.Env = append(list.Environ(), "GOOS="+system, "GOFLAGS=")
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var listed listedPackage
		if err := decoder.Decode(&listed); err != nil {
			t.Fatal(err)
		}
		if len(listed.GoFiles) > 0 {
			packages = append(packages, listed)
		}
	}
	return packages
}

func layerOf(importPath string) int {
	return slices.IndexFunc(layers, func(line string) bool {
		return slices.Contains(strings.Fields(line), strings.TrimPrefix(importPath, module))
	})
}

func standsApart(importPath string) bool {
	return slices.ContainsFunc(apart, func(root string) bool { return strings.HasPrefix(importPath+"/", module+root+"/") })
}

func TestImportsGoDownwards(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, listed := range listPackages(t, system) {
			if standsApart(listed.ImportPath) {
				continue
			}
			if layerOf(listed.ImportPath) < 0 {
				t.Errorf("%s has no place in the layout; add it to layers or to apart", listed.ImportPath)
			}
			for _, imported := range listed.Imports {
				if strings.HasPrefix(imported, module) && layerOf(imported) <= layerOf(listed.ImportPath) {
					t.Errorf("on %s, %s imports %s, which is not below it", system, listed.ImportPath, imported)
				}
			}
		}
	}
}

func TestTheProgramLinksNothingThatItShouldNot(t *testing.T) {
	banned := map[string]string{
		"testing":                     "is for tests",
		"net/http/httptest":           "is for tests",
		"charm.land/glamour/v2":       "adds 14 ms to every call",
		"charm.land/lipgloss/v2":      "can run tmux at the start of every call",
		"github.com/atotto/clipboard": "searches PATH at the start of every call",
	}
	packages := listPackages(t, "linux")
	program := packages[slices.IndexFunc(packages, func(p listedPackage) bool { return p.ImportPath == module+"cmd/orca-delegate" })]
	for _, linked := range program.Deps {
		if standsApart(linked) {
			t.Errorf("orca-delegate links %s, which is for tests and the sandbox", linked)
		}
		if reason, found := banned[linked]; found {
			t.Errorf("orca-delegate links %s, which %s", linked, reason)
		}
	}
}

func TestEveryPackageSaysWhatItIsFor(t *testing.T) {
	for _, listed := range listPackages(t, "linux") {
		name := path.Base(listed.ImportPath)
		if !strings.HasPrefix(listed.Doc, "Package "+name+" ") && !strings.HasPrefix(listed.Doc, "Command "+name+" ") {
			t.Errorf("%s has no doc comment that begins with its name", listed.ImportPath)
		}
	}
}
