-- Every command that writes looks up the ledger's latest time.
CREATE INDEX ON crumbs.ledger (at);

UPDATE crumbs.schema_migrations SET dirty = false;
