package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/checkpoint"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestTheServerSendsACheckpointThatVerifies(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	key, saved := filepath.Join(dir, "checkpoint.key"), filepath.Join(dir, "checkpoints")
	mustRun(t, "audit", "keygen", key)
	w := queuetest.New(t, storetest.SQLite(t))
	w.Clock.Advance(time.Since(w.Clock.Now())) // The server goes by the real clock.
	receiver := notifytest.NewReceiver(t)
	must(w.Notifications.Add(t.Context(), w.Local(), "auditor", receiver.As(outbound.Webhook)))(t)
	here := installation{"--data", w.Database.Options.Dir}
	here.serve(t, "--checkpoint-key", key)

	var signed checkpoint.Signed
	noError(t, json.Unmarshal(receiver.Await(1)[0].Data, &signed))
	noError(t, os.WriteFile(saved, []byte(signed.Text), 0o600))
	said := here.run(t, "verify", "--checkpoint", saved, "--public-key", key+".pub")
	if !strings.Contains(said, "events 1 to 1 of default match") {
		t.Errorf("verify said %s", said)
	}
	if mode := must(os.Stat(key))(t).Mode().Perm(); mode != 0o600 {
		t.Errorf("the key's mode is %v", mode)
	}
}
