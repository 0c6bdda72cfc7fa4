package web

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/wire"
)

// The server keeps no statement. A preview carries its file in a hidden field, so that it can be read again with other
// columns, or after a correction.

var errPreviewDamaged = problem.New(problem.Malformed, "malformed",
	"the preview did not come back whole; upload the statement again")

// carriesStatement reports whether the form is a preview's, with the file in it.
func (v *visit) carriesStatement() bool { return v.field("file_again") != "" }

// statement reads the form of an upload or of a preview, and returns the file's name too.
func (v *visit) statement() (statement gate.Statement, filename string, err error) {
	statement.Vendor = v.field("vendor")
	if until := v.field("complete_until"); until != "" {
		statement.CompleteUntil, err = parseFormTime(until)
		if err != nil {
			return statement, "", problem.Field("complete_until", "must be a time in UTC, such as 2027-01-05T17:00")
		}
	}
	if v.carriesStatement() {
		statement.Mapping = v.mapping()
		statement.File, err = unpackFile(v.field("file_again"))
		return statement, v.field("filename"), err
	}
	file, header, err := v.Request().FormFile("file")
	if err != nil {
		return statement, "", problem.Field("file", "is required: choose the statement")
	}
	defer file.Close()
	statement.File, err = io.ReadAll(file)
	return statement, header.Filename, err
}

// parseFormTime reads the value of a datetime-local input, which browsers send with or without seconds.
func parseFormTime(text string) (time.Time, error) {
	if at, err := time.Parse("2006-01-02T15:04:05", text); err == nil {
		return at, nil
	}
	return time.Parse("2006-01-02T15:04", text)
}

func (v *visit) mapping() gate.Mapping {
	mapping := gate.Mapping{
		Key:       v.field("key_column"),
		Status:    v.field("status_column"),
		Amount:    v.field("amount_column"),
		Fee:       v.field("fee_column"),
		Currency:  v.field("currency_column"),
		RemoteID:  v.field("remote_id_column"),
		Sign:      v.field("sign"),
		Direction: v.field("direction"),
		Statuses:  map[string]string{},
	}
	for name := range v.Request().PostForm {
		escaped, isMeaning := strings.CutPrefix(name, views.MeaningField)
		if word, err := url.QueryUnescape(escaped); isMeaning && err == nil {
			mapping.Statuses[word] = v.field(name)
		}
	}
	return mapping
}

// readAs sums up all that a person can change on a preview and that would give other findings.
func readAs(vendor string, mapping gate.Mapping) string { return store.SeenAs([]any{vendor, mapping}) }

// proposals reads rows that the preview sent back. A missing field holds none.
func (v *visit) proposals(name string) (proposals []gate.Proposal, err error) {
	if text := v.field(name); text != "" && json.Unmarshal([]byte(text), &proposals) != nil {
		return nil, errPreviewDamaged
	}
	return proposals, nil
}

func packFile(file []byte) (string, error) {
	compressed, err := compress(file)
	return base64.RawURLEncoding.EncodeToString(compressed), err
}

func unpackFile(packed string) ([]byte, error) {
	inflated, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(packed)))
	if err != nil {
		return nil, errPreviewDamaged
	}
	file, err := io.ReadAll(io.LimitReader(inflated, wire.MaxFile+1))
	if err != nil || len(file) > wire.MaxFile {
		return nil, errPreviewDamaged
	}
	return file, nil
}
