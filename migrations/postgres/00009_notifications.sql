-- +goose Up
CREATE TABLE channels (
    project   TEXT COLLATE "C" NOT NULL,
    name      TEXT COLLATE "C" NOT NULL,
    kind      TEXT COLLATE "C" NOT NULL,
    since_seq BIGINT NOT NULL,
    disabled  BIGINT NOT NULL,
    reason    TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, name)
);

-- The rest is outside the log: a rebuild leaves it alone, and so sends nothing again.
-- A channel's address and secrets. It sends one delivery at a time, and none before free_at.
CREATE TABLE destinations (
    project TEXT COLLATE "C" NOT NULL,
    channel TEXT COLLATE "C" NOT NULL,
    record  TEXT COLLATE "C" NOT NULL,
    lease   TEXT COLLATE "C" NOT NULL,
    free_at BIGINT NOT NULL,
    PRIMARY KEY (project, channel)
);

-- The last event that has been routed.
CREATE TABLE notify_cursors (
    project TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    seq     BIGINT NOT NULL
);

CREATE TABLE deliveries (
    project   TEXT COLLATE "C" NOT NULL,
    id        TEXT COLLATE "C" NOT NULL,
    channel   TEXT COLLATE "C" NOT NULL,
    topic     TEXT COLLATE "C" NOT NULL,
    seq       BIGINT NOT NULL,
    message   TEXT COLLATE "C" NOT NULL,
    state     TEXT COLLATE "C" NOT NULL,
    attempts  BIGINT NOT NULL,
    queued_at BIGINT NOT NULL,
    due_at    BIGINT NOT NULL,
    result    TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE INDEX deliveries_by_channel ON deliveries (project, channel, id);
CREATE INDEX deliveries_by_state ON deliveries (project, state, id);
CREATE INDEX deliveries_done ON deliveries (project, queued_at) WHERE state <> 'pending';
CREATE INDEX deliveries_waiting ON deliveries (project, queued_at) WHERE state = 'pending';
CREATE INDEX deliveries_due ON deliveries (project, channel, due_at, seq, id) WHERE state = 'pending';
CREATE INDEX deliveries_in_order ON deliveries (project, channel, topic, seq) WHERE state = 'pending';

-- What waits for a channel's next digest.
CREATE TABLE digest_items (
    project TEXT COLLATE "C" NOT NULL,
    topic   TEXT COLLATE "C" NOT NULL,
    channel TEXT COLLATE "C" NOT NULL,
    seq     BIGINT NOT NULL,
    is_call BIGINT NOT NULL,
    urgency BIGINT NOT NULL,
    held_at BIGINT NOT NULL,
    item    TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, topic, channel, seq)
);
CREATE INDEX digest_items_by_age ON digest_items (project, channel, held_at);

-- The alerts that are open at PagerDuty, to be acknowledged and resolved there too.
CREATE TABLE open_pages (
    project   TEXT COLLATE "C" NOT NULL,
    channel   TEXT COLLATE "C" NOT NULL,
    topic     TEXT COLLATE "C" NOT NULL,
    dedup_key TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, channel, topic)
);
