-- What each phone's latest export showed of its own purging. A row expires with
-- the last day that the phone wrote.
CREATE TABLE crumbs.phones (
    id            bigint PRIMARY KEY, -- a keyed hash
    person        uuid NOT NULL,      -- a keyed hash
    day           date NOT NULL,
    expires_at    timestamptz NOT NULL,
    last_write    timestamptz NOT NULL,
    days          bigint NOT NULL,
    no_expiry     bigint NOT NULL,
    kept_expired  bigint NOT NULL,
    expired_since bigint NOT NULL
);
ALTER TABLE crumbs.phones
    ALTER id SET STATISTICS 0, ALTER person SET STATISTICS 0, ALTER day SET STATISTICS 0,
    ALTER expires_at SET STATISTICS 0, ALTER last_write SET STATISTICS 0, ALTER days SET STATISTICS 0,
    ALTER no_expiry SET STATISTICS 0, ALTER kept_expired SET STATISTICS 0, ALTER expired_since SET STATISTICS 0;

UPDATE crumbs.schema_migrations SET dirty = false;
