-- Outages, what happened after onset, rollouts that do not finish, and configuration repositories.

ALTER TABLE service_mappings
    ADD aliases text[] NOT NULL DEFAULT '{}',
    -- Each is `OWNER/NAME` or `OWNER/NAME:DIR`.
    ADD config text[] NOT NULL DEFAULT '{}',
    ADD soak_minutes integer;

-- The repository that a deploy says it deployed, in lower case.
ALTER TABLE deployments ADD repo_name text;

ALTER TABLE activations DROP CONSTRAINT activations_kind_check,
    ADD CHECK (kind IN ('build', 'promotion', 'rollback', 'rollout', 'failed_rollout'));

-- The start of a rollout is not listed once its end is.
DROP VIEW deploys;
CREATE VIEW deploys WITH (security_invoker) AS
SELECT d.*, served.*, (
    SELECT bool_and(standing IN ('duplicate', 'ended')) FROM deploy_log
    WHERE (tenant_id, deployment, project) = (d.tenant_id, d.deployment, d.project)
) IS TRUE AS is_duplicate
FROM deployments d, LATERAL (
    SELECT min(at) AS went_live_at, bool_or(next_id IS NULL) IS TRUE AS live,
        (array_agg(kind = 'rollback' ORDER BY at DESC))[1] IS TRUE AS rollback,
        (array_agg(next_kind = 'rollback' ORDER BY at DESC))[1] IS TRUE AS rolled_back
    FROM servings WHERE (tenant_id, deployment, project) = (d.tenant_id, d.deployment, d.project)
) served;
GRANT SELECT ON deploys TO changegraph_app;

ALTER TABLE incidents
    -- Null while it is open.
    ADD ended_at timestamptz,
    -- When the failure was last seen, and the releases that it named, up to a day after onset.
    ADD last_seen timestamptz,
    ADD seen_in text[] NOT NULL DEFAULT '{}',
    DROP symptom;
-- As before, but one exporter's alerts about two workloads are two failures.
ALTER TABLE incidents ADD symptom text GENERATED ALWAYS AS (
    CASE WHEN facts ->> 'failure_source' IN ('alert', 'occurrence')
        AND NOT jsonb_path_exists(facts, '$.failure.exceptions[*].frames[*]')
    THEN md5((facts -> 'project')::text || (facts -> 'environment')::text || CASE
        -- The rest of such a title may name a pod or give a value, which differ each time.
        WHEN facts ->> 'failure_source' = 'alert' AND facts ->> 'external_id' LIKE '%@%'
        THEN split_part(facts ->> 'title', ': ', 1) ELSE facts ->> 'title'
    END || jsonb_path_query_array(facts, 'lax $.failure.labels.keyvalue() ? (@.key like_regex
        "^(label_)?(app|app_kubernetes_io_name|job|deployment|statefulset|daemonset|rollout|workload|destination_workload|horizontalpodautoscaler|cronjob|container|namespace|service_name|exported_service)$"
    ).value')::text) END
) STORED;
CREATE INDEX ON incidents (tenant_id, symptom, onset) WHERE symptom IS NOT NULL;

-- Derived from the incidents and their rankings. A job writes both tables, and only it, so they have
-- no foreign key to the incidents.
CREATE TABLE outages (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    -- That of its first incident.
    id uuid NOT NULL,
    onset timestamptz NOT NULL,
    -- Null while one of its incidents is open.
    ended_at timestamptz,
    status text NOT NULL,
    services text[] NOT NULL,
    -- The incident with the best evidence, now and before the outcome was known.
    lead uuid NOT NULL,
    initial_lead uuid NOT NULL,
    -- The lead's ranking that the grouping saw. A newer one may belong to another outage.
    analysis_id bigint,
    has_flapped boolean NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX ON outages (tenant_id, onset, id);
CALL confine_to_tenant('outages');

CREATE TABLE outage_members (
    tenant_id uuid NOT NULL,
    incident_id uuid NOT NULL,
    outage_id uuid NOT NULL,
    onset timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, incident_id),
    FOREIGN KEY (tenant_id, outage_id) REFERENCES outages ON DELETE CASCADE
);
CREATE INDEX ON outage_members (tenant_id, outage_id);
CREATE INDEX ON outage_members (tenant_id, onset);
CALL confine_to_tenant('outage_members');

-- An incident that began at `onset` has changed, and the outages from there on are out of date.
CREATE TABLE stale_outages (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    onset timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CALL confine_to_tenant('stale_outages');

-- Whether each word is in an incident's title, service, release, monitor's ID or suspect, in any case.
CREATE FUNCTION has_words(i incidents, digest jsonb, words text[]) RETURNS boolean LANGUAGE sql STABLE
RETURN NOT EXISTS (
    SELECT FROM unnest(words) word WHERE strpos(lower(concat_ws(' ',
        i.facts ->> 'title', i.service, i.release, i.external_id, digest #>> '{suspect,title}',
        '#' || (digest #>> '{suspect,number}'), digest #>> '{suspect,sha}'
    ) COLLATE "default"), lower(word)) = 0
);
GRANT EXECUTE ON FUNCTION has_words TO changegraph_app;

-- Grouping is quick, and must not wait behind a storm's rankings.
CREATE OR REPLACE FUNCTION job_lane(kind text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE kind
    WHEN 'sync_connection' THEN 'sync' WHEN 'fetch_mirror' THEN 'fetch'
    WHEN 'notify' THEN 'notify' WHEN 'group_outages' THEN 'notify' ELSE 'work'
END;

-- Only the owner is let past row-level security, and only inside this transaction.
ALTER TABLE incidents NO FORCE ROW LEVEL SECURITY;
ALTER TABLE issue_signals NO FORCE ROW LEVEL SECURITY;
ALTER TABLE reports NO FORCE ROW LEVEL SECURITY;
ALTER TABLE stale_outages NO FORCE ROW LEVEL SECURITY;

UPDATE incidents i SET ended_at = greatest(onset, (
    SELECT max(at) FROM issue_signals WHERE (tenant_id, issue) = (i.tenant_id, i.issue) AND at < ALL (
        SELECT onset FROM incidents WHERE (tenant_id, issue) = (i.tenant_id, i.issue) AND episode > i.episode
    )
)) WHERE status <> 'open';

-- An outage that was over is not announced as recovered after the upgrade.
UPDATE reports r SET report = (report - 'outage') || jsonb_build_object(
    'suspect', report #> '{outage,suspect}',
    'is_closed', (SELECT status <> 'open' FROM incidents WHERE (tenant_id, id) = (r.tenant_id, r.incident_id))
);

INSERT INTO stale_outages (tenant_id, onset) SELECT tenant_id, min(onset) FROM incidents GROUP BY tenant_id;
INSERT INTO jobs (tenant_id, kind, subject, run_at)
SELECT tenant_id, 'group_outages', tenant_id, now() FROM stale_outages
UNION ALL
SELECT tenant_id, 'rank_incident', id, now() FROM incidents WHERE status = 'open' AND onset > now() - interval '7 days'
ON CONFLICT DO NOTHING;

ALTER TABLE incidents FORCE ROW LEVEL SECURITY;
ALTER TABLE issue_signals FORCE ROW LEVEL SECURITY;
ALTER TABLE reports FORCE ROW LEVEL SECURITY;
ALTER TABLE stale_outages FORCE ROW LEVEL SECURITY;
