-- Who made a ledger entry, why, and whom it concerned. The entry holds a hash of
-- the row, which a purge destroys after log_days.
CREATE TABLE crumbs.log (
    id       bigint PRIMARY KEY, -- the entry's seq
    at       timestamptz NOT NULL,
    salt     uuid NOT NULL,
    command  text NOT NULL,
    operator text NOT NULL,
    account  text NOT NULL,
    reason   text NOT NULL,
    people   uuid[] NOT NULL, -- keyed hashes
    everyone boolean NOT NULL,
    hold     bigint NOT NULL  -- the hold that the entry placed, or 0
);
CREATE INDEX ON crumbs.log (at);
ALTER TABLE crumbs.log
    ALTER salt SET STATISTICS 0, ALTER operator SET STATISTICS 0, ALTER account SET STATISTICS 0,
    ALTER reason SET STATISTICS 0, ALTER people SET STATISTICS 0;

ALTER TABLE crumbs.settings
    ADD log_days integer NOT NULL DEFAULT 365,
    ADD organization text NOT NULL DEFAULT '';

UPDATE crumbs.schema_migrations SET dirty = false;
