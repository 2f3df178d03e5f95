-- What lets a list of one service, status or verdict read only the rows that it shows.

DROP FUNCTION newest_changes, touches;

-- One row for each change of a repository, and each service that the catalog gives it to.
CREATE TABLE service_changes (
    tenant_id uuid NOT NULL,
    change_id uuid NOT NULL,
    service text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, change_id, service),
    FOREIGN KEY (tenant_id, change_id) REFERENCES changes ON DELETE CASCADE
);
CREATE INDEX ON service_changes (tenant_id, service, kind, at, change_id);
CALL confine_to_tenant('service_changes');

CREATE INDEX ON changes (tenant_id, project, at, id) WHERE project IS NOT NULL;

-- Holds at least the `most` newest changes of these kinds, in no order. With `of_service`, they are
-- those of that service and its `projects`.
CREATE FUNCTION newest_changes(
    since timestamptz, before_at timestamptz, before_id uuid, most bigint, of_service text, projects text[], kinds text[]
) RETURNS SETOF changes LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT newest.* FROM unnest(kinds) wanted, LATERAL (
        SELECT * FROM changes WHERE kind = wanted AND at >= since AND (at, id) < (before_at, before_id)
        ORDER BY at DESC, id DESC LIMIT most
    ) newest WHERE of_service IS NULL
    UNION ALL
    SELECT * FROM changes WHERE id = ANY(ARRAY(
        SELECT change_id FROM unnest(kinds) wanted, LATERAL (
            SELECT change_id FROM service_changes
            WHERE (service, kind) = (of_service, wanted) AND at >= since AND (at, change_id) < (before_at, before_id)
            ORDER BY at DESC, change_id DESC LIMIT most
        ) newest
    ))
    UNION ALL
    SELECT newest.* FROM unnest(projects) wanted, LATERAL (
        SELECT * FROM changes WHERE project = wanted AND at >= since AND (at, id) < (before_at, before_id)
        ORDER BY at DESC, id DESC LIMIT most
    ) newest WHERE 'change' = ANY(kinds);
END;
GRANT EXECUTE ON FUNCTION newest_changes TO changegraph_app;

CREATE INDEX ON deploy_log (tenant_id, service, kind, at, id) WHERE standing = 'served';
CREATE INDEX ON releases (tenant_id, project, released_at, id) WHERE project IS NOT NULL;
CREATE INDEX ON releases (tenant_id, repo_id, released_at, id) WHERE repo_id IS NOT NULL;

-- Under row-level security, no index can serve a condition on a ranking's digest.
ALTER TABLE incidents ADD verdict text, ADD suspect_sha text COLLATE "C";
-- That of its lead.
ALTER TABLE outages ADD verdict text;

CREATE FUNCTION copy_answer() RETURNS trigger LANGUAGE plpgsql SET search_path = changegraph, pg_temp AS $$
BEGIN
    SELECT digest ->> 'verdict', digest #>> '{suspect,sha}' INTO new.verdict, new.suspect_sha
    FROM analyses WHERE (tenant_id, incident_id, id) = (new.tenant_id, new.id, new.analysis_id);
    RETURN new;
END $$;
CREATE TRIGGER copy_answer BEFORE UPDATE OF analysis_id ON incidents FOR EACH ROW EXECUTE FUNCTION copy_answer();

-- Only the owner is let past row-level security, and only inside this transaction.
ALTER TABLE analyses NO FORCE ROW LEVEL SECURITY;
ALTER TABLE incidents NO FORCE ROW LEVEL SECURITY;
ALTER TABLE outages NO FORCE ROW LEVEL SECURITY;
ALTER TABLE stale_timelines NO FORCE ROW LEVEL SECURITY;

UPDATE incidents SET analysis_id = analysis_id;
UPDATE outages o SET verdict = (SELECT verdict FROM incidents WHERE (tenant_id, id) = (o.tenant_id, o.lead));
INSERT INTO stale_timelines SELECT tenant_id FROM tenants ON CONFLICT DO NOTHING;

ALTER TABLE analyses FORCE ROW LEVEL SECURITY;
ALTER TABLE incidents FORCE ROW LEVEL SECURITY;
ALTER TABLE outages FORCE ROW LEVEL SECURITY;
ALTER TABLE stale_timelines FORCE ROW LEVEL SECURITY;

CREATE INDEX ON incidents (tenant_id, service, onset, id);
CREATE INDEX ON incidents (tenant_id, status, onset, id);
CREATE INDEX ON incidents (tenant_id, verdict, onset, id);
CREATE INDEX ON incidents (tenant_id, suspect_sha, onset, id) WHERE suspect_sha IS NOT NULL;
