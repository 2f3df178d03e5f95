-- What keeps the inbox and the jobs quick in a flood.

-- The default method would be most of the cost of storing a delivery. Not every Postgres has lz4.
DO $$ BEGIN
    ALTER TABLE deliveries ALTER body SET COMPRESSION lz4;
    ALTER TABLE occurrences ALTER occurrence SET COMPRESSION lz4;
    ALTER TABLE analyses ALTER snapshot SET COMPRESSION lz4, ALTER package SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
END $$;

-- The sum of times_claimed over the deliveries that are no longer pending, so that nothing has to
-- count them. Workers keep it. A webhook touches it only to take an expired claim again.
CREATE TABLE handled_deliveries (
    tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    claims bigint NOT NULL
);

CREATE FUNCTION count_handled_deliveries() RETURNS trigger
LANGUAGE plpgsql SET search_path = changegraph, pg_temp AS $$
BEGIN
    INSERT INTO handled_deliveries AS h
    SELECT tenant_id, sum(claims) FROM (
        SELECT tenant_id, times_claimed AS claims FROM later WHERE state <> 'pending'
        UNION ALL
        SELECT tenant_id, -times_claimed FROM earlier WHERE state <> 'pending'
    ) difference GROUP BY tenant_id HAVING sum(claims) <> 0
    ON CONFLICT (tenant_id) DO UPDATE SET claims = h.claims + excluded.claims;
    RETURN NULL;
END $$;

CREATE TRIGGER count_handled AFTER UPDATE ON deliveries
REFERENCING OLD TABLE AS earlier NEW TABLE AS later
FOR EACH STATEMENT EXECUTE FUNCTION count_handled_deliveries();

INSERT INTO handled_deliveries
SELECT tenant_id, sum(times_claimed) FROM deliveries WHERE state <> 'pending' GROUP BY tenant_id;
CALL confine_to_tenant('handled_deliveries');

-- Skips from tenant to tenant, in place of reading every delivery that waits.
CREATE OR REPLACE FUNCTION tenants_with_deliveries() RETURNS SETOF uuid
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    WITH RECURSIVE waiting (id) AS (
        (SELECT tenant_id FROM deliveries WHERE state = 'pending' ORDER BY tenant_id LIMIT 1)
        UNION ALL
        SELECT (
            SELECT tenant_id FROM deliveries WHERE state = 'pending' AND tenant_id > waiting.id
            ORDER BY tenant_id LIMIT 1
        ) FROM waiting WHERE waiting.id IS NOT NULL
    )
    SELECT id FROM waiting WHERE id IS NOT NULL;
END;

-- One deploy makes every recent incident due again. An incident with news of its own goes first.
ALTER TABLE jobs ADD urgent boolean NOT NULL DEFAULT false;
DROP INDEX jobs_run_at_idx;
CREATE INDEX ON jobs (urgent DESC, run_at);
CREATE INDEX ON jobs (lease) WHERE lease IS NOT NULL;

DROP FUNCTION lease_job, lease_job_in_lane;

-- Passes over tenants that have `per_tenant` running. A lease that ran out counts as a failure, so
-- that a job which kills its worker comes to rest.
CREATE OR REPLACE FUNCTION lease_job_from(lane text, duration interval, per_tenant integer)
RETURNS SETOF jobs LANGUAGE plpgsql SECURITY DEFINER SET search_path = changegraph, pg_temp AS $$
BEGIN
    RETURN QUERY UPDATE jobs
    SET lease = gen_random_uuid(),
        leased_until = now() + duration,
        failures = failures + (lease IS NOT NULL)::integer,
        urgent = false
    WHERE (tenant_id, kind, subject) = (
        SELECT tenant_id, kind, subject FROM jobs
        WHERE run_at <= now() AND job_lane(kind) = lane
            AND (leased_until IS NULL OR leased_until < now())
            AND tenant_id NOT IN (
                SELECT tenant_id FROM jobs
                WHERE lease IS NOT NULL AND leased_until >= now() AND job_lane(kind) = lane
                GROUP BY tenant_id HAVING count(*) >= per_tenant
            )
        ORDER BY urgent DESC, run_at
        LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING *;
END $$;
