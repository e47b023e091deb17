package orcaclient

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"orca-delegate/receipts/problem"
)

// maxPairingCode is far above a real code's few hundred characters.
const maxPairingCode = 128 << 10

// offer is a credential for one runtime. No error here quotes any part of it.
type offer struct {
	Endpoint    string `json:"endpoint"`
	DeviceToken string `json:"deviceToken"`
	PublicKey   string `json:"publicKeyB64"`
}

// findRemote returns the paired runtime that opts select, or nil.
func findRemote(opts Options, userData string) (*remote, error) {
	switch {
	case opts.Environment != "" && opts.PairingCode != "":
		return nil, notSent(problem.Input("invalid_argument", "give a saved environment or a pairing code, not both"))
	case opts.Environment != "":
		saved, err := savedOffer(userData, opts.Environment)
		if err != nil {
			return nil, err
		}
		return newRemote(saved, "ORCA_ENVIRONMENT="+opts.Environment)
	case opts.PairingCode != "":
		given, err := parsePairingCode(opts.PairingCode)
		if err != nil {
			return nil, err
		}
		return newRemote(given, "ORCA_PAIRING_CODE="+strings.TrimSpace(opts.PairingCode))
	}
	return nil, nil
}

func badPairing(why string) *Error {
	return notSent(problem.Input("bad_pairing", "the pairing cannot be used: %s; copy a new code from the other Orca", why))
}

// parsePairingCode takes orca://pair?code=C, orca://pair#C, or C alone.
func parsePairingCode(code string) (offer, error) {
	if len(code) > maxPairingCode {
		return offer{}, badPairing("the code is too long")
	}
	code = strings.TrimSpace(code)
	if strings.Contains(code, "://") {
		link, err := url.Parse(code)
		if err != nil || link.Scheme != "orca" || link.Host != "pair" {
			return offer{}, badPairing("the link does not start with orca://pair")
		}
		if code = link.Query().Get("code"); code == "" {
			code = link.Fragment
		}
	}
	var decoded struct {
		offer
		Version int    `json:"v"`
		Scope   string `json:"scope"`
	}
	data, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(code, "="))
	switch {
	case err != nil || json.Unmarshal(data, &decoded) != nil:
		return offer{}, badPairing("the code is damaged or cut short")
	case decoded.Version != 2:
		return offer{}, badPairing("the code is of an unknown version")
	case decoded.Scope == "mobile":
		return offer{}, badPairing("the code is for a phone, not for another runtime")
	}
	return decoded.offer, nil
}

type savedEnvironment struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Preferred string `json:"preferredEndpointId"`
	Endpoints []struct {
		offer
		ID string `json:"id"`
	} `json:"endpoints"`
}

// savedOffer reads Orca's own store, where an id outranks a name.
func savedOffer(userData, selector string) (offer, error) {
	var store struct {
		Environments []savedEnvironment `json:"environments"`
	}
	path := filepath.Join(userData, "orca-environments.json")
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return offer{}, denied(err)
	case errors.Is(err, fs.ErrNotExist):
	case err != nil || json.Unmarshal(data, &store) != nil:
		return offer{}, failed(NotSent, "bad_pairing", "Orca's saved environments in %s cannot be read", path)
	}
	var names []string
	var matches []savedEnvironment
	for _, saved := range store.Environments {
		if saved.ID == selector {
			return saved.offer(), nil
		}
		if names = append(names, saved.Name); saved.Name == selector {
			matches = append(matches, saved)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0].offer(), nil
	case len(matches) > 1:
		return offer{}, notSent(problem.Input("environment_unknown", "several of Orca's environments are named %q; give an id from `orca environment list`", selector))
	case len(selector) > 100 || strings.Contains(selector, "://"):
		return offer{}, notSent(problem.Input("environment_unknown", "that is a pairing code, not an environment's name; save it with `orca environment add`"))
	}
	return offer{}, notSent(problem.Input("environment_unknown", "Orca has no environment %q%s; save one with `orca environment add`", selector, problem.Suggest(selector, names)))
}

func (s savedEnvironment) offer() offer {
	var chosen offer
	for i, endpoint := range s.Endpoints {
		if i == 0 || endpoint.ID == s.Preferred {
			chosen = endpoint.offer
		}
	}
	return chosen
}
