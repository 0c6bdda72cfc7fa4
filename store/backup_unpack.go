package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// UnpackBackup checks a backup's fingerprint and makes a database of it in the empty folder dir, for Open.
func UnpackBackup(ctx context.Context, path, dir string) (backup Backup, err error) {
	unpacked := filepath.Join(dir, sqliteFile)
	if err := copyFile(path, unpacked); err != nil {
		return backup, err
	}
	err = inspect(ctx, unpacked, func(r Reader, label Backup) error {
		backup = label
		if !hasFingerprint(r, label.fingerprint) {
			return errors.Join(ctx.Err(), fmt.Errorf("%w: the file has changed since it was written", ErrDamaged))
		}
		return nil
	})
	if err != nil {
		return backup, err
	}
	pool := sqlitePool(unpacked, sqliteScratch, 1)
	_, err = pool.ExecContext(ctx, "DROP TABLE backup")
	return backup, errors.Join(err, pool.Close())
}

// hasFingerprint reports whether a backup's rows are as they were written. Rows that cannot be read are not.
func hasFingerprint(r Reader, want string) bool {
	tables, err := tablesOf(r)
	if err != nil {
		return false
	}
	got, err := fingerprint(tables, r)
	return err == nil && got == want
}

// refuseBackup stops a backup that was copied into place from being served, which would skip the restore rule.
func refuseBackup(r Reader) error {
	labelled, err := Value[bool](r, "SELECT 1 FROM sqlite_schema WHERE name = 'backup'")
	if err != nil {
		return err
	}
	if labelled {
		return errors.New("this is a backup, and serving it as it is could repeat payments; " +
			"move it out of the data folder and use sluice restore")
	}
	return nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return errors.Unwrap(err) // the caller names the file
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return errors.New("it is a folder; name a file that sluice backup wrote")
	}
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
