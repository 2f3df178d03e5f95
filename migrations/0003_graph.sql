-- The change graph. Rows are keyed by the vendors' own IDs and may arrive in any order, so they
-- refer to each other without foreign keys.

-- One row for each name that a repository has had.
CREATE TABLE repositories (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    repo_id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    first_seen timestamptz NOT NULL,
    last_seen timestamptz NOT NULL,
    given_up_at timestamptz,
    PRIMARY KEY (tenant_id, repo_id, name)
);
CALL confine_to_tenant('repositories');

CREATE TABLE pushes (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    repo_id text NOT NULL,
    at timestamptz NOT NULL,
    branch text COLLATE "C" NOT NULL,
    after text COLLATE "C" NOT NULL,
    before text,
    to_default_branch boolean NOT NULL,
    commits text[] NOT NULL,
    PRIMARY KEY (tenant_id, repo_id, at, branch, after)
);
CALL confine_to_tenant('pushes');

CREATE TABLE commits (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    sha text COLLATE "C" NOT NULL,
    repo_id text NOT NULL,
    id uuid NOT NULL,
    title text COLLATE "C" NOT NULL,
    author text COLLATE "C",
    committed_at timestamptz NOT NULL,
    files text[] COLLATE "C",
    -- Its first push to the default branch: the time, that push's head, and its place in the push.
    landed_at timestamptz,
    landed_with text COLLATE "C",
    landed_position integer,
    PRIMARY KEY (tenant_id, sha, repo_id)
);
CREATE INDEX ON commits (tenant_id, landed_at, id);
CREATE INDEX ON commits (tenant_id, landed_with);
CREATE INDEX ON commits (tenant_id, id);
CALL confine_to_tenant('commits');

-- One row for each time that a tag was set, or with no SHA deleted.
CREATE TABLE tags (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name text NOT NULL,
    repo_id text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    sha text COLLATE "C",
    PRIMARY KEY (tenant_id, name, repo_id, at)
);
CALL confine_to_tenant('tags');

CREATE TABLE pull_requests (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    repo_id text NOT NULL,
    number bigint NOT NULL,
    id uuid NOT NULL,
    title text NOT NULL,
    author text,
    url text,
    base_branch text,
    commit_count bigint,
    closed boolean NOT NULL,
    merge_sha text COLLATE "C",
    merged_at timestamptz,
    updated_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, repo_id, number),
    CHECK ((merge_sha IS NULL) = (merged_at IS NULL))
);
CREATE INDEX ON pull_requests (tenant_id, merged_at, id);
CREATE INDEX ON pull_requests (tenant_id, merge_sha);
CREATE INDEX ON pull_requests (tenant_id, id);
CALL confine_to_tenant('pull_requests');

-- Published on the forge, which gives it a repo_id, or named by a failure, which gives it a project.
CREATE TABLE releases (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    repo_id text,
    project text,
    version text NOT NULL,
    title text,
    url text,
    released_at timestamptz,
    deleted boolean NOT NULL,
    updated_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX ON releases (tenant_id, released_at, id);
CALL confine_to_tenant('releases');

CREATE TABLE projects (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    provider text NOT NULL,
    project text COLLATE "C" NOT NULL,
    name text COLLATE "C",
    name_at timestamptz NOT NULL DEFAULT '-infinity',
    repo_name text COLLATE "C",
    repo_id text COLLATE "C",
    repo_at timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (tenant_id, provider, project)
);
CALL confine_to_tenant('projects');

-- In the order in which one state supersedes another.
CREATE TYPE deployment_state AS ENUM ('building', 'built', 'canceled', 'failed', 'succeeded');

CREATE TABLE deployments (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    project text COLLATE "C" NOT NULL,
    deployment text COLLATE "C" NOT NULL,
    id uuid NOT NULL,
    environment text COLLATE "C",
    sha text COLLATE "C",
    branch text COLLATE "C",
    url text COLLATE "C",
    state deployment_state NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, deployment, project)
);
CREATE INDEX ON deployments (tenant_id, created_at, id);
CREATE INDEX ON deployments (tenant_id, sha);
CALL confine_to_tenant('deployments');

CREATE TABLE activations (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    project text COLLATE "C" NOT NULL,
    environment text COLLATE "C" NOT NULL,
    deployment text COLLATE "C" NOT NULL,
    kind text NOT NULL CHECK (kind IN ('build', 'promotion', 'rollback')),
    at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX ON activations (tenant_id, project, environment, at);
CREATE INDEX ON activations (tenant_id, deployment);
CREATE INDEX ON activations (tenant_id, at, id);
CALL confine_to_tenant('activations');

CREATE TABLE other_changes (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    project text COLLATE "C" NOT NULL,
    external_id text COLLATE "C" NOT NULL,
    environment text,
    kind text NOT NULL,
    title text NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX ON other_changes (tenant_id, at, id);
CALL confine_to_tenant('other_changes');

-- A finished build stands in for going live only while its project has reported no promotion and
-- no rollback. After either, a build may be staged: a rollback turns automatic promotion off.
CREATE VIEW activation_log WITH (security_invoker) AS
SELECT a.*, d.sha, d.url, d.created_at AS built_at,
    a.kind <> 'build' OR NOT EXISTS (
        SELECT FROM activations earlier
        WHERE (earlier.tenant_id, earlier.project, earlier.environment)
                = (a.tenant_id, a.project, a.environment)
            AND earlier.kind <> 'build' AND earlier.at <= a.at
    ) AS served
FROM activations a
JOIN deployments d USING (tenant_id, project, deployment)
WHERE NOT EXISTS (
    SELECT FROM activations promotion
    WHERE (promotion.tenant_id, promotion.deployment) = (a.tenant_id, a.deployment)
        AND promotion.kind = 'promotion' AND a.kind = 'build'
);

-- One row per merged pull request, per landed commit that has none, and per change with no commit.
-- Lists have no git to ask, so a pull request's commits are those just before it in its push.
CREATE VIEW changes WITH (security_invoker) AS
SELECT p.id, 'pull_request' AS kind, p.merged_at AS at, p.title COLLATE "C" AS title, p.repo_id,
    NULL::text AS project, p.number, p.merge_sha AS sha, p.author COLLATE "C" AS author, p.url, c.files
FROM pull_requests p
LEFT JOIN commits c ON (c.tenant_id, c.sha, c.repo_id) = (p.tenant_id, p.merge_sha, p.repo_id)
WHERE p.merged_at IS NOT NULL
UNION ALL
SELECT c.id, 'commit', c.landed_at, c.title, c.repo_id, NULL, NULL, c.sha, c.author, NULL, c.files
FROM commits c
WHERE c.landed_at IS NOT NULL AND NOT EXISTS (
    SELECT FROM commits head
    JOIN pull_requests p ON (p.tenant_id, p.merge_sha, p.repo_id) = (head.tenant_id, head.sha, head.repo_id)
    WHERE (head.tenant_id, head.landed_with, head.repo_id) = (c.tenant_id, c.landed_with, c.repo_id)
        AND head.landed_position - c.landed_position BETWEEN 0 AND CASE
            WHEN head.title LIKE 'Merge pull request #%' THEN coalesce(p.commit_count, 0)
            WHEN head.title = p.title OR head.title LIKE '%(#' || p.number || ')' THEN 0
            ELSE greatest(p.commit_count - 1, 0)
        END
)
UNION ALL
SELECT id, 'change', at, title, NULL, project, NULL, NULL, NULL, NULL, NULL FROM other_changes;

CREATE VIEW published_releases WITH (security_invoker) AS
SELECT r.*, (
    SELECT sha FROM tags
    WHERE (tags.tenant_id, tags.name, tags.repo_id) = (r.tenant_id, r.version, r.repo_id)
    ORDER BY at DESC LIMIT 1
) AS sha
FROM releases r
WHERE released_at IS NOT NULL AND NOT deleted;

GRANT SELECT ON activation_log, changes, published_releases TO changegraph_app;

-- Whether a change with these files can concern a service in the folder `root`.
CREATE FUNCTION touches(files text[], root text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN files IS NULL OR root IS NULL
    OR EXISTS (SELECT FROM unnest(files) file WHERE starts_with(file, root || '/'));
GRANT EXECUTE ON FUNCTION touches TO changegraph_app;
