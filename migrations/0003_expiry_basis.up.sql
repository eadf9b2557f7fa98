ALTER TABLE crumbs.tracking
    ADD expiry_basis text NOT NULL DEFAULT '', -- what the expiry follows from; empty in earlier rows
    ADD cut_at timestamptz;                    -- when the day expired, if a shorter policy then moved expires_at further back
ALTER TABLE crumbs.tracking ALTER expiry_basis SET STATISTICS 0, ALTER cut_at SET STATISTICS 0;

-- cut_at takes over from cut_short, which stays because users' views may name it.
UPDATE crumbs.tracking SET cut_at = (SELECT shortened_at FROM crumbs.settings) WHERE cut_short;

-- None of this is inherited, so the parent and each partition get it in turn.
CREATE OR REPLACE FUNCTION crumbs.protect(days regclass, last_day text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- Statistics would keep copies of ids and documents after their rows are gone.
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, %s', days,
                   (SELECT string_agg(format('ALTER %I SET STATISTICS 0', attname), ', ')
                    FROM pg_attribute WHERE attrelid = days AND attnum > 0 AND NOT attisdropped));
    EXECUTE format('CREATE POLICY hide_expired ON %s FOR SELECT USING (expires_at > statement_timestamp())', days);
    EXECUTE format('CREATE TRIGGER forget_inputs AFTER DELETE OR TRUNCATE ON %s
        FOR EACH STATEMENT EXECUTE FUNCTION crumbs.forget_inputs(%L)', days, last_day);
END
$$;

UPDATE crumbs.schema_migrations SET dirty = false;
