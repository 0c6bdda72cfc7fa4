-- +goose Up
-- record is the allowance as it was given. in_force_until is when it expires, or 0 once something has ended it.
CREATE TABLE allowances (
    project        TEXT COLLATE "C" NOT NULL,
    id             TEXT COLLATE "C" NOT NULL,
    seq            BIGINT NOT NULL,
    run_id         TEXT COLLATE "C" NOT NULL,
    in_force_until BIGINT NOT NULL,
    used           BIGINT NOT NULL,
    spent          BIGINT NOT NULL,
    ended_at       BIGINT NOT NULL,
    ending         TEXT COLLATE "C" NOT NULL,
    revoked        BIGINT NOT NULL,
    record         TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE INDEX allowances_in_order ON allowances (project, seq);
CREATE INDEX allowances_by_run ON allowances (project, run_id, in_force_until);
CREATE INDEX allowances_in_force ON allowances (project, in_force_until) WHERE in_force_until > 0;
