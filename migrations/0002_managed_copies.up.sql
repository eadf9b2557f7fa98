-- A backfill or worker of schema version 1 checks the version only when it connects. Left running,
-- it would take the emptied queue for the end of its work, and lose the jobs of later backfills.
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE to_regclass('crumbs.river_job') IS NOT NULL
  AND datname = current_database() AND usename = session_user AND starts_with(application_name, 'crumbs worker ');

---- Days and their expiry

ALTER TABLE crumbs.tracking
    ADD expiry_basis text NOT NULL DEFAULT '', -- what the expiry follows from; empty in earlier rows
    ADD cut_at timestamptz;                    -- when the day expired, if a shorter policy then moved expires_at further back
ALTER TABLE crumbs.tracking ALTER expiry_basis SET STATISTICS 0, ALTER cut_at SET STATISTICS 0;

-- cut_at takes over from cut_short, which stays because users' views may name it.
UPDATE crumbs.tracking SET cut_at = (SELECT shortened_at FROM crumbs.settings) WHERE cut_short;

---- Erasures

-- A person can be erased more than once, and each erasure keeps its own time.
-- due, held_days and leaver count in the person's latest row.
ALTER TABLE crumbs.erasures
    DROP CONSTRAINT erasures_pkey,
    ADD PRIMARY KEY (person, erased_at),
    ADD number bigint NOT NULL DEFAULT 0, -- names it in the ledger; 0 if it was made without one
    ADD held_days bigint,                 -- days that holds keep; NULL until a purge has counted them
    ADD leaver boolean NOT NULL DEFAULT false, -- their employment had ended
    -- Where the write-ahead log stood once the person's days were destroyed. A logical
    -- replication slot that has not come so far has yet to deliver the erasure.
    ADD destroyed_lsn pg_lsn;

UPDATE crumbs.erasures SET destroyed_lsn = pg_current_wal_insert_lsn() WHERE NOT due;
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

---- The policy, the roster and the rules of collection

ALTER TABLE crumbs.settings
    ADD log_days integer NOT NULL DEFAULT 365,
    ADD organization text NOT NULL DEFAULT '',
    ADD hours text NOT NULL DEFAULT 'any',
    ADD home_radius_m double precision NOT NULL DEFAULT 0,
    ADD groups json NOT NULL DEFAULT '[]', -- those that have had a policy of their own
    ADD roster_entries integer NOT NULL DEFAULT 0,
    ADD roster_has_devices boolean NOT NULL DEFAULT false,
    ADD roster_seal bigint NOT NULL DEFAULT 0;

-- A row for each id, email and device. That of a current id has the person's entry,
-- and the others point to it.
CREATE TABLE crumbs.roster (
    token    uuid PRIMARY KEY, -- a hash of the name
    entry    bytea,            -- JSON, as bytes so that no error of the server's can quote it
    owner    uuid,
    status   text,
    kept_for text              -- a stored day that keeps the entry of someone who is no longer listed
);
ALTER TABLE crumbs.roster
    ALTER token SET STATISTICS 0, ALTER entry SET STATISTICS 0, ALTER owner SET STATISTICS 0,
    ALTER status SET STATISTICS 0, ALTER kept_for SET STATISTICS 0;
CREATE INDEX ON crumbs.roster (status) WHERE status <> 'listed';

-- Days with points that the rules of collection forbid, and that a hold has kept.
CREATE TABLE crumbs.trims_due (
    day       date NOT NULL,
    person    uuid NOT NULL, -- a keyed hash
    noted_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (day, person)
);

-- Set where the bytes are those of points that the rules of collection removed.
ALTER TABLE crumbs.unfinished_writes ADD trimmed_at timestamptz;

-- Whose terms became stricter, so that the raw files with their days can follow.
CREATE TABLE crumbs.tightenings (
    made_at        timestamptz NOT NULL,
    retention_days integer NOT NULL, -- 0 for the rules of collection
    people         bytea NOT NULL,   -- keyed hashes, in order
    id             uuid PRIMARY KEY DEFAULT gen_random_uuid()
);

---- Retractions and phones

-- What retractions took from each day, so that an unattended run does not bring it back.
CREATE TABLE crumbs.retracted_days (
    token       uuid PRIMARY KEY,     -- a keyed hash of the day's id
    marks       integer[] NOT NULL,   -- short keyed hashes of its points and zones, sorted
    valid_until timestamptz NOT NULL  -- when the day has expired in every zone
);
ALTER TABLE crumbs.retracted_days ALTER token SET STATISTICS 0, ALTER marks SET STATISTICS 0;

-- What each phone's latest export showed of its own purging. A row expires with
-- the last day that the phone wrote.
CREATE TABLE crumbs.phones (
    id            bigint PRIMARY KEY, -- a keyed hash
    person        uuid NOT NULL,      -- a keyed hash
    day           date NOT NULL,
    expires_at    timestamptz NOT NULL,
    last_write    timestamptz NOT NULL,
    days          bigint NOT NULL,
    no_expiry     bigint NOT NULL,
    kept_expired  bigint NOT NULL,
    expired_since bigint NOT NULL
);
ALTER TABLE crumbs.phones
    ALTER id SET STATISTICS 0, ALTER person SET STATISTICS 0, ALTER day SET STATISTICS 0,
    ALTER expires_at SET STATISTICS 0, ALTER last_write SET STATISTICS 0, ALTER days SET STATISTICS 0,
    ALTER no_expiry SET STATISTICS 0, ALTER kept_expired SET STATISTICS 0, ALTER expired_since SET STATISTICS 0;

---- The ledger, the operator log and checks

-- Only COPY can write frozen rows, and only a client can feed it. This trigger puts
-- the next survivor in place of each row that the client sends. The first has the id 1
-- and opens the cursor, since COPY FREEZE refuses to start while one is open.
CREATE OR REPLACE FUNCTION crumbs.fetch_survivor() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    survivors refcursor := 'survivors';
BEGIN
    IF NEW.id = '1' THEN
        OPEN survivors NO SCROLL FOR SELECT * FROM crumbs.survivors;
    END IF;
    FETCH survivors INTO NEW;
    RETURN NEW;
END
$$;

-- Every command that writes looks up the ledger's latest time.
CREATE INDEX ON crumbs.ledger (at);

-- Who made a ledger entry, why, and whom it concerned. The entry holds a hash of
-- the row, which a purge destroys after log_days.
CREATE TABLE crumbs.log (
    id       bigint PRIMARY KEY, -- the entry's seq
    at       timestamptz NOT NULL,
    salt     uuid NOT NULL,
    command  text NOT NULL,
    operator text NOT NULL,
    account  text NOT NULL,
    reason   text NOT NULL,
    people   uuid[] NOT NULL, -- keyed hashes
    everyone boolean NOT NULL,
    hold     bigint NOT NULL  -- the hold that the entry placed, or 0
);
CREATE INDEX ON crumbs.log (at);
ALTER TABLE crumbs.log
    ALTER salt SET STATISTICS 0, ALTER operator SET STATISTICS 0, ALTER account SET STATISTICS 0,
    ALTER reason SET STATISTICS 0, ALTER people SET STATISTICS 0;

-- What lets a check skip work. Deleting the row only makes the next check slower.
CREATE TABLE crumbs.checks (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    secret_hash bytea NOT NULL, -- tells a changed key from edited rows
    row_groups  uuid[] NOT NULL DEFAULT '{}', -- keyed hashes of the row versions that were found intact
    objects     json,           -- the objects that the migrations install
    objects_mac uuid            -- a keyed hash of objects
);
INSERT INTO crumbs.checks (secret_hash) SELECT sha256(secret) FROM crumbs.settings;

-- An operator's reference is free text, so it stays out of the ledger.
CREATE TABLE crumbs.incidents (
    entry bigint PRIMARY KEY, -- the ledger entry that closed the incident
    ref   text NOT NULL
);
ALTER TABLE crumbs.incidents ALTER ref SET STATISTICS 0;

---- Places outside the database

ALTER TABLE crumbs.inboxes
    -- What the last sweep left in the inbox, for the hosts that cannot see it:
    -- counts, times, hold numbers and keyed hashes. NULL until the first sweep.
    ADD last_sweep json,
    ADD import_settings bigint,     -- a hash of the settings of its last run
    ADD reimport_since timestamptz, -- after a restore: files filed since then must be imported again
    -- Since when the database has known the inbox, or since this migration. It dates
    -- the files of one that has had neither a sweep nor a whole run.
    ADD added_at timestamptz NOT NULL DEFAULT now();

-- Where imports keep unpacked copies of their input. A row that stays is that of
-- an import which was killed.
CREATE TABLE crumbs.temp_folders (
    host    text NOT NULL,
    path    text NOT NULL,
    parent  text NOT NULL, -- tells apart the folders that processes may see at one path
    made_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (host, path)
);

-- Where nightly runs keep their reports, beside which commands note how far the ledger has come.
CREATE TABLE crumbs.report_folders (path text PRIMARY KEY);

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

-- The folders, buckets and gateways that runs read, with what each was last seen to
-- hold: dates by keyed hash of the employee id. A name has no login.
CREATE TABLE crumbs.sources (
    name     text PRIMARY KEY,
    read_at  timestamptz,
    failed   boolean NOT NULL DEFAULT false,
    ran_at   timestamptz NOT NULL DEFAULT 'epoch',
    contents json NOT NULL DEFAULT '{}'
);
ALTER TABLE crumbs.sources ALTER name SET STATISTICS 0, ALTER contents SET STATISTICS 0;

-- How far each gateway's feed has been imported. A feed is a keyed hash of its URL and user.
CREATE TABLE crumbs.gateway_positions (
    feed     uuid PRIMARY KEY,
    position json NOT NULL
);

---- Backfills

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

-- A token may also stand for an employee id without its leading zeros. Its row
-- then counts the zeros of each spelling that the backfill has let in.
ALTER TABLE crumbs.backfill_inputs ADD spellings bytea[] NOT NULL DEFAULT '{}';

-- In schema version 1, a job held its batch. The batches get new jobs when their backfill is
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

---- Privileges

-- ALTER DEFAULT PRIVILEGES gives its roles every column of each new table, the
-- secret and merge_state too. This leaves them only what is meant for readers.
CREATE FUNCTION crumbs.revoke_defaults(target regclass, readable text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    reader text;
BEGIN
    FOR reader IN
        SELECT DISTINCT CASE held.grantee WHEN 0 THEN 'PUBLIC' ELSE held.grantee::regrole::text END
        FROM pg_class, aclexplode(relacl) held, pg_default_acl, aclexplode(defaclacl) given
        WHERE pg_class.oid = target AND held.privilege_type = 'SELECT' AND held.grantee <> relowner
          AND defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace) AND given.grantee = held.grantee
    LOOP
        EXECUTE format('REVOKE SELECT ON %s FROM %s CASCADE', target, reader);
        IF readable IS NOT NULL THEN
            EXECUTE format('GRANT SELECT (%s) ON %s TO %s', readable, target, reader);
        END IF;
    END LOOP;
END
$$;

SELECT crumbs.revoke_defaults('crumbs.settings', NULL);
SELECT crumbs.revoke_defaults('crumbs.tracking', 'id, doc, expires_at');
SELECT crumbs.revoke_defaults(inhrelid, 'id, doc, expires_at') FROM pg_inherits WHERE inhparent = 'crumbs.tracking'::regclass;

-- LIKE and ATTACH, because PARTITION OF would wait for every running import.
CREATE OR REPLACE FUNCTION crumbs.ensure_partition(day date) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    table_name name := 'tracking_' || to_char(day, 'YYYYMMDD');
    prefix     text := 'track:' || to_char(day, 'YYYY-MM-DD');
BEGIN
    FOR locked IN 0..1 LOOP
        IF EXISTS (SELECT FROM pg_class WHERE relnamespace = 'crumbs'::regnamespace AND relname = table_name) THEN
            RETURN;
        END IF;
        LOCK TABLE ONLY crumbs.tracking IN SHARE UPDATE EXCLUSIVE MODE;
    END LOOP;
    EXECUTE format('CREATE TABLE crumbs.%I (LIKE crumbs.tracking INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING COMPRESSION)', table_name);
    -- An administrator's own session must not make a partition that crumbs cannot purge.
    EXECUTE format('ALTER TABLE crumbs.%I OWNER TO %s', table_name,
                   (SELECT relowner::regrole FROM pg_class WHERE oid = 'crumbs.tracking'::regclass));
    PERFORM crumbs.protect(format('crumbs.%I', table_name)::regclass, to_char(day, 'YYYY-MM-DD'));
    PERFORM crumbs.revoke_defaults(format('crumbs.%I', table_name)::regclass, 'id, doc, expires_at');
    EXECUTE format('ALTER TABLE crumbs.tracking ATTACH PARTITION crumbs.%I FOR VALUES FROM (%L) TO (%L)',
                   table_name, prefix || ':', prefix || ';');
END
$$;

-- ALTER DEFAULT PRIVILEGES must not open the tables that name people or places,
-- such as the roster with its home addresses.
SELECT crumbs.revoke_defaults(format('crumbs.%I', name)::regclass, NULL)
FROM unnest(ARRAY['roster', 'phones', 'log', 'incidents', 'retracted_days', 'trims_due', 'tightenings',
                  'erased_spellings', 'backfill_batches', 'sources', 'gateway_positions']) name;

UPDATE crumbs.schema_migrations SET dirty = false;
