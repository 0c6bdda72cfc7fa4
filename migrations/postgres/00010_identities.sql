-- +goose Up
-- Whom an identity provider's subject stands for.
CREATE TABLE identities (
    issuer  TEXT COLLATE "C" NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    person  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (issuer, subject)
);
CREATE UNIQUE INDEX one_identity_for_a_person ON identities (person);
