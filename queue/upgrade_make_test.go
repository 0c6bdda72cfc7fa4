package queue_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store/storetest"
)

var makeFormat = flag.Int("make-format", 0, "write testdata/format-N.*.gz; never give the number of a released one")

// TestMakeStoredDatabase checks that the story makes every type of event. With -make-format it also stores the
// resulting database and its exports in testdata, where the upgrade tests of all later versions will open them.
func TestMakeStoredDatabase(t *testing.T) {
	t.Parallel()
	f := newStoryFixture(queuetest.New(t, storetest.SQLite(t)))
	f.runChapters()
	if missing := missingKinds(f.World, f.Store.Schema().Kinds()); len(missing) > 0 {
		t.Fatalf("the story has no %v", missing)
	}
	if *makeFormat == 0 {
		return
	}

	for log, accounts := range map[string]bool{"project": false, "accounts": true} {
		export := queue.Export{Accounts: accounts, Format: queue.JSONLines}
		write := must(f.ExportLog(f.ctx, policy.LocalActor(f.dana.Project), export))
		var lines bytes.Buffer
		f.OK(write(&lines))
		f.storeCompressed(log+".jsonl", lines.Bytes())
	}
	f.storeCompressed("db", must(os.ReadFile(backUp(f.World))))
}

func (f storyFixture) storeCompressed(kind string, data []byte) {
	var compressed bytes.Buffer
	writer := must(gzip.NewWriterLevel(&compressed, gzip.BestCompression))
	f.do(writer.Write(data))
	f.OK(writer.Close())
	f.OK(os.WriteFile(fmt.Sprintf("testdata/format-%d.%s.gz", *makeFormat, kind), compressed.Bytes(), 0o600))
}
