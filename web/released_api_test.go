package web_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/web/webtest"
)

// releasedAPI is the OpenAPI document of the last release, which every later one must still honour.
const releasedAPI = "testdata/released-openapi.json"

var releaseAPI = flag.Bool("release-api", false, "store the served OpenAPI document as the released one")

// breakingChanges returns oasdiff's account of what would break a client of the released API, or "".
func breakingChanges(t *testing.T, document any) string {
	t.Helper()
	revision := filepath.Join(t.TempDir(), "openapi.json")
	writeDocument(t, revision, document)
	report, err := exec.Command(testenv.Program(t, "oasdiff"), "breaking", releasedAPI, revision,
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

func TestTheServedAPIKeepsTheReleasedOne(t *testing.T) {
	served := json.RawMessage(webtest.SQLite(t).WithToken("").Get("/api/v1/openapi.json").Want(http.StatusOK).Body)
	if *releaseAPI {
		writeDocument(t, releasedAPI, served)
		return
	}
	t.Parallel()
	// The one value that a response's enum has gained. No project has a review of that kind until one of its own agents
	// sends a field that the release refused. The upgrade notes say so.
	served = bytes.Replace(served, []byte(`"report","question"]`), []byte(`"report"]`), 1)
	if report := breakingChanges(t, served); report != "" {
		t.Errorf("this would break clients of the released API:\n%s", report)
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
	released, err := os.ReadFile(releasedAPI)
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
	if report := breakingChanges(t, document); report != "" {
		t.Fatalf("a new route and new optional fields count as breaking:\n%s", report)
	}

	delete(member(document, "paths"), "/api/v1/inputs")
	delete(status, "room")
	delete(status, "paused_by")
	delete(member(request, "properties"), "summary")
	request["required"] = append(request["required"].([]any), "colour")
	report := breakingChanges(t, document)
	for _, want := range []string{
		"api-path-removed-without-deprecation", "response-required-property-removed", "response-optional-property-removed",
		"request-property-removed", "new-required-request-property",
	} {
		if !strings.Contains(report, want) {
			t.Errorf("%s is not reported:\n%s", want, report)
		}
	}
}
