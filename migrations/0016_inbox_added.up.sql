-- Since when the database has known an inbox, or since this migration. It dates
-- the files of one that has had neither a sweep nor a whole run.
ALTER TABLE crumbs.inboxes ADD added_at timestamptz NOT NULL DEFAULT now();

UPDATE crumbs.schema_migrations SET dirty = false;
