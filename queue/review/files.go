package review

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// File is an upload that evidence can name.
type File struct {
	ID        string `json:"id" doc:"The SHA-256 of the content, in hex."`
	Name      string `json:"name,omitempty"`
	MediaType string `json:"media_type" doc:"Found from the content, whatever the sender said."`
	Size      int    `json:"size"`
}

// FileStored records an upload. Its subject is the file's ID, which also owns the body.
type FileStored struct {
	Name      string `json:"name,omitempty"`
	MediaType string `json:"media_type"`
	Size      int    `json:"size"`
}

func (FileStored) EventType() string { return "file.stored" }
func (e FileStored) Describe() string {
	return fmt.Sprintf("uploaded %s (%d bytes)", cmp.Or(e.Name, "a file"), e.Size)
}

const digestPrefix = "sha256:"

// StoreFile keeps content once: the same bytes again are the same file.
func (s *Service) StoreFile(ctx context.Context, actor policy.Actor, name string, content []byte) (file File, created bool, err error) {
	id := strings.TrimPrefix(ids.Digest(content), digestPrefix)
	err = s.guard.Do(ctx, actor, policy.Submit, func(tx *store.Tx, _ policy.Actor) error {
		if len(content) == 0 {
			return problem.Field("the body", "is empty; send the file's bytes")
		}
		if err := check.Line("name", name, check.MaxKey); err != nil {
			return err
		}
		if _, err := tx.PutBody(id, content); err != nil {
			return err
		}
		var found bool
		if file, found, err = FindFile(tx, tx.Stream(), id); err != nil || found {
			return err
		}
		file, created = File{ID: id, Name: name, MediaType: sniff(content), Size: len(content)}, true
		return tx.Append(id, FileStored{file.Name, file.MediaType, file.Size})
	})
	return file, created, err
}

func sniff(content []byte) string {
	mediaType, _, _ := strings.Cut(http.DetectContentType(content), ";")
	start := content[:min(len(content), 512)]
	if (mediaType == "text/xml" || mediaType == "text/plain") && bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")) && bytes.Contains(start, []byte("<svg")) {
		return "image/svg+xml"
	}
	if mediaType == "application/ogg" {
		return "audio/ogg"
	}
	return mediaType
}

// FindFile reads what is known of an upload.
func FindFile(r store.Reader, project, id string) (File, bool, error) {
	return store.One(r, func(row store.Row) (f File, err error) {
		err = row.Scan(&f.ID, &f.Name, &f.MediaType, &f.Size)
		return f, err
	}, "SELECT id, name, media_type, size FROM files WHERE project = ? AND id = ?", project, id)
}

// ReadFile returns an upload with its content.
func (s *Service) ReadFile(ctx context.Context, actor policy.Actor, id string) (file File, content []byte, err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		var found bool
		if file, found, err = FindFile(r, actor.Project, id); found {
			content, found, err = store.Body(r, actor.Project, id, digestPrefix+id)
		}
		if !found {
			return cmp.Or[error](err, problem.Missing("file", id))
		}
		return nil
	})
	return file, content, err
}

func applyFile(w store.Writer, e store.Event, f FileStored) error {
	return w.Exec("INSERT INTO files VALUES (?, ?, ?, ?, ?)", e.Stream, e.Subject, f.Name, f.MediaType, f.Size)
}
