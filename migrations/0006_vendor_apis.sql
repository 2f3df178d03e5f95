-- Reading vendors' APIs: the credentials, the work still to do, and how its results merge.

CREATE TABLE api_access (
    tenant_id uuid NOT NULL,
    connection_id uuid NOT NULL,
    sealed_credentials bytea NOT NULL,
    -- When it first had credentials. What began earlier is history.
    connected_at timestamptz NOT NULL DEFAULT now(),
    import_from timestamptz NOT NULL,
    imported_steps bigint NOT NULL DEFAULT 0,
    -- When the last round of reconciliation began.
    reconciled_at timestamptz NOT NULL DEFAULT now(),
    rate_limited_until timestamptz,
    -- Why the vendor refuses the credentials. No call is made until they are set again.
    refusal text,
    PRIMARY KEY (tenant_id, connection_id),
    FOREIGN KEY (tenant_id, connection_id) REFERENCES connections ON DELETE CASCADE
);
CALL confine_to_tenant('api_access');

-- The most urgent first.
CREATE TYPE sync_purpose AS ENUM ('lookup', 'reconcile', 'import');

-- One page or one object that is still to be read. The connection's one job takes them in turn.
CREATE TABLE sync_steps (
    tenant_id uuid NOT NULL,
    connection_id uuid NOT NULL,
    -- The stable UUID of `step`.
    id uuid NOT NULL,
    step jsonb NOT NULL,
    purpose sync_purpose NOT NULL,
    position bigint GENERATED ALWAYS AS IDENTITY,
    -- These four are as in jobs.
    requests bigint NOT NULL DEFAULT 1,
    failures integer NOT NULL DEFAULT 0,
    error text,
    run_at timestamptz,
    PRIMARY KEY (tenant_id, connection_id, id),
    FOREIGN KEY (tenant_id, connection_id) REFERENCES api_access ON DELETE CASCADE
);
CREATE INDEX ON sync_steps (tenant_id, connection_id, purpose, position);
CALL confine_to_tenant('sync_steps');

-- Digests of what was fetched or asked for before, so that a round which finds nothing new does nothing.
CREATE TABLE sync_memory (
    tenant_id uuid NOT NULL,
    connection_id uuid NOT NULL,
    digest uuid NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, connection_id, digest),
    FOREIGN KEY (tenant_id, connection_id) REFERENCES api_access ON DELETE CASCADE
);
CALL confine_to_tenant('sync_memory');

-- Jobs that wait on a vendor have slots of their own. Otherwise as lease_job was.
CREATE FUNCTION lease_job_in_lane(duration interval, per_tenant integer, syncing boolean)
RETURNS SETOF jobs LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE jobs
    SET lease = gen_random_uuid(),
        leased_until = now() + duration,
        failures = failures + (lease IS NOT NULL)::integer
    WHERE (tenant_id, kind, subject) = (
        SELECT tenant_id, kind, subject FROM jobs
        WHERE run_at <= now() AND (kind = 'sync_connection') = syncing
            AND (leased_until IS NULL OR leased_until < now())
            AND tenant_id NOT IN (
                SELECT tenant_id FROM jobs
                WHERE leased_until >= now() AND (kind = 'sync_connection') = syncing
                GROUP BY tenant_id HAVING count(*) >= per_tenant
            )
        ORDER BY run_at
        LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING *;
END;
GRANT EXECUTE ON FUNCTION lease_job_in_lane TO changegraph_app;

-- Keeps the release before this one from taking a job that it does not know.
CREATE OR REPLACE FUNCTION lease_job(duration interval, per_tenant integer) RETURNS SETOF jobs
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT * FROM lease_job_in_lane(duration, per_tenant, false);
END;

-- 0 for a delivery's time, 1 for an API's that is right to within minutes, 2 for only the build's end.
ALTER TABLE activations ADD vagueness smallint NOT NULL DEFAULT 0;

-- `delivered` is false for what only an API told. A fetched regression has its true time.
ALTER TABLE pushes ADD delivered boolean NOT NULL DEFAULT true;
ALTER TABLE occurrences ADD delivered boolean NOT NULL DEFAULT true;
ALTER TABLE issue_signals
    ADD delivered boolean NOT NULL DEFAULT true,
    ADD fetched boolean NOT NULL DEFAULT false;

-- It began before its connection had credentials, and no delivery has told of it. It is no news.
ALTER TABLE incidents ADD backfilled boolean NOT NULL DEFAULT false;

CREATE TABLE event_counts (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    issue uuid NOT NULL,
    at timestamptz NOT NULL,
    count bigint NOT NULL,
    PRIMARY KEY (tenant_id, issue, at)
);
CALL confine_to_tenant('event_counts');
