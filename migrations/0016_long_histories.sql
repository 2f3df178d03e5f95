-- What keeps lists and rankings from reading the whole history.

CREATE INDEX ON activations (tenant_id, project, environment, at) WHERE kind <> 'build';
CREATE INDEX ON activations (tenant_id, project, at);
CREATE INDEX ON deployments (tenant_id, project, created_at, id);
CREATE INDEX ON deployments (tenant_id, id);
CREATE INDEX ON other_changes (tenant_id, project, at);
CREATE INDEX ON releases (tenant_id, released_at, id) WHERE repo_id IS NOT NULL;

-- The next two mean what they did. In steps, they keep their plans and settle the usual case first.

CREATE OR REPLACE FUNCTION is_echo(activation uuid, echoing text[], echoed text[], within interval)
RETURNS boolean LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
DECLARE own record;
BEGIN
    SELECT project, environment, deployment, at, sha, provider INTO own
    FROM activation_log JOIN projects USING (project)
    WHERE id = activation AND provider IN ('github', 'events');
    IF NOT FOUND THEN
        RETURN false;
    ELSIF own.deployment = (
        SELECT deployment FROM activations
        WHERE (project, environment) = (own.project, own.environment) AND at < own.at
        ORDER BY at DESC, deployment DESC LIMIT 1
    ) THEN
        RETURN true;
    ELSIF own.project <> ALL (echoing) THEN
        RETURN false;
    END IF;
    RETURN EXISTS (
        SELECT FROM (SELECT project, deployment FROM deployments WHERE sha = own.sha OFFSET 0) d
        JOIN unnest(echoing, echoed) pair (project, original) ON pair.original = d.project,
        LATERAL (SELECT * FROM activations WHERE deployment = d.deployment OFFSET 0) original
        WHERE pair.project = own.project
            AND (original.project, original.environment) = (d.project, own.environment)
            AND original.at BETWEEN own.at - within AND own.at + within
            -- GitHub also hears of a build that is only staged. An event says that it serves.
            AND (own.provider = 'github'
                OR EXISTS (SELECT FROM activation_log WHERE id = original.id AND served))
            -- With another commit in between, this is a return to the first.
            AND NOT EXISTS (
                SELECT FROM activation_log other
                WHERE (other.project, other.environment) = (own.project, own.environment)
                    AND other.at BETWEEN least(own.at, original.at) AND greatest(own.at, original.at)
                    AND other.sha <> own.sha
                OFFSET 0
            )
    );
END $$;

-- The offsets keep it from walking a project's whole log in order of time.
CREATE FUNCTION first_live(in_project text, in_environment text, commit text) RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT min(at) FROM (SELECT project, deployment FROM deployments WHERE sha = commit OFFSET 0) d,
            LATERAL (SELECT project, environment, at FROM activation_log WHERE deployment = d.deployment OFFSET 0) a
        WHERE (d.project, a.project, a.environment) = (in_project, in_project, in_environment)
    );
END $$;
GRANT EXECUTE ON FUNCTION first_live TO changegraph_app;

CREATE OR REPLACE FUNCTION is_return(activation uuid) RETURNS boolean
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
DECLARE own record;
BEGIN
    SELECT project, environment, at, first_live(project, environment, sha) INTO own
    FROM activation_log JOIN projects USING (project)
    WHERE id = activation AND provider IN ('github', 'events');
    IF NOT FOUND OR own.first_live = own.at THEN
        RETURN false;
    END IF;
    RETURN coalesce(own.first_live < first_live(own.project, own.environment, (
        SELECT sha FROM activation_log
        WHERE (project, environment) = (own.project, own.environment) AND at < own.at
        ORDER BY at DESC, deployment DESC LIMIT 1
    )), false);
END $$;

-- Only a project that is `secondhand` can echo or return, so the others are spared those calls.
CREATE OR REPLACE VIEW activation_log WITH (security_invoker) AS
SELECT a.tenant_id, a.id, a.project, a.environment, a.deployment, a.kind, a.at,
    d.sha, d.url, d.created_at AS built_at,
    a.kind <> 'build' OR NOT EXISTS (
        SELECT FROM activations earlier
        WHERE (earlier.tenant_id, earlier.project, earlier.environment)
                = (a.tenant_id, a.project, a.environment)
            AND earlier.kind <> 'build' AND earlier.at <= a.at
    ) AS served,
    a.project IN (SELECT project FROM projects WHERE provider IN ('github', 'events')) AS secondhand
FROM activations a
JOIN deployments d USING (tenant_id, project, deployment)
WHERE a.kind <> 'build' OR NOT EXISTS (
    SELECT FROM activations promotion
    WHERE (promotion.tenant_id, promotion.deployment) = (a.tenant_id, a.deployment)
        AND promotion.kind = 'promotion'
    OFFSET 0
);

-- The parts of `changes` get names, since only a part by itself can be read in order of time.

CREATE VIEW merged_changes WITH (security_invoker) AS
SELECT id, 'pull_request' AS kind, merged_at AS at, title COLLATE "C" AS title, repo_id,
    NULL::text COLLATE "C" AS project, number, merge_sha AS sha, author COLLATE "C" AS author, url,
    (SELECT files FROM commits WHERE (tenant_id, sha, repo_id) = (p.tenant_id, p.merge_sha, p.repo_id)) AS files
FROM pull_requests p WHERE merged_at IS NOT NULL;

DROP INDEX commits_tenant_id_landed_with_idx;
CREATE INDEX ON commits (tenant_id, landed_with, landed_position);

-- Lists have no git to ask, so a pull request's commits are those just before it in its push.
CREATE VIEW lone_commits WITH (security_invoker) AS
SELECT id, 'commit' AS kind, landed_at AS at, title, repo_id, NULL::text COLLATE "C" AS project,
    NULL::bigint AS number, sha, author, NULL::text AS url, files
FROM commits c
WHERE landed_at IS NOT NULL AND NOT EXISTS (
    SELECT FROM (
        -- The last of a push is the likeliest.
        SELECT sha, title, landed_position FROM commits
        WHERE (tenant_id, landed_with, repo_id) = (c.tenant_id, c.landed_with, c.repo_id)
            AND landed_position >= c.landed_position
        ORDER BY landed_position DESC
    ) head, LATERAL (
        SELECT title, number, commit_count, repo_id FROM pull_requests
        WHERE (tenant_id, merge_sha) = (c.tenant_id, head.sha) OFFSET 0
    ) p
    WHERE p.repo_id = c.repo_id AND head.landed_position - c.landed_position <= CASE
        WHEN head.title LIKE 'Merge pull request #%' THEN coalesce(p.commit_count, 0)
        WHEN head.title = p.title OR head.title LIKE '%(#' || p.number || ')' THEN 0
        ELSE greatest(p.commit_count - 1, 0)
    END
);

CREATE VIEW commitless_changes WITH (security_invoker) AS
SELECT id, 'change' AS kind, at, title COLLATE "C" AS title, NULL::text AS repo_id, project,
    NULL::bigint AS number, NULL::text COLLATE "C" AS sha, NULL::text COLLATE "C" AS author,
    NULL::text AS url, NULL::text[] COLLATE "C" AS files
FROM other_changes;

CREATE OR REPLACE VIEW changes WITH (security_invoker) AS
TABLE merged_changes UNION ALL TABLE lone_commits UNION ALL TABLE commitless_changes;

GRANT SELECT ON merged_changes, lone_commits, commitless_changes TO changegraph_app;

-- Holds at least the `most` newest changes of these kinds, in no order. With `projects`, they are
-- those of one service.
CREATE FUNCTION newest_changes(
    since timestamptz, before_at timestamptz, before_id uuid, most bigint,
    repo text, root text, projects text[], kinds text[]
) RETURNS SETOF changes LANGUAGE sql STABLE ROWS 100
BEGIN ATOMIC
    WITH merged AS (
        SELECT * FROM merged_changes
        WHERE at >= since AND (at, id) < (before_at, before_id) AND coalesce('pull_request' = ANY(kinds), true)
            AND (projects IS NULL OR (repo_id = repo AND touches(files, root)))
        ORDER BY at DESC, id DESC LIMIT most
    )
    TABLE merged
    UNION ALL (
        -- Where every commit has a pull request, nothing else would end the search for one without.
        SELECT * FROM lone_commits
        WHERE at >= (SELECT CASE WHEN count(*) = most THEN min(at) ELSE since END FROM merged)
            AND (at, id) < (before_at, before_id) AND coalesce('commit' = ANY(kinds), true)
            AND (projects IS NULL OR (repo_id = repo AND touches(files, root)))
        ORDER BY at DESC, id DESC LIMIT most
    ) UNION ALL (
        SELECT * FROM commitless_changes
        WHERE at >= since AND (at, id) < (before_at, before_id) AND coalesce('change' = ANY(kinds), true)
            AND (projects IS NULL OR project = ANY(projects))
        ORDER BY at DESC, id DESC LIMIT most
    );
END;
GRANT EXECUTE ON FUNCTION newest_changes TO changegraph_app;
