-- Telling Slack and other programs of outages.

-- When we first heard of it, which may be long after its onset.
ALTER TABLE incidents ADD recorded_at timestamptz NOT NULL DEFAULT now();

CREATE TABLE destinations (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    kind text NOT NULL,
    name text,
    -- Empty for all services.
    services text[] NOT NULL,
    sealed_url bytea NOT NULL,
    -- Null for Slack, whose URL is its only secret.
    sealed_secret bytea,
    -- It is told nothing of incidents that were recorded earlier.
    listening_since timestamptz NOT NULL DEFAULT now(),
    last_sent_at timestamptz,
    -- Why the last attempt failed, if it did.
    error text,
    rate_limited_until timestamptz,
    -- It said that it is gone for good.
    stopped boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant_id, id)
);
CALL confine_to_tenant('destinations');

-- What a destination has been led to believe of an incident, by a message on it or on its outage.
CREATE TABLE reports (
    tenant_id uuid NOT NULL,
    destination_id uuid NOT NULL,
    incident_id uuid NOT NULL,
    report jsonb NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, destination_id, incident_id),
    FOREIGN KEY (tenant_id, destination_id) REFERENCES destinations ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, incident_id) REFERENCES incidents ON DELETE CASCADE
);
CREATE INDEX ON reports (tenant_id, incident_id);
CALL confine_to_tenant('reports');

-- The outbox. A row is written with the reports that it gives, and deleted once it is delivered.
CREATE TABLE messages (
    tenant_id uuid NOT NULL,
    destination_id uuid NOT NULL,
    id uuid NOT NULL,
    position bigint GENERATED ALWAYS AS IDENTITY,
    -- The message that it corrects, and must not overtake.
    corrects uuid,
    body text NOT NULL,
    failures integer NOT NULL DEFAULT 0,
    -- Null once it has been given up.
    run_at timestamptz DEFAULT now(),
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, destination_id) REFERENCES destinations ON DELETE CASCADE
);
CREATE INDEX ON messages (tenant_id, destination_id, position);
CALL confine_to_tenant('messages');

CREATE FUNCTION job_lane(kind text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE kind WHEN 'sync_connection' THEN 'sync' WHEN 'notify' THEN 'notify' ELSE 'work' END;

-- As lease_job_in_lane was, for any number of lanes.
CREATE FUNCTION lease_job_from(lane text, duration interval, per_tenant integer)
RETURNS SETOF jobs LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE jobs
    SET lease = gen_random_uuid(),
        leased_until = now() + duration,
        failures = failures + (lease IS NOT NULL)::integer
    WHERE (tenant_id, kind, subject) = (
        SELECT tenant_id, kind, subject FROM jobs
        WHERE run_at <= now() AND job_lane(kind) = lane
            AND (leased_until IS NULL OR leased_until < now())
            AND tenant_id NOT IN (
                SELECT tenant_id FROM jobs WHERE leased_until >= now() AND job_lane(kind) = lane
                GROUP BY tenant_id HAVING count(*) >= per_tenant
            )
        ORDER BY run_at
        LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING *;
END;
GRANT EXECUTE ON FUNCTION lease_job_from TO changegraph_app;

-- Keeps earlier releases from taking a job that they do not know.
CREATE OR REPLACE FUNCTION lease_job_in_lane(duration interval, per_tenant integer, syncing boolean)
RETURNS SETOF jobs LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT * FROM lease_job_from(CASE WHEN syncing THEN 'sync' ELSE 'work' END, duration, per_tenant);
END;
