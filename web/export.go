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

// exportPatience is how long a download may stall. One that keeps moving may take any time.
const exportPatience = time.Minute

var exportTypes = map[queue.ExportFormat]string{queue.JSONLines: "application/jsonl; charset=utf-8", queue.CSV: "text/csv; charset=utf-8"}

func (s *Server) exportAudit(v *visit) error {
	filter, search, err := v.auditSearch()
	if err != nil {
		return err
	}
	export := queue.Export{Search: search, Accounts: filter.Log == views.AccountsLog, Format: cmp.Or(queue.ExportFormat(v.field("format")), queue.JSONLines)}
	write, err := s.q.ExportLog(v.ctx, v.actor, export)
	if err != nil {
		return err
	}
	name := v.actor.Project + "-audit"
	if export.Accounts {
		name = v.actor.Project + "-accounts"
	}
	v.Response().Header().Set("Content-Type", exportTypes[export.Format])
	v.Response().Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-%s.%s"`, name, v.frame.Now.Format(time.DateOnly), export.Format))
	v.Response().WriteHeader(http.StatusOK)
	out := longDownload{v.Response(), http.NewResponseController(v.Response())}
	if err := write(out); err != nil {
		s.q.Store.Logger().Warn("an export was cut short", "error", err)
		return out.breakOff()
	}
	return nil
}

type longDownload struct {
	io.Writer
	control *http.ResponseController
}

func (d longDownload) Write(data []byte) (int, error) {
	_ = d.control.SetWriteDeadline(time.Now().Add(exportPatience)) // a writer with no deadline needs none moved
	return d.Writer.Write(data)
}

// breakOff leaves the response without its end, so that half a log cannot pass for the whole.
func (d longDownload) breakOff() error { return d.control.SetWriteDeadline(time.Unix(1, 0)) }
