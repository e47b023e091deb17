package supervise

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
	"orca-delegate/specialists"
)

// keepRemote leaves a remote worker's message for the specialist's host. What a model wrote by hand,
// other than its report or a heartbeat, is the coordinator's to read.
func keepRemote(d *specialists.Dossier, a *specialists.Assignment, message orcaclient.Message) (handled bool, err error) {
	if message.Type != orcaclient.MailWorkerDone && (d.Place.Remote.Bare || message.Type != orcaclient.MailStatus) {
		return message.Type == orcaclient.MailHeartbeat, nil
	}
	content, err := json.Marshal(message)
	if err != nil {
		return false, err
	}
	return true, receipts.WriteFile(filepath.Join(d.RemoteMailDir(a.Number), fmt.Sprintf("%012d.json", message.Sequence)), content)
}
