package web

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/views"
)

// exportStallTimeout is how long a download may stall. One that keeps moving may take any time.
const exportStallTimeout = time.Minute

var exportTypes = map[queue.ExportFormat]string{
	queue.JSONLines: "application/jsonl; charset=utf-8",
	queue.CSV:       "text/csv; charset=utf-8",
}

func (s *Server) exportAudit(v *visit) error {
	filter, search, err := v.auditSearch()
	if err != nil {
		return err
	}
	search.Seq = int64(v.number("seq"))
	export := queue.Export{
		Search:   search,
		Accounts: filter.Log == views.AccountsLog,
		Format:   cmp.Or(queue.ExportFormat(v.field("format")), queue.JSONLines),
	}
	write, err := s.q.ExportLog(v.ctx, v.actor, export)
	if err != nil {
		return err
	}
	name := v.actor.Project + "-audit"
	if export.Accounts {
		name = v.actor.Project + "-accounts"
	}
	filename := fmt.Sprintf("%s-%s.%s", name, v.frame.Now.Format(time.DateOnly), export.Format)
	return v.download(filename, exportTypes[export.Format], write)
}

// download streams a file of any length. If write fails, the response is broken off.
func (v *visit) download(filename, mediaType string, write func(io.Writer) error) error {
	v.Response().Header().Set("Content-Type", mediaType)
	v.Response().Header().Set("Content-Disposition", `attachment; filename="`+filename+`"`)
	v.Response().WriteHeader(http.StatusOK)
	out := longDownload{v.Response(), http.NewResponseController(v.Response())}
	if err := write(out); err != nil {
		v.server.q.Store.Logger().Warn("an export was cut short", "error", err)
		return out.abort()
	}
	return nil
}

// longDownload moves the response's deadline forward at each write.
type longDownload struct {
	io.Writer
	control *http.ResponseController
}

func (d longDownload) Write(data []byte) (int, error) {
	_ = d.control.SetWriteDeadline(time.Now().Add(exportStallTimeout)) // a writer with no deadline needs none moved
	return d.Writer.Write(data)
}

// abort sets a deadline in the past. The response is then left without its end,
// so the client cannot mistake half a log for the whole.
func (d longDownload) abort() error { return d.control.SetWriteDeadline(time.Unix(1, 0)) }
