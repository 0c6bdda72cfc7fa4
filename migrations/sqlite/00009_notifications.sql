-- +goose Up
CREATE TABLE channels (
    project   TEXT NOT NULL,
    name      TEXT NOT NULL,
    kind      TEXT NOT NULL,
    since_seq INTEGER NOT NULL,
    disabled  INTEGER NOT NULL,
    reason    TEXT NOT NULL,
    PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;

-- The rest is outside the log: a rebuild leaves it alone, and so sends nothing again.
-- A channel's address and secrets. It sends one delivery at a time, and none before free_at.
CREATE TABLE destinations (
    project TEXT NOT NULL,
    channel TEXT NOT NULL,
    record  TEXT NOT NULL,
    lease   TEXT NOT NULL,
    free_at INTEGER NOT NULL,
    PRIMARY KEY (project, channel)
) STRICT, WITHOUT ROWID;

-- The last event that has been routed.
CREATE TABLE notify_cursors (
    project TEXT NOT NULL PRIMARY KEY,
    seq     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE deliveries (
    project   TEXT NOT NULL,
    id        TEXT NOT NULL,
    channel   TEXT NOT NULL,
    topic     TEXT NOT NULL,
    seq       INTEGER NOT NULL,
    message   TEXT NOT NULL,
    state     TEXT NOT NULL,
    attempts  INTEGER NOT NULL,
    queued_at INTEGER NOT NULL,
    due_at    INTEGER NOT NULL,
    result    TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT;
CREATE INDEX deliveries_by_channel ON deliveries (project, channel, id);
CREATE INDEX deliveries_by_state ON deliveries (project, state, id);
CREATE INDEX deliveries_done ON deliveries (project, queued_at) WHERE state <> 'pending';
CREATE INDEX deliveries_waiting ON deliveries (project, queued_at) WHERE state = 'pending';
CREATE INDEX deliveries_due ON deliveries (project, channel, due_at, seq, id) WHERE state = 'pending';
CREATE INDEX deliveries_in_order ON deliveries (project, channel, topic, seq) WHERE state = 'pending';

-- What waits for a channel's next digest.
CREATE TABLE digest_items (
    project TEXT NOT NULL,
    topic   TEXT NOT NULL,
    channel TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    is_call INTEGER NOT NULL,
    urgency INTEGER NOT NULL,
    held_at INTEGER NOT NULL,
    item    TEXT NOT NULL,
    PRIMARY KEY (project, topic, channel, seq)
) STRICT;
CREATE INDEX digest_items_by_age ON digest_items (project, channel, held_at);

-- The alerts that are open at PagerDuty, to be acknowledged and resolved there too.
CREATE TABLE open_pages (
    project   TEXT NOT NULL,
    channel   TEXT NOT NULL,
    topic     TEXT NOT NULL,
    dedup_key TEXT NOT NULL,
    PRIMARY KEY (project, channel, topic)
) STRICT, WITHOUT ROWID;
