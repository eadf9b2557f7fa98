-- A person can be erased more than once, and each erasure keeps its own time.
-- due and held_days count in the person's latest row.
ALTER TABLE crumbs.erasures
    DROP CONSTRAINT erasures_pkey,
    ADD PRIMARY KEY (person, erased_at),
    ADD number bigint NOT NULL DEFAULT 0, -- names it in the ledger; 0 if it was made without one
    ADD held_days bigint;                 -- days that holds keep; NULL until a purge has counted them

UPDATE crumbs.erasures SET held_days = 0
WHERE NOT EXISTS (SELECT FROM crumbs.holds WHERE released_at IS NULL AND coalesce(holds.person, erasures.person) = erasures.person);

-- The erased employees of whom the table may still have days. SQL cannot fold an
-- id as crumbs does, so each spelling has a row.
CREATE TABLE crumbs.erased_spellings (
    token    bytea PRIMARY KEY,
    last_day text COLLATE "C" NOT NULL
);

CREATE FUNCTION crumbs.spelling_token(employee text) RETURNS bytea LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT sha256(secret || convert_to(lower(btrim(employee) COLLATE "C"), 'UTF8')) FROM crumbs.settings
$$;

-- Row-level security calls these two for readers who may not see what they look up.
CREATE FUNCTION crumbs.has_erased_days() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM crumbs.erased_spellings)
$$;

CREATE FUNCTION crumbs.is_erased(id text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spelling bytea := crumbs.spelling_token(substr(id, 18));
BEGIN
    RETURN EXISTS (SELECT FROM crumbs.erased_spellings WHERE token = spelling AND substr(id, 7, 10) <= last_day);
END
$$;

GRANT EXECUTE ON FUNCTION crumbs.has_erased_days, crumbs.is_erased TO PUBLIC;

-- The subquery runs once, and spares most queries the look-up for each row.
CREATE FUNCTION crumbs.hide_rows(days regclass) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP POLICY IF EXISTS hide_expired ON %s', days);
    EXECUTE format('CREATE POLICY hide_expired ON %s FOR SELECT USING (expires_at > statement_timestamp()
        AND NOT ((SELECT crumbs.has_erased_days()) AND crumbs.is_erased(id)))', days);
END
$$;

-- None of this is inherited, so the parent and each partition get it in turn.
CREATE OR REPLACE FUNCTION crumbs.protect(days regclass, last_day text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- Statistics would keep copies of ids and documents after their rows are gone.
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, %s', days,
        (SELECT string_agg(format('ALTER %I SET STATISTICS 0', attname), ', ')
         FROM pg_attribute WHERE attrelid = days AND attnum > 0 AND NOT attisdropped));
    PERFORM crumbs.hide_rows(days);
    EXECUTE format('CREATE OR REPLACE TRIGGER forget_inputs AFTER DELETE OR TRUNCATE ON %s
        FOR EACH STATEMENT EXECUTE FUNCTION crumbs.forget_inputs(%L)', days, last_day);
END
$$;

SELECT crumbs.hide_rows(relid) FROM pg_partition_tree('crumbs.tracking');

UPDATE crumbs.schema_migrations SET dirty = false;
