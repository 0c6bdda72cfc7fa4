package queue

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"io"
	"iter"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/spreadsheet"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// ExportFormat is how an export is written. It is also the file's extension.
type ExportFormat string

// The formats.
const (
	JSONLines ExportFormat = "jsonl"
	CSV       ExportFormat = "csv"
)

// Export asks for events of the actor's project, or of the accounts log.
type Export struct {
	store.Search
	Accounts bool
	Format   ExportFormat
}

// ExportLog checks the request, and returns a function that writes every matching event, oldest first.
// That holds one page in memory however long the log is.
func (q *Queue) ExportLog(
	ctx context.Context, actor policy.Actor, export Export,
) (write func(io.Writer) error, err error) {
	permission := policy.View
	if export.Accounts {
		permission = policy.Audit
	}
	var entries iter.Seq2[Entry, error]
	err = q.Guard.Read(ctx, actor, permission, func(r store.Reader) (err error) {
		if err := export.validate(); err != nil {
			return err
		}
		entries, err = q.exportedEntries(r, actor, export)
		return err
	})
	if err != nil {
		return nil, err
	}
	if export.Format == CSV {
		return func(out io.Writer) error { return writeCSV(out, entries) }, nil
	}
	return func(out io.Writer) error { return writeJSONLines(out, entries) }, nil
}

func (q *Queue) exportedEntries(r store.Reader, actor policy.Actor, export Export) (iter.Seq2[Entry, error], error) {
	everything := func(store.Event) bool { return true }
	if !export.Accounts {
		search, err := withKeys(r, actor.Project, export.Search)
		if err != nil {
			return nil, err
		}
		return q.entries(store.ScanLog(r, actor.Project, search), everything), nil
	}
	events := store.ScanLog(r, account.Stream, export.Search)
	if actor.Kind == policy.Local { // The command line can read the whole database anyway.
		return q.entries(events, everything), nil
	}
	ours, err := aboutProject(r, actor.Project)
	if err != nil {
		return nil, err
	}
	return q.entries(events, ours), nil
}

func (e Export) validate() error {
	return cmp.Or(
		checkDays(e.Search),
		check.OneOf("format", e.Format, JSONLines, CSV), check.Line("type", e.TypePrefix, check.MaxKey),
		check.Line("actor", e.ActorName, check.MaxKey), check.Text("subject", e.Subject, check.MaxNote),
	)
}

func (q *Queue) entries(events iter.Seq2[store.Event, error], shown func(store.Event) bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for e, err := range events {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			if shown(e) && !yield(Entry{Event: e, Description: q.Store.Schema().Describe(e)}, nil) {
				return
			}
		}
	}
}

// exportedEvent has every field that the hash covers, and Data byte for byte, so that a reader can check the chain.
type exportedEvent struct {
	Stream string `json:"stream"`
	store.Event
	Description string `json:"description"`
}

func newLineEncoder(out io.Writer) *json.Encoder {
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	return lines
}

func writeJSONLines(out io.Writer, entries iter.Seq2[Entry, error]) error {
	buffered := bufio.NewWriter(out)
	lines := newLineEncoder(buffered)
	for entry, err := range entries {
		if err != nil {
			return err
		}
		if err := lines.Encode(exportedEvent{entry.Stream, entry.Event, entry.Description}); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

func writeCSV(out io.Writer, entries iter.Seq2[Entry, error]) error {
	sheet, err := spreadsheet.NewWriter(out,
		"stream", "seq", "time", "type", "version", "actor", "subject", "description", "data", "hash")
	if err != nil {
		return err
	}
	for e, err := range entries {
		if err != nil {
			return err
		}
		err = sheet.Write(e.Stream, e.Seq, e.Time, e.Type, e.Version, e.Actor, e.Subject, e.Description,
			string(e.Data), hex.EncodeToString(e.Hash))
		if err != nil {
			return err
		}
	}
	return sheet.Close()
}
