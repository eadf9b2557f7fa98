-- What retractions took from each day, so that an unattended run does not bring it back.
CREATE TABLE crumbs.retracted_days (
    token       uuid PRIMARY KEY,     -- a keyed hash of the day's id
    marks       integer[] NOT NULL,   -- short keyed hashes of its points and zones, sorted
    valid_until timestamptz NOT NULL  -- when the day has expired in every zone
);
ALTER TABLE crumbs.retracted_days ALTER token SET STATISTICS 0, ALTER marks SET STATISTICS 0;

UPDATE crumbs.schema_migrations SET dirty = false;
