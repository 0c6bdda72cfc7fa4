package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/web/webtest"
)

// manualSeed is the database that every page starts from. It is made once, and each page gets a copy.
type manualSeed struct {
	once             sync.Once
	dir              string
	dana, lee, agent string // tokens
}

func (s *manualSeed) copyTo(t *testing.T, dir string) {
	s.once.Do(func() {
		db := installation{"--data", s.dir}
		s.dana, s.lee = db.person(t, "dana", "admin"), db.person(t, "lee", "admin")
		s.agent = db.run(t, "token", "create", "agent", "--role", "agent")
	})
	noError(t, os.CopyFS(dir, os.DirFS(s.dir)))
}

// manualReader follows one page in one bash, in an empty folder, beside a running server.
//
// The server has two admins and an agent. $SLUICE_TOKEN and $PERSONAL_TOKEN are dana's token, $LEE_TOKEN is lee's,
// and $AGENT_TOKEN is the agent's. $SLUICE_URL and $SLUICE_DATA are set, and $REPOSITORY is the clone.
// Methods name a block by some text that it holds.
type manualReader struct {
	t    *testing.T
	dir  string // the folder in which the commands run
	page manualPage
	seed *manualSeed

	// empty, if a script sets it first, starts the page with no server, no database and no token.
	empty bool

	replacements []string
	shell        *manualShell
}

func newManualReader(t *testing.T, page manualPage, seed *manualSeed) *manualReader {
	return &manualReader{t: t, dir: t.TempDir(), page: page, seed: seed}
}

// bash starts the shell and the server when they are first needed.
func (r *manualReader) bash() *manualShell {
	r.t.Helper()
	if r.shell != nil {
		return r.shell
	}
	r.shell = startManualShell(r.t, r.dir)
	r.replace(defaultListen, r.shell.address)
	r.set("REPOSITORY", must(filepath.Abs("../.."))(r.t))
	if r.empty {
		return r.shell
	}
	data := filepath.Join(r.dir, "sluice-data")
	r.seed.copyTo(r.t, data)
	r.set("SLUICE_DATA", data, "SLUICE_URL", r.url(), "SLUICE_TOKEN", r.seed.dana,
		"PERSONAL_TOKEN", r.seed.dana, "LEE_TOKEN", r.seed.lee, "AGENT_TOKEN", r.seed.agent)
	r.sh("sluice serve")
	return r.shell
}

func (r *manualReader) url() string { return "http://" + r.bash().address }

// sh runs commands of the test's own in the page's shell.
func (r *manualReader) sh(commands string) manualOutput {
	r.t.Helper()
	return r.bash().start(commands, false)()
}

// set exports variables, given as pairs of name and value.
func (r *manualReader) set(pairs ...string) {
	r.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		r.sh("export " + pair[0] + "='" + strings.ReplaceAll(pair[1], "'", `'\''`) + "'")
	}
}

// asAgent puts the agent's token in $SLUICE_TOKEN, and asAdmin puts dana's back.
func (r *manualReader) asAgent() { r.sh("export SLUICE_TOKEN=$AGENT_TOKEN") }
func (r *manualReader) asAdmin() { r.sh("export SLUICE_TOKEN=$PERSONAL_TOKEN") }

// api calls the server as dana.
func (r *manualReader) api() *webtest.Caller {
	url := r.url()
	return webtest.NewCaller(r.t, url, r.seed.dana)
}

// approve waits for a pending review, and approves it as lee.
func (r *manualReader) approve() {
	r.t.Helper()
	review := r.pending()
	ballot := client.Ballot{Choice: "approve", Revision: review.Revision}
	must(client.New(r.url(), r.seed.lee).Decide(r.t.Context(), review.ID, ballot))(r.t)
}

// pending waits until the queue has a review, and returns the first.
func (r *manualReader) pending() (first client.Review) {
	r.t.Helper()
	url := r.url()
	lee := client.New(url, r.seed.lee)
	testenv.Eventually(r.t, "a pending review", func() bool {
		r.shell.mustBeAlive()
		for review, err := range lee.Reviews(r.t.Context(), client.ReviewFilter{}) {
			noError(r.t, err)
			first = review
			return true
		}
		return false
	})
	return first
}

// replace changes a text, such as a fixed port or a date, in every block that is used from now on.
func (r *manualReader) replace(old, replacement string) {
	r.replacements = append(r.replacements, old, replacement)
}

// standIn serves a handler on loopback, in place of an outside address that the page names.
func (r *manualReader) standIn(address string, handle http.HandlerFunc) {
	server := httptest.NewServer(handle)
	r.t.Cleanup(server.Close)
	r.replace(address, server.URL)
}

// take returns the first unused block that holds the text. The caller must then run it or check it.
func (r *manualReader) take(holding string) string {
	r.t.Helper()
	block := r.find(holding, func(*manualBlock) bool { return true })
	block.covered = true
	return block.text
}

// save writes a block that is not sh to a file in the page's folder. The script must see that a command reads it.
func (r *manualReader) save(holding, name string) {
	r.t.Helper()
	r.bash()
	r.write(name, r.use(r.find(holding, func(block *manualBlock) bool { return block.language != "sh" })))
}

// write makes a file in the page's folder.
func (r *manualReader) write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.dir, name)
	noError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	noError(r.t, os.WriteFile(path, []byte(content), 0o600))
}

// run runs the sh blocks up to and including the next one that holds the text, and returns what that one printed.
func (r *manualReader) run(holding string) manualOutput {
	r.t.Helper()
	return r.start(holding)()
}

// start is run for a block that waits for a person. Play the person, and then call wait.
func (r *manualReader) start(holding string) (wait func() manualOutput) {
	r.t.Helper()
	block := r.runBefore(holding)
	return r.bash().start(r.use(block), false)
}

// runRefused is run for a block that shows a refusal: one of its commands must fail.
func (r *manualReader) runRefused(holding string) manualOutput {
	r.t.Helper()
	block := r.runBefore(holding)
	return r.bash().start(r.use(block), true)()
}

// runBefore runs the sh blocks before the next one that holds the text, and returns that one.
func (r *manualReader) runBefore(holding string) *manualBlock {
	r.t.Helper()
	wanted := r.find(holding, func(block *manualBlock) bool { return block.language == "sh" })
	r.runBlocks(r.page.blocks[:slices.Index(r.page.blocks, wanted)])
	return wanted
}

// runRest runs the sh blocks that are left, and returns what they printed.
func (r *manualReader) runRest() manualOutput {
	r.t.Helper()
	return r.runBlocks(r.page.blocks)
}

func (r *manualReader) runBlocks(blocks []*manualBlock) manualOutput {
	r.t.Helper()
	all := manualOutput{t: r.t}
	for _, block := range blocks {
		if block.language == "sh" && !block.covered {
			all.text += r.bash().start(r.use(block), false)().text
		}
	}
	return all
}

func (r *manualReader) find(holding string, fits func(*manualBlock) bool) *manualBlock {
	r.t.Helper()
	for _, block := range r.page.blocks {
		if !block.covered && fits(block) && strings.Contains(block.text, holding) {
			return block
		}
	}
	r.t.Fatalf("%s has no unused block of that kind that holds %q", r.page.path, holding)
	return nil
}

var hostInURL = regexp.MustCompile(`\b[a-z]+://(?:[^/\s@]*@)?([\w.-]+)`)

// use returns a block's text with the replacements made. It refuses an outside host, which no test may call.
func (r *manualReader) use(block *manualBlock) string {
	r.t.Helper()
	block.covered = true
	text := strings.NewReplacer(r.replacements...).Replace(block.text)
	for _, match := range hostInURL.FindAllStringSubmatch(text, -1) {
		if match[1] != "127.0.0.1" && match[1] != "localhost" {
			r.t.Fatalf("%s:%d names %s; point it at loopback with standIn or replace", r.page.path, block.line, match[0])
		}
	}
	return text
}

// manualOutput is what some commands wrote to stdout and stderr.
type manualOutput struct {
	t    *testing.T
	text string
}

// prints checks that the output holds each text.
func (o manualOutput) prints(texts ...string) {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.text, text) {
			o.t.Errorf("it did not print %q:\n%s", text, o.text)
		}
	}
}

// find returns the last group of the pattern's first match.
func (o manualOutput) find(pattern string) string {
	o.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(o.text)
	if match == nil {
		o.t.Fatalf("it printed nothing like %s:\n%s", pattern, o.text)
	}
	return match[len(match)-1]
}
