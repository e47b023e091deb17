package specialists

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"orca-delegate/orcaclient"
	"orca-delegate/receipts"
)

// Mailbox is where the journal keeps the mail of one coordinating pane's Run.
type Mailbox struct {
	Dir string
}

// Mail is a message that is about none of our assignments. It is data from its sender, not the user's words.
type Mail struct {
	ID      string `json:"id"`
	From    string `json:"from"`
	Type    string `json:"type"`
	Subject string `json:"subject"`
	Body    string `json:"body"`
	Payload string `json:"payload,omitempty"`
}

// urgent reports whether the message is worth ending a wait for.
func (m Mail) urgent() bool { return m.Type != orcaclient.MailHeartbeat }

// MailboxOf returns a pane's mailbox.
func MailboxOf(journal *receipts.Journal, pane string) Mailbox {
	return Mailbox{journal.Path("panes", receipts.Hash(pane))}
}

// Lease is held by the pane's drive.
func (m Mailbox) Lease() receipts.Lease { return receipts.Lease{Path: filepath.Join(m.Dir, ".drive")} }

func (m Mailbox) unreadDir() string { return filepath.Join(m.Dir, "unread") }

func (m Mailbox) storedPath(id string) string { return filepath.Join(m.Dir, "mail", receipts.Hash(id)) }

// Has reports whether a message was stored before.
func (m Mailbox) Has(id string) bool {
	_, err := os.Stat(m.storedPath(id))
	return err == nil
}

// Store keeps a message durably. One that is for the coordinator stays unread until it has been shown.
func (m Mailbox) Store(message orcaclient.Message, forCoordinator bool) error {
	content, err := json.Marshal(Mail{message.ID, message.From, message.Type, message.Subject, message.Body, message.Payload})
	if err == nil && forCoordinator {
		err = receipts.WriteFile(filepath.Join(m.unreadDir(), receipts.Hash(message.ID)), content)
	}
	if err != nil {
		return err
	}
	return receipts.WriteFile(m.storedPath(message.ID), content)
}

func (c *Coordinator) mailbox() Mailbox { return MailboxOf(c.Journal, c.Owner().Pane) }

func (c *Coordinator) unreadMail() (unread []Mail, err error) {
	names, err := receipts.Names(c.mailbox().unreadDir())
	for _, name := range names {
		var mail Mail
		content, err := os.ReadFile(filepath.Join(c.mailbox().unreadDir(), name))
		if errors.Is(err, fs.ErrNotExist) { // another wait has just shown it
			continue
		}
		if err = errors.Join(err, json.Unmarshal(content, &mail)); err != nil {
			return nil, err
		}
		unread = append(unread, mail)
	}
	return unread, err
}

func (c *Coordinator) mailReader(mail Mail) func() error {
	return func() error { return receipts.Unmark(filepath.Join(c.mailbox().unreadDir(), receipts.Hash(mail.ID))) }
}
