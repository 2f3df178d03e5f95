-- Deliveries as they arrived, and the slow work that they cause.

CREATE TABLE deliveries (
    tenant_id uuid NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    connection_id uuid NOT NULL,
    claim text NOT NULL,
    -- Null for a claim that holds for ever.
    claim_expires_at timestamptz,
    times_claimed integer NOT NULL DEFAULT 1,
    event text NOT NULL,
    origin text,
    -- Not jsonb, which refuses \u0000. Null once it has expired.
    body bytea,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'applied', 'dead')),
    error text,
    received_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, connection_id, claim),
    FOREIGN KEY (tenant_id, connection_id) REFERENCES connections ON DELETE CASCADE
);
CREATE INDEX ON deliveries (tenant_id, state, id) WHERE state <> 'applied';
CREATE INDEX ON deliveries (tenant_id, connection_id, received_at);
CALL confine_to_tenant('deliveries');

CREATE TABLE jobs (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    kind text NOT NULL,
    subject uuid NOT NULL,
    -- Goes up when the job is asked for again, so that a run in progress is followed by another.
    requests bigint NOT NULL DEFAULT 1,
    failures integer NOT NULL DEFAULT 0,
    error text,
    -- Null for a job that is out of attempts.
    run_at timestamptz,
    lease uuid,
    leased_until timestamptz,
    PRIMARY KEY (tenant_id, kind, subject)
);
CREATE INDEX ON jobs (run_at);
CALL confine_to_tenant('jobs');

CREATE POLICY lookups ON deliveries FOR SELECT TO changegraph_owner USING (true);
CREATE POLICY lookups ON jobs TO changegraph_owner USING (true);

CREATE FUNCTION tenants_with_deliveries() RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT DISTINCT tenant_id FROM deliveries WHERE state = 'pending';
END;

-- Takes the job that has waited longest, passing over tenants that have `per_tenant` running. A
-- lease that ran out counts as a failure, so that a job which kills its worker comes to rest.
CREATE FUNCTION lease_job(duration interval, per_tenant integer) RETURNS SETOF jobs
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE jobs
    SET lease = gen_random_uuid(),
        leased_until = now() + duration,
        failures = failures + (lease IS NOT NULL)::integer
    WHERE (tenant_id, kind, subject) = (
        SELECT tenant_id, kind, subject FROM jobs
        WHERE run_at <= now()
            AND (leased_until IS NULL OR leased_until < now())
            AND tenant_id NOT IN (
                SELECT tenant_id FROM jobs WHERE leased_until >= now()
                GROUP BY tenant_id HAVING count(*) >= per_tenant
            )
        ORDER BY run_at
        LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING *;
END;

GRANT EXECUTE ON FUNCTION tenants_with_deliveries, lease_job TO changegraph_app;
