-- Where backups are kept. The id is that in the backup's manifest.
CREATE TABLE crumbs.backups (
    id         text NOT NULL,
    place      text NOT NULL,
    recipients text[] NOT NULL, -- age public keys; none for a backup in the clear
    PRIMARY KEY (id, place)
);

-- What the last refresh left in a backup, for the hosts that cannot reach it:
-- counts, times and keyed hashes. Backups leave this table out, as each refresh changes it.
CREATE TABLE crumbs.backup_summaries (
    id      text NOT NULL,
    place   text NOT NULL,
    summary json NOT NULL,
    PRIMARY KEY (id, place)
);
ALTER TABLE crumbs.backup_summaries ALTER summary SET STATISTICS 0;

ALTER TABLE crumbs.inboxes
    ADD import_settings bigint,     -- a hash of the settings of its last run
    ADD reimport_since timestamptz; -- after a restore: files filed since then must be imported again

UPDATE crumbs.schema_migrations SET dirty = false;
