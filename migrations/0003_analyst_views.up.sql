-- The views read with their owner's rights, so that their readers need no others.
-- Row-level security does not apply to the owner, so this one repeats its condition,
-- and the barrier keeps a reader's own functions from seeing a row before that.
--
-- A condition on a date cannot prune partitions by id. So the view lists the dates
-- first, and looks up each one that is wanted; OFFSET 0 keeps that order. The
-- planner takes an array to be short, and so does not stop to compile the plan.
CREATE VIEW crumbs.visible_days WITH (security_barrier) AS
SELECT substr(id, 18) AS employee, dates.date, point_count, expires_at, doc
FROM unnest(array(
        SELECT to_date(substr(relname, 10), 'YYYYMMDD') FROM pg_inherits JOIN pg_class ON pg_class.oid = inhrelid
        WHERE inhparent = 'crumbs.tracking'::regclass AND relname ~ '^tracking_[0-9]{8}$'
    )) AS dates (date),
    LATERAL (
        SELECT id, point_count, expires_at, doc FROM crumbs.tracking
        WHERE id >= to_char(dates.date::timestamp, '"track:"YYYY-MM-DD:') AND id < to_char(dates.date::timestamp, '"track:"YYYY-MM-DD;')
        OFFSET 0
    ) AS stored
WHERE expires_at > statement_timestamp() AND NOT ((SELECT crumbs.has_erased_days()) AND crumbs.is_erased(id));

CREATE VIEW crumbs.days AS
SELECT employee, date, point_count, expires_at FROM crumbs.visible_days;

CREATE VIEW crumbs.points AS
SELECT employee, date, to_timestamp(key::bigint) AS time, (value -> 0)::double precision AS latitude, (value -> 1)::double precision AS longitude
FROM crumbs.visible_days, jsonb_each(doc -> 'tracking');

UPDATE crumbs.schema_migrations SET dirty = false;
