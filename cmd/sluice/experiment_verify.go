package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
)

type reportVerifyCommand struct {
	File      string   `arg:"" help:"A report; - for standard input."`
	PublicKey []string `placeholder:"FILE" sep:"none" help:"Trust this key, and ask no server. Without it, the project's registered keys are trusted."`
	JSON      bool     `help:"Print JSON."`
	serverFlags
}

// verifiedReport is what report verify finds.
type verifiedReport struct {
	Verified bool   `json:"verified"`
	SignedBy string `json:"signed_by,omitempty"`
	Reason   string `json:"reason,omitempty"` // why it is not verified
	Digest   string `json:"digest"`
	report.Assessment
}

func (c reportVerifyCommand) Run(ctx context.Context) error {
	document, err := readReportFile(c.File)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	result := verifiedReport{
		Reason:     "it is not signed",
		Digest:     document.Report.Digest(),
		Assessment: report.Assess(document.Report),
	}
	if document.Envelope != nil {
		keys, err := c.knownKeys(ctx)
		if err != nil {
			return err
		}
		result.SignedBy, result.Reason = signerAmong(keys, document.Envelope)
	}
	result.Verified = result.Reason == ""
	if err := c.print(result); err != nil {
		return err
	}
	if !result.Verified {
		return exitCode(1)
	}
	return nil
}

// knownKeys returns the keys that the flags name, or else the project's, with the revoked ones last.
func (c reportVerifyCommand) knownKeys(ctx context.Context) (keys []client.SigningKey, err error) {
	for _, name := range c.PublicKey {
		key, err := readKeyFile(name, dsse.ParsePublicKey)
		if err != nil {
			return nil, err
		}
		keys = append(keys, client.SigningKey{Name: name, PublicKey: key.String()})
	}
	switch {
	case len(keys) > 0:
		return keys, nil
	case c.Token == "":
		return nil, errors.New("say whom to trust: give --public-key FILE, " +
			"or set SLUICE_TOKEN to use the project's registered keys")
	default:
		return registeredKeys(ctx, c.serverFlags)
	}
}

// signerAmong returns the name of the key that signed the envelope. The fault is "" only if that key is trusted.
func signerAmong(keys []client.SigningKey, envelope *dsse.Envelope) (name, fault string) {
	for _, key := range keys {
		public, _ := dsse.ParsePublicKey([]byte(key.PublicKey)) // a key that does not parse fails to verify
		if _, err := envelope.Verify(public); err != nil {
			continue
		}
		if key.Revoked != nil {
			return key.Name, "the key " + key.Name + " signed it, and is revoked"
		}
		return key.Name, ""
	}
	return "", dsse.ErrUnverified.Detail
}

func (c reportVerifyCommand) print(r verifiedReport) error {
	if c.JSON {
		return printJSON(r)
	}
	if r.Verified {
		printResultLine(0, "ok: the signature holds, by the key %s", r.SignedBy)
	} else {
		printResultLine(0, "not verified: %s", r.Reason)
	}
	printResultLine(0, "by its evidence: %s (containment %s, recovery %s, cleanup %s; activation %s)",
		r.Verdict, r.Containment, r.Recovery, r.Cleanup, r.Activation)
	for _, reason := range r.Reasons() {
		printResultLine(1, "%s", reason)
	}
	return nil
}
