-- What the last sweep left in an inbox, for the hosts that cannot see it:
-- counts, times, hold numbers and keyed hashes. NULL until the first sweep.
ALTER TABLE crumbs.inboxes ADD last_sweep json;

UPDATE crumbs.schema_migrations SET dirty = false;
