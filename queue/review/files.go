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

// StoreFile keeps an upload. The same bytes again are the same file, and then created is false.
func (s *Service) StoreFile(
	ctx context.Context, actor policy.Actor, name string, content []byte,
) (file File, created bool, err error) {
	id := strings.TrimPrefix(ids.Digest(content), digestPrefix)
	err = s.guard.Do(ctx, actor, policy.Submit, func(tx *store.Tx, actor policy.Actor) error {
		if len(content) == 0 {
			return problem.Field("the body", "is empty; send the file's bytes")
		}
		if err := check.Line("name", name, check.MaxKey); err != nil {
			return err
		}
		if _, err := tx.PutBody(id, content); err != nil {
			return err
		}
		earlier, found, err := FindFile(tx, tx.Stream(), id)
		if err != nil {
			return err
		}
		if found {
			file, created, err = uploadAgain(tx, actor, earlier, name)
			return err
		}
		created = true
		file = File{ID: id, Name: name, MediaType: detectMediaType(content), Size: len(content)}
		if err := tx.Append(id, FileStored{Name: file.Name, MediaType: file.MediaType, Size: file.Size}); err != nil {
			return err
		}
		return s.withholdIfPrivate(tx, actor, id)
	})
	return file, created, err
}

// detectMediaType is http.DetectContentType without parameters. It also recognizes SVG, and takes Ogg for audio.
func detectMediaType(content []byte) string {
	mediaType, _, _ := strings.Cut(http.DetectContentType(content), ";")
	switch {
	case (mediaType == "text/xml" || mediaType == "text/plain") && looksLikeSVG(content):
		return "image/svg+xml"
	case mediaType == "application/ogg":
		return "audio/ogg"
	default:
		return mediaType
	}
}

func looksLikeSVG(content []byte) bool {
	start := bytes.TrimSpace(content[:min(len(content), 512)])
	return bytes.HasPrefix(start, []byte("<")) && bytes.Contains(start, []byte("<svg"))
}

// FindFile reads what is known of an upload. One that the reader may not see is not found.
func FindFile(r store.Reader, project, id string) (File, bool, error) {
	const query = "SELECT id, name, media_type, size FROM files WHERE project = ? AND id = ?"
	file, found, err := store.One(r, scanFile, query, project, id)
	if err != nil || !found {
		return File{}, false, err
	}
	hidden, err := store.HiddenAmong(r, project, id)
	if err != nil || hidden[id] {
		return File{}, false, err
	}
	return file, true, nil
}

func scanFile(row store.Row) (File, error) {
	var file File
	err := row.Scan(&file.ID, &file.Name, &file.MediaType, &file.Size)
	return file, err
}

// ReadFile returns an upload with its content.
func (s *Service) ReadFile(ctx context.Context, actor policy.Actor, id string) (file File, content []byte, err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		var found bool
		file, found, err = FindFile(r, actor.Project, id)
		if err != nil {
			return err
		}
		if !found {
			return problem.Missing("file", id)
		}
		content, found, err = store.Body(r, actor.Project, id, digestPrefix+id)
		if err != nil {
			return err
		}
		if !found {
			return problem.Missing("file", id)
		}
		return nil
	})
	return file, content, err
}

func applyFile(w store.Writer, e store.Event, f FileStored) error {
	return w.Exec("INSERT INTO files VALUES (?, ?, ?, ?, ?)", e.Stream, e.Subject, f.Name, f.MediaType, f.Size)
}
