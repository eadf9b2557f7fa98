-- A backfill's batches. River's jobs hold only a batch's id. A finished batch
-- stays until its backfill is removed, because DELETE would leave its bytes.
CREATE TABLE crumbs.backfill_batches (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    backfill     bigint NOT NULL,
    inputs       bytea NOT NULL, -- encrypted
    bytes        bigint NOT NULL,
    max_attempts integer NOT NULL,
    isolated     boolean NOT NULL,
    reserved     boolean NOT NULL,
    job          bigint UNIQUE, -- the one job that may finish the batch
    read_bytes   bigint NOT NULL DEFAULT 0,
    done         boolean NOT NULL DEFAULT false
);
CREATE INDEX ON crumbs.backfill_batches (backfill) WHERE NOT done;
ALTER TABLE crumbs.backfill_batches ALTER inputs SET STATISTICS 0;

-- A backfill without a token has ended, and waits to be removed. Both statements
-- give their table new files, without the bytes of backfills that ended earlier.
ALTER TABLE crumbs.backfills ALTER token DROP NOT NULL, ADD started_at timestamptz NOT NULL DEFAULT clock_timestamp();
ALTER TABLE crumbs.backfill_results ADD id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY;

-- Until now a job held its batch. The batches get new jobs when their backfill is
-- resumed, and only TRUNCATE removes the bytes of the old ones.
DO $$ BEGIN
    IF to_regclass('crumbs.river_job') IS NOT NULL THEN
        LOCK TABLE crumbs.river_job;
        INSERT INTO crumbs.backfill_batches (backfill, inputs, bytes, max_attempts, isolated, reserved)
        SELECT split_part(queue, '-', 2)::bigint, decode(args ->> 'inputs', 'base64'), (args ->> 'bytes')::bigint, 3, false, queue LIKE '%-reserved'
        FROM crumbs.river_job WHERE kind = 'import' ORDER BY id;
        TRUNCATE crumbs.river_job;
    END IF;
END $$;
UPDATE crumbs.backfills SET paused = true;

UPDATE crumbs.schema_migrations SET dirty = false;
