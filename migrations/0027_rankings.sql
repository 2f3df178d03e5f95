-- The first documents that were stored for a failing commit, compressed. Later rankings on that
-- commit are stored as their difference from these.
CREATE TABLE analysis_bases (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    documents bytea NOT NULL,
    PRIMARY KEY (tenant_id, name)
);
ALTER TABLE analysis_bases ALTER documents SET STORAGE EXTERNAL;
CALL confine_to_tenant('analysis_bases');

-- A row has either the texts, as release 0.1.0 stored them, or a base and the difference from it.
ALTER TABLE analyses
    ALTER snapshot DROP NOT NULL, ALTER package DROP NOT NULL,
    ADD base text, ADD delta bytea,
    -- It went out ahead of its change reports, and the next one is the same ranking with them.
    ADD is_draft boolean NOT NULL DEFAULT false,
    -- Deferred, since a tenant's removal may reach the bases first.
    ADD FOREIGN KEY (tenant_id, base) REFERENCES analysis_bases DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE analyses ALTER delta SET STORAGE EXTERNAL;
CREATE INDEX ON analyses (tenant_id, base);

-- Hashes of what its last ranking read. Null until it is ranked, when any delivery may bear on it.
ALTER TABLE incidents ADD inputs integer[];

-- Each ranking reads these of all incidents near its own. In `facts` they lie compressed with the stack.
ALTER TABLE incidents
    ADD project text GENERATED ALWAYS AS (facts ->> 'project') STORED,
    ADD environment text GENERATED ALWAYS AS (facts ->> 'environment') STORED,
    ADD labels jsonb GENERATED ALWAYS AS (facts #> '{failure,labels}') STORED;

-- The lowest goes first.
ALTER TABLE jobs ADD precedence smallint NOT NULL DEFAULT 9, DROP urgent;
CREATE INDEX ON jobs (precedence, run_at);

CREATE OR REPLACE FUNCTION job_lane(kind text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE kind
    WHEN 'sync_connection' THEN 'sync' WHEN 'fetch_mirror' THEN 'fetch' WHEN 'prepare_deploys' THEN 'prepare'
    WHEN 'notify' THEN 'notify' WHEN 'group_outages' THEN 'notify' ELSE 'work'
END;

-- Passes over tenants that have `per_tenant` running, or ten times as many with those that wait. A
-- lease that ran out counts as a failure, so that a job which kills its worker comes to rest.
CREATE OR REPLACE FUNCTION lease_job_from(lane text, duration interval, per_tenant integer)
RETURNS SETOF jobs LANGUAGE plpgsql SECURITY DEFINER SET search_path = changegraph, pg_temp AS $$
BEGIN
    RETURN QUERY UPDATE jobs
    SET lease = gen_random_uuid(),
        leased_until = now() + duration,
        failures = failures + (lease IS NOT NULL)::integer,
        precedence = DEFAULT,
        waiting = false
    WHERE (tenant_id, kind, subject) = (
        SELECT tenant_id, kind, subject FROM jobs
        WHERE run_at <= now() AND job_lane(kind) = lane
            AND (leased_until IS NULL OR leased_until < now())
            AND tenant_id NOT IN (
                SELECT tenant_id FROM jobs
                WHERE lease IS NOT NULL AND leased_until >= now() AND job_lane(kind) = lane
                GROUP BY tenant_id
                HAVING count(*) FILTER (WHERE NOT waiting) >= per_tenant OR count(*) >= 10 * per_tenant
            )
        ORDER BY precedence, run_at
        LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING *;
END $$;
