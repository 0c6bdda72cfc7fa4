package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/checkpoint"
)

type auditKeygenCommand struct {
	File string `arg:"" help:"Where to save the private key, such as checkpoint.key."`
}

func (c auditKeygenCommand) Run() error {
	// Earlier checkpoints cannot be checked without their public key, even once the private one is gone.
	if _, err := os.Lstat(c.File + ".pub"); err == nil {
		return fmt.Errorf("%s.pub exists, and a key is never replaced; choose another name", c.File)
	}
	private, public, err := checkpoint.GenerateKey()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and a key is never replaced; choose another name", c.File)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, private)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.WriteFile(c.File+".pub", []byte(public+"\n"), 0o644); err != nil {
		return err
	}
	say("Keep %[1]s secret, and away from the database and its backups. Give %[1]s.pub to whoever checks.", c.File)
	fmt.Println(public)
	return nil
}

type auditCheckpointCommand struct {
	projectFlags
	CheckpointKey string `required:"" placeholder:"FILE" help:"The private key, from sluice audit keygen."`
}

func (c auditCheckpointCommand) Run(ctx context.Context) error {
	key, err := readKeyFile(c.CheckpointKey, checkpoint.ParseKey)
	if err != nil {
		return err
	}
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		signed, err := q.Checkpoint(ctx, admin, key)
		if err != nil {
			return err
		}
		_, err = fmt.Print(signed)
		return err
	})
}

// signingFlags are serve's, for checkpoints on a schedule.
type signingFlags struct {
	CheckpointKey   string        `placeholder:"FILE" help:"Sign checkpoints of each log with this key, from sluice audit keygen, and send them to the channels."`
	CheckpointEvery time.Duration `default:"24h" help:"How often to sign a checkpoint."`
}

// checkpointKey is nil if the server is to sign nothing.
func (f signingFlags) checkpointKey() (*checkpoint.Key, error) {
	if f.CheckpointKey == "" {
		return nil, nil
	}
	if f.CheckpointEvery < time.Minute {
		return nil, errors.New("--checkpoint-every must be at least 1m")
	}
	key, err := readKeyFile(f.CheckpointKey, checkpoint.ParseKey)
	if err != nil {
		return nil, fmt.Errorf("--checkpoint-key: %w", err)
	}
	return &key, nil
}

// checkpointFlags are for commands that hold a log against earlier checkpoints.
type checkpointFlags struct {
	Checkpoint string `env:"-" placeholder:"FILE" help:"One or more signed checkpoints that the log must match."`
	PublicKey  string `env:"-" placeholder:"FILE" help:"The public half of the key that signed them."`
}

// checkpoints returns none if neither flag was given.
func (f checkpointFlags) checkpoints() ([]checkpoint.Checkpoint, error) {
	const largest = 64 << 20
	if f.Checkpoint == "" && f.PublicKey == "" {
		return nil, nil
	}
	if f.Checkpoint == "" || f.PublicKey == "" {
		return nil, errors.New("--checkpoint and --public-key go together")
	}
	keys, err := readKeyFile(f.PublicKey, checkpoint.ParsePublicKeys)
	if err != nil {
		return nil, err
	}
	content, err := cli.ReadInput(f.Checkpoint, largest)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Checkpoint, err)
	}
	checkpoints, err := checkpoint.Open(text, keys)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Checkpoint, err)
	}
	return checkpoints, nil
}
