-- What keeps query plans right as tables and tenants grow.

-- A plan is cached, and then serves every tenant. In a subquery the tenant is hidden from the
-- planner, which would otherwise fit the plan to the one that came first, however small.
CREATE OR REPLACE PROCEDURE confine_to_tenant(name regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s ALTER tenant_id SET DEFAULT current_tenant()', name);
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
    EXECUTE format('CREATE POLICY own_rows ON %s USING (tenant_id = (SELECT current_tenant()))', name);
    EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO changegraph_app', name);
END $$;

DO $$
DECLARE name text;
BEGIN
    FOR name IN SELECT tablename FROM pg_policies WHERE schemaname = 'changegraph' AND policyname = 'own_rows' LOOP
        EXECUTE format('ALTER POLICY own_rows ON %I USING (tenant_id = (SELECT current_tenant()))', name);
    END LOOP;
END $$;

-- How many deliveries wait changes within seconds. Unmeasured, they are taken to be few.
ALTER TABLE deliveries ALTER state SET STATISTICS 0;

-- Autovacuum comes by once a minute, and until then an import runs on plans made for empty tables.
CREATE FUNCTION analyze_grown_tables() RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = changegraph, pg_temp SET default_statistics_target = 10 AS $$
DECLARE name regclass;
BEGIN
    FOREACH name IN ARRAY ARRAY(
        SELECT oid FROM pg_class WHERE CASE WHEN relnamespace = 'changegraph'::regnamespace AND relkind = 'r'
            THEN pg_relation_size(oid) / current_setting('block_size')::int > 2 * relpages + 4 END
    ) LOOP
        EXECUTE format('ANALYZE (SKIP_LOCKED) %s', name);
    END LOOP;
END $$;
GRANT EXECUTE ON FUNCTION analyze_grown_tables TO changegraph_app;

-- Under row-level security an index is not given a bound that is computed within the condition.
CREATE FUNCTION sha_ranges(prefixes text[]) RETURNS TABLE (lowest text, highest text)
LANGUAGE sql IMMUTABLE ROWS 2
BEGIN ATOMIC
    SELECT prefix, prefix || 'g' FROM unnest(prefixes) prefix OFFSET 0;
END;
GRANT EXECUTE ON FUNCTION sha_ranges TO changegraph_app;
