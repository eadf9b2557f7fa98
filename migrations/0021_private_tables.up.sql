-- ALTER DEFAULT PRIVILEGES must not open the tables that name people or places,
-- such as the roster with its home addresses.
SELECT crumbs.revoke_defaults(format('crumbs.%I', name)::regclass, NULL)
FROM unnest(ARRAY['roster', 'phones', 'log', 'incidents', 'retracted_days', 'trims_due', 'tightenings',
                  'erased_spellings', 'backfill_batches', 'sources', 'gateway_positions']) name;

UPDATE crumbs.schema_migrations SET dirty = false;
