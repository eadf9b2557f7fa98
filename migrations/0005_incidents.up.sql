-- What lets a check skip work. Deleting the row only makes the next check slower.
CREATE TABLE crumbs.checks (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    secret_hash bytea NOT NULL, -- tells a changed key from edited rows
    row_groups  uuid[] NOT NULL DEFAULT '{}', -- keyed hashes of the row versions that were found intact
    objects     json,           -- the objects that the migrations install
    objects_mac uuid            -- a keyed hash of objects
);
INSERT INTO crumbs.checks (secret_hash) SELECT sha256(secret) FROM crumbs.settings;

-- An operator's reference is free text, so it stays out of the ledger.
CREATE TABLE crumbs.incidents (
    entry bigint PRIMARY KEY, -- the ledger entry that closed the incident
    ref   text NOT NULL
);
ALTER TABLE crumbs.incidents ALTER ref SET STATISTICS 0;

UPDATE crumbs.schema_migrations SET dirty = false;
