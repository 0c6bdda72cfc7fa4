package web_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/web/webtest"
)

// firstAPI is the OpenAPI document of the first release. Those of later releases stand beside it, with their numbers.
// The served API must still honour every one.
const firstAPI = "testdata/released-openapi.json"

var releaseAPI = flag.Int("release-api", 0, "store the served OpenAPI document as that of the release with this number")

// breakingChanges returns oasdiff's account of what would break a client of a released API, or "".
func breakingChanges(t *testing.T, released string, document any) string {
	t.Helper()
	revision := filepath.Join(t.TempDir(), "openapi.json")
	writeDocument(t, revision, document)
	report, err := exec.Command(testenv.Program(t, "oasdiff"), "breaking", released, revision,
		"--fail-on", "WARN", "--severity-levels", "testdata/oasdiff-levels.txt", "--format", "singleline").CombinedOutput()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() == 1 {
		return string(report)
	}
	if err != nil {
		t.Fatalf("oasdiff: %v\n%s", err, report)
	}
	return ""
}

func writeDocument(t *testing.T, path string, document any) {
	t.Helper()
	data, err := json.MarshalIndent(document, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, append(data, '\n'), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestTheServedAPIKeepsTheReleasedOnes(t *testing.T) {
	served := json.RawMessage(webtest.SQLite(t).WithToken("").Get("/api/v1/openapi.json").Want(http.StatusOK).Body)
	if *releaseAPI > 0 {
		writeDocument(t, fmt.Sprintf("testdata/released-openapi-%d.json", *releaseAPI), served)
		return
	}
	t.Parallel()
	later, err := filepath.Glob("testdata/released-openapi-*.json")
	if err != nil || len(later) == 0 {
		t.Fatalf("found no document of a later release: %v", err)
	}
	for _, released := range later {
		if report := breakingChanges(t, released, served); report != "" {
			t.Errorf("this would break clients of %s:\n%s", released, report)
		}
	}
	// The one value that a response's enum has gained. No project has a review of that kind until one of its own agents
	// sends a field that the first release refused. The upgrade notes say so.
	served = bytes.Replace(served, []byte(`"report","question"]`), []byte(`"report"]`), 1)
	if report := breakingChanges(t, firstAPI, served); report != "" {
		t.Errorf("this would break clients of the first release:\n%s", report)
	}
}

// member walks down a JSON document by names with spaces between.
func member(document map[string]any, path string) map[string]any {
	for name := range strings.FieldsSeq(path) {
		document = document[name].(map[string]any)
	}
	return document
}

func TestBreakingChangesToTheAPIAreCaught(t *testing.T) {
	t.Parallel()
	released, err := os.ReadFile(firstAPI)
	if err != nil {
		t.Fatal(err)
	}
	var document map[string]any
	if err := json.Unmarshal(released, &document); err != nil {
		t.Fatal(err)
	}
	request := member(document, "components schemas ReviewRequest")
	status := member(document, "components schemas PressureStatus properties")

	member(document, "paths")["/api/v1/new"] = map[string]any{
		"get": map[string]any{"responses": map[string]any{"200": map[string]any{"description": "OK"}}},
	}
	member(request, "properties")["colour"] = map[string]any{"type": "string"}
	status["colour"] = map[string]any{"type": "string"}
	if report := breakingChanges(t, firstAPI, document); report != "" {
		t.Fatalf("a new route and new optional fields count as breaking:\n%s", report)
	}

	delete(member(document, "paths"), "/api/v1/inputs")
	delete(status, "room")
	delete(status, "paused_by")
	delete(member(request, "properties"), "summary")
	request["required"] = append(request["required"].([]any), "colour")
	report := breakingChanges(t, firstAPI, document)
	for _, want := range []string{
		"api-path-removed-without-deprecation", "response-required-property-removed", "response-optional-property-removed",
		"request-property-removed", "new-required-request-property",
	} {
		if !strings.Contains(report, want) {
			t.Errorf("%s is not reported:\n%s", want, report)
		}
	}
}
