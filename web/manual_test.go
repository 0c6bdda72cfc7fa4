package web_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheManualAndTheAlertRulesNameRealMetrics(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	scrape := busyScrape(s).Get("/metrics").Want(http.StatusOK).Body
	manual, err := os.ReadFile("../docs/operations.md")
	s.OK(err)
	rules, err := os.ReadFile("../docs/deploy/alerts.yaml")
	s.OK(err)
	for _, name := range regexp.MustCompile(`\bsluice_[a-z_]+`).FindAllString(string(rules), -1) {
		if !strings.Contains(scrape, "\n"+name) {
			t.Errorf("the rules use %s, which is not served", name)
		}
	}
	for _, name := range regexp.MustCompile(`# TYPE (sluice_\w+)`).FindAllStringSubmatch(scrape, -1) {
		if !strings.Contains(string(manual), "`"+name[1]) {
			t.Errorf("docs/operations.md leaves out %s", name[1])
		}
	}
}
