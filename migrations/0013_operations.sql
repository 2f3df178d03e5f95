-- Retention, and what monitoring and housekeeping read across tenants.

-- A delivery enters this when it is applied, so that acknowledging one costs no more.
CREATE INDEX ON deliveries (tenant_id, received_at) WHERE state = 'applied' AND body IS NOT NULL;
CREATE INDEX ON analyses (tenant_id, created_at);

-- Counts up to `most` in each tenant, so that a scrape stays cheap behind any backlog.
CREATE FUNCTION inbox_gauges(most bigint)
RETURNS TABLE (waiting bigint, waiting_since timestamptz, dead bigint)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT
        coalesce(sum((SELECT count(*) FROM (
            SELECT FROM deliveries WHERE tenant_id = t.tenant_id AND state = 'pending' ORDER BY id LIMIT most
        ) counted)), 0)::bigint,
        -- A claim that is taken again keeps its old ID, so the first need not be the oldest.
        min((SELECT min(received_at) FROM (
            SELECT received_at FROM deliveries WHERE tenant_id = t.tenant_id AND state = 'pending' ORDER BY id LIMIT 100
        ) next_up)),
        coalesce(sum((SELECT count(*) FROM (
            SELECT FROM deliveries WHERE tenant_id = t.tenant_id AND state = 'dead' ORDER BY id LIMIT most
        ) counted)), 0)::bigint
    FROM tenants t;
END;

CREATE FUNCTION job_gauges() RETURNS TABLE (kind text, state text, count bigint)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT kind, CASE
        WHEN leased_until >= now() THEN 'running'
        WHEN run_at IS NULL THEN 'given_up'
        WHEN failures > 0 THEN 'retrying'
        WHEN run_at <= now() THEN 'due'
        ELSE 'scheduled'
    END, count(*)
    FROM jobs GROUP BY 1, 2;
END;

-- One that has never delivered has been silent since it was added.
CREATE FUNCTION silent_connections() RETURNS TABLE (id uuid, provider text, since timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT id, provider, coalesce((
        SELECT received_at FROM deliveries WHERE (tenant_id, connection_id) = (c.tenant_id, c.id)
        ORDER BY received_at DESC LIMIT 1
    ), created_at)
    FROM connections c WHERE sealed_secret IS NOT NULL;
END;

CREATE POLICY lookups ON mirrors FOR SELECT TO changegraph_owner USING (true);

CREATE FUNCTION all_mirror_ids() RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT id FROM mirrors;
END;

GRANT EXECUTE ON FUNCTION inbox_gauges, job_gauges, silent_connections, all_mirror_ids
TO changegraph_app;
