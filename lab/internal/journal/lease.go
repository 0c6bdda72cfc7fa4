package journal

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/sluice-console/sluice/lab/internal/proc"
)

// Lease is the sole right to a fixture scope. It lapses when its holder dies, but keeps the holder's name.
type Lease struct {
	file *os.File
	// Previous is the experiment that held the lease last, if any did.
	Previous string
}

// TakeLease takes the lease kept in a file, or returns ErrBusy.
func TakeLease(path string) (*Lease, error) {
	file, err := openLocked(path)
	if err != nil {
		return nil, err
	}
	previous, err := io.ReadAll(file)
	if err != nil {
		return nil, errors.Join(err, closeLocked(file))
	}
	return &Lease{file: file, Previous: string(previous)}, nil
}

// Sign records who holds the lease.
func (l *Lease) Sign(experiment string) error {
	if err := l.file.Truncate(0); err != nil {
		return err
	}
	if _, err := l.file.WriteString(experiment); err != nil {
		return err
	}
	return l.file.Sync()
}

// Close gives the lease up.
func (l *Lease) Close() error { return closeLocked(l.file) }

func openLocked(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if locked, err := proc.TryLock(file); !locked {
		return nil, errors.Join(cmp.Or(err, ErrBusy), file.Close())
	}
	return file, nil
}

// closeLocked unlocks a file and closes it. Closing alone is not enough: a child that is just
// being started shares the descriptor, and would keep the lock for a moment.
func closeLocked(file *os.File) error {
	unlockErr := proc.Unlock(file)
	return errors.Join(unlockErr, file.Close())
}

// WriteFile replaces a private file so that a crash leaves the old content or the new, never a mix.
func WriteFile(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return errors.Join(os.Rename(file.Name(), path), syncDir(filepath.Dir(path)))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
