-- The folders, buckets and gateways that runs read, with what each was last seen to
-- hold: dates by keyed hash of the employee id. A name has no login.
CREATE TABLE crumbs.sources (
    name     text PRIMARY KEY,
    read_at  timestamptz,
    failed   boolean NOT NULL DEFAULT false,
    ran_at   timestamptz NOT NULL DEFAULT 'epoch',
    contents json NOT NULL DEFAULT '{}'
);
ALTER TABLE crumbs.sources ALTER name SET STATISTICS 0, ALTER contents SET STATISTICS 0;

UPDATE crumbs.schema_migrations SET dirty = false;
