-- Where nightly runs keep their reports, beside which commands note how far the ledger has come.
CREATE TABLE crumbs.report_folders (path text PRIMARY KEY);

UPDATE crumbs.schema_migrations SET dirty = false;
