-- Where the write-ahead log stood once the person's days were destroyed. A logical
-- replication slot that has not come so far has yet to deliver the erasure.
ALTER TABLE crumbs.erasures ADD destroyed_lsn pg_lsn;
UPDATE crumbs.erasures SET destroyed_lsn = pg_current_wal_insert_lsn() WHERE NOT due;

UPDATE crumbs.schema_migrations SET dirty = false;
