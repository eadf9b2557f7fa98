ALTER TABLE crumbs.settings
    ADD hours text NOT NULL DEFAULT 'any',
    ADD home_radius_m double precision NOT NULL DEFAULT 0,
    ADD groups json NOT NULL DEFAULT '[]', -- those that have had a policy of their own
    ADD roster_entries integer NOT NULL DEFAULT 0,
    ADD roster_has_devices boolean NOT NULL DEFAULT false,
    ADD roster_seal bigint NOT NULL DEFAULT 0;

-- A row for each id, email and device. That of a current id has the person's entry,
-- and the others point to it.
CREATE TABLE crumbs.roster (
    token    uuid PRIMARY KEY, -- a hash of the name
    entry    bytea,            -- JSON, as bytes so that no error of the server's can quote it
    owner    uuid,
    status   text,
    kept_for text              -- a stored day that keeps the entry of someone who is no longer listed
);
ALTER TABLE crumbs.roster
    ALTER token SET STATISTICS 0, ALTER entry SET STATISTICS 0, ALTER owner SET STATISTICS 0,
    ALTER status SET STATISTICS 0, ALTER kept_for SET STATISTICS 0;
CREATE INDEX ON crumbs.roster (status) WHERE status <> 'listed';

-- Days with points that the rules of collection forbid, and that a hold has kept.
CREATE TABLE crumbs.trims_due (
    day       date NOT NULL,
    person    uuid NOT NULL, -- a keyed hash
    noted_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (day, person)
);

-- Set where the bytes are those of points that the rules of collection removed.
ALTER TABLE crumbs.unfinished_writes ADD trimmed_at timestamptz;

-- Whose terms became stricter, so that the raw files with their days can follow.
CREATE TABLE crumbs.tightenings (
    made_at        timestamptz NOT NULL,
    retention_days integer NOT NULL, -- 0 for the rules of collection
    people         bytea NOT NULL,   -- keyed hashes, in order
    id             uuid PRIMARY KEY DEFAULT gen_random_uuid()
);

UPDATE crumbs.schema_migrations SET dirty = false;
