package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/queue/checkpoint"
	"github.com/sluice-console/sluice/queue/report/dsse"
)

type signingKeyCommand struct {
	Generate keyGenerateCommand `cmd:"" help:"Make a private key in FILE and its public half in FILE.pub, with no server."`
	Register keyRegisterCommand `cmd:"" help:"Trust the reports that a key signs. It takes an admin's personal token."`
	Revoke   keyRevokeCommand   `cmd:"" help:"Stop trusting a key, for the reports that it has already signed too."`
	List     keyListCommand     `cmd:"" help:"List the project's signing keys."`
}

func readKeyFile[K any](name string, parse func([]byte) (K, error)) (key K, err error) {
	const largest = 16 << 10
	isKey := strings.Contains(name, "-----BEGIN") || strings.Contains(name, checkpoint.PrivateKeyPrefix)
	if isKey { // an error that named the file would print the key
		return key, errors.New("give the name of the key's file, and not its content")
	}
	content, err := cli.ReadInput(name, largest)
	if err != nil {
		return key, err
	}
	key, err = parse(content)
	if err != nil {
		return key, fmt.Errorf("%s: %w", name, err)
	}
	return key, nil
}

type keyGenerateCommand struct {
	File string `arg:"" help:"Where to save the private key, such as ci.key."`
}

func (c keyGenerateCommand) Run() error {
	key := dsse.GenerateKey()
	err := key.WriteFiles(c.File)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and a key is never replaced; choose another name", c.File)
	}
	if err != nil {
		return err
	}
	say("Keep %[1]s secret. An admin registers its public half with: sluice key register %[1]s.pub", c.File)
	fmt.Println(key.Public().ID())
	return nil
}

type keyRegisterCommand struct {
	File  string `arg:"" help:"The public key's file; - for standard input."`
	Name  string `help:"What to call it. The file's name by default."`
	Owner string `help:"The member who holds it, if one does. They cannot sign off what it signs."`
	serverFlags
}

func (c keyRegisterCommand) Run(ctx context.Context) error {
	// The key is parsed on this machine, so that a private key is never sent by mistake.
	public, err := readKeyFile(c.File, dsse.ParsePublicKey)
	if err != nil {
		return err
	}
	sluice, err := c.client()
	if err != nil {
		return err
	}
	stem, _, _ := strings.Cut(filepath.Base(c.File), ".")
	request := client.SigningKeyRequest{Name: cmp.Or(c.Name, stem), PublicKey: public.String(), Owner: c.Owner}
	key, err := sluice.RegisterSigningKey(ctx, request)
	if err != nil {
		return err
	}
	printResultLine(0, "ok: the key %s (%s) is trusted", key.Name, key.ID)
	return nil
}

type keyRevokeCommand struct {
	Name   string `arg:"" help:"The key's name or ID."`
	Reason string `help:"Why, for the audit trail."`
	serverFlags
}

func (c keyRevokeCommand) Run(ctx context.Context) error {
	sluice, err := c.client()
	if err != nil {
		return err
	}
	key, err := sluice.RevokeSigningKey(ctx, c.Name, c.Reason)
	if err != nil {
		return err
	}
	printResultLine(0, "ok: the key %s (%s) is revoked, and no report that it signed qualifies", key.Name, key.ID)
	return nil
}

type keyListCommand struct {
	listing
	serverFlags
}

func (c keyListCommand) Run(ctx context.Context) error {
	keys, err := registeredKeys(ctx, c.serverFlags)
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "ID", "STATE", "OWNER"}}
	for _, key := range keys {
		state := "trusted"
		if key.Revoked != nil {
			state = "revoked"
		}
		rows = append(rows, []string{key.Name, key.ID, state, key.Owner})
	}
	return c.print(keys, rows)
}

func registeredKeys(ctx context.Context, server serverFlags) ([]client.SigningKey, error) {
	sluice, err := server.client()
	if err != nil {
		return nil, err
	}
	keys := []client.SigningKey{}
	for key, err := range sluice.SigningKeys(ctx) {
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}
