package turns

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"orca-delegate/receipts/problem"
	"orca-delegate/specialists/runners"
	"orca-delegate/specialists/textfile"
	"orca-delegate/surface/process"
)

const largestSettings = 16 << 20

// SettingsFolder is the folder that a variable names, or else the one of that name in the user's home.
func SettingsFolder(launch runners.Launch, variable, name string) string {
	home := cmp.Or(process.Getenv(launch.Env, "HOME"), process.Getenv(launch.Env, "USERPROFILE"))
	return cmp.Or(process.Getenv(launch.Env, variable), filepath.Join(home, name))
}

// RefuseVariables fails if one of the variables is on. They are those under which an agent runs unseen.
func RefuseVariables(runner string, launch runners.Launch, variables ...string) error {
	for _, name := range variables {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(process.Getenv(launch.Env, name))) {
			return unseen(runner, "the variable "+name)
		}
	}
	return nil
}

// RefuseHooksOff fails if the last of the files that has a say turns hooks off.
func RefuseHooksOff(runner string, files []string, turnsOff func(settings []byte) *bool) error {
	for _, file := range slices.Backward(files) {
		settings, _ := textfile.Read(file, largestSettings) // most are missing, and a damaged one is the agent's to report
		if off := turnsOff([]byte(settings)); off != nil && *off {
			return unseen(runner, "hooks turned off in "+file)
		} else if off != nil {
			break
		}
	}
	return nil
}

// unseen does not override the user's choice: turning our hooks on would turn on everybody's.
func unseen(runner, cause string) error {
	return problem.Input("runner_unsuitable",
		"with %s, %s would work unseen and unguarded, so it was not started; change that or choose another runner", cause, runner).Then("runners")
}
