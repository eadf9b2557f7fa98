-- Where imports keep unpacked copies of their input. A row that stays is that of
-- an import which was killed.
CREATE TABLE crumbs.temp_folders (
    host    text NOT NULL,
    path    text NOT NULL,
    pid     integer NOT NULL,
    made_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (host, path)
);

UPDATE crumbs.schema_migrations SET dirty = false;
