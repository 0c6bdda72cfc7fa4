package wire

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/sluice-console/sluice/policy"
)

// ParseForm reads a browser's form into the request's form fields. It reserves memory as ReadBody does.
//
// signedIn names the person who sent the form, or returns "" for a stranger. It is called only for a large form.
// A person may send MaxFile: a file, or 1 MiB of JSON after form encoding. A stranger may send MaxJSON.
func ParseForm(r *http.Request, signedIn func() string) error {
	var sender policy.Actor
	limit := int64(MaxJSON)
	if r.ContentLength > smallBody || r.ContentLength < 0 {
		if name := signedIn(); name != "" {
			sender = policy.Actor{Kind: policy.Person, Name: name}
			limit = MaxFile
		}
	}
	body, err := newUpload(r, sender, limit).read(countTextItems)
	if err != nil {
		return err
	}

	// net/http takes at most 10 MB of a form from any other kind of reader.
	r.Body = http.MaxBytesReader(nil, io.NopCloser(bytes.NewReader(body)), limit)
	if err := r.ParseForm(); err != nil {
		return Unreadable(err)
	}
	if err := r.ParseMultipartForm(limit); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return Unreadable(err)
	}
	return nil
}
