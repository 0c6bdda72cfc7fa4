package queue_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store/storetest"
)

var makeFormat = flag.Int("make-format", 0, "write testdata/format-N.db.gz; never give the number of a released one")

// TestMakeStoredDatabase checks that the story makes every type of event. With -make-format it also stores the
// resulting database in testdata, where the upgrade tests of all later versions will open it.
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

	backup := must(os.ReadFile(backUp(f.World)))
	var compressed bytes.Buffer
	writer := must(gzip.NewWriterLevel(&compressed, gzip.BestCompression))
	f.do(writer.Write(backup))
	f.OK(writer.Close())
	f.OK(os.MkdirAll("testdata", 0o750))
	f.OK(os.WriteFile(fmt.Sprintf("testdata/format-%d.db.gz", *makeFormat), compressed.Bytes(), 0o600))
}
