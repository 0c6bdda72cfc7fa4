package web_test

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/webtest"
)

type exportedLine struct {
	store.Event
	Stream, Description string
}

func exportedLines(t *testing.T, body string) (lines []exportedLine) {
	t.Helper()
	for text := range strings.Lines(body) {
		var line exportedLine
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, line)
	}
	return lines
}

// hashAfter follows docs/audit.md, and shares no code with the store.
func (l exportedLine) hashAfter(previous []byte) []byte {
	sum := sha256.New()
	_ = binary.Write(sum, binary.BigEndian, []int64{l.Seq, l.Time.UnixMicro(), int64(l.Version)})
	for _, field := range []string{string(previous), l.Stream, l.Type, l.Actor, l.Subject, string(l.Data)} {
		_ = binary.Write(sum, binary.BigEndian, int64(len(field)))
		_, _ = io.WriteString(sum, field)
	}
	return sum.Sum(nil)
}

func addComments(s *webtest.Site, subject string, count int) {
	comment := func(tx *store.Tx) error {
		for i := range count {
			if err := tx.Append(subject, review.Commented{Text: fmt.Sprint("remark ", i)}); err != nil {
				return err
			}
		}
		return nil
	}
	s.OK(s.Store.Do(s.T.Context(), store.Command{Stream: s.Project, Actor: "person:sam", Run: comment}))
}

func TestAnExportIsEnoughToCheckTheChain(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		asked := s.Submit(s.Agent("payer"), review.Request{Key: "k", Title: `<b>"Tom" & Jerry</b> ✓`})
		addComments(s, asked.ID, 1100)
		viewer := s.SignedIn(s.Person("vera", policy.Viewer))
		lines := exportedLines(t, viewer.Get("/audit/export?format=jsonl").Want(http.StatusOK).Body)
		if len(lines) != len(s.Events("")) || !strings.Contains(lines[0].Description, "Jerry") {
			t.Fatalf("got %d lines, starting with %+v", len(lines), lines[0])
		}
		var previous []byte
		for _, line := range lines {
			previous = line.hashAfter(previous)
			if !slices.Equal(previous, line.Hash) {
				t.Fatalf("event %d does not match its hash", line.Seq)
			}
		}
	})
}

func TestAnExportHasTheFiltersAndLimitsOfTheAuditPage(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		addComments(s, "first", 1)
		s.Clock.Advance(24 * time.Hour)
		addComments(s, `=HYPERLINK("x")`, 2)
		s.AddProject("other").Person("outsider", policy.Admin)
		admin := s.SignedIn(s.Person("dana", policy.Admin))
		for query, want := range map[string]int{
			"":                3,
			"type=review.":    3,
			"type=action.":    0,
			"actor=sam":       3,
			"actor=s_m":       0,
			"subject=first":   1,
			"to=2027-01-05":   1,
			"from=2027-01-06": 2,
		} {
			if got := len(exportedLines(t, admin.Get("/audit/export?"+query).Want(http.StatusOK).Body)); got != want {
				t.Errorf("%s gives %d events, want %d", query, got, want)
			}
		}
		sheet := admin.Get("/audit/export?format=csv").Want(http.StatusOK)
		rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(sheet.Body, "\ufeff"))).ReadAll()
		if err != nil || len(rows) != 4 || rows[2][6] != `'=HYPERLINK("x")` ||
			!strings.Contains(sheet.Header.Get("Content-Disposition"), "default-audit-2027-01-06.csv") {
			t.Errorf("the sheet is %q, %v", rows, err)
		}

		accounts := admin.Get("/audit/export?log=accounts").Want(http.StatusOK, "dana").Body
		if strings.Contains(accounts, "outsider") {
			t.Error("the export shows another project's people")
		}
		s.SignedIn(s.Person("vera", policy.Viewer)).Get("/audit/export?log=accounts").Want(http.StatusForbidden)
		for _, query := range []string{"format=xml", "from=yesterday", "actor=%00"} {
			admin.Get("/audit/export?" + query).Want(http.StatusUnprocessableEntity)
		}
	})
}

func TestAnExportThatFailsCannotPassForAWholeOne(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	addComments(s, "subject", 700)
	browser := http.Client{Jar: s.SignedIn(s.Person("vera", policy.Viewer)).Jar}
	damage := func(statement string) {
		s.OK(s.Store.Do(t.Context(), store.Command{
			Stream: s.Project,
			Run:    func(tx *store.Tx) error { return tx.Exec(statement) },
		}))
	}
	damage("UPDATE events SET data = '{' || data WHERE seq = 600")
	defer damage("UPDATE events SET data = substr(data, 2) WHERE seq = 600")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/audit/export", nil)
	s.OK(err)
	response, err := browser.Do(request)
	s.OK(err)
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err == nil {
		t.Errorf("%d bytes came as if they were all", len(body))
	}
}
