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

UPDATE crumbs.schema_migrations SET dirty = false;
