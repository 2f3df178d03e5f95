-- Deploys from several sources, secrets that are being rotated, and confirmed causes.

ALTER TABLE projects
    -- Empty for the whole repository, and null until a source has said.
    ADD root text COLLATE "C",
    ADD root_at timestamptz NOT NULL DEFAULT '-infinity';

ALTER TABLE deployments ADD release text COLLATE "C";
CREATE INDEX ON deployments (tenant_id, release) WHERE release IS NOT NULL;

-- Whether an activation only tells again what another has told. The arrays pair each project with
-- those that speak for the same service and are believed first.
CREATE FUNCTION is_echo(activation uuid, echoing text[], echoed text[], within interval)
RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM activation_log own
    JOIN projects source ON source.project = own.project AND source.provider IN ('github', 'events')
    WHERE own.id = activation AND (
        own.deployment = (
            SELECT deployment FROM activations
            WHERE (project, environment) = (own.project, own.environment) AND at < own.at
            ORDER BY at DESC, deployment DESC LIMIT 1
        )
        OR EXISTS (
            SELECT FROM unnest(echoing, echoed) pair (project, original)
            JOIN deployments d ON (d.project, d.sha) = (pair.original, own.sha)
            JOIN activations original ON (original.project, original.deployment, original.environment)
                = (d.project, d.deployment, own.environment)
            WHERE pair.project = own.project
                AND original.at BETWEEN own.at - within AND own.at + within
                -- GitHub also hears of a build that is only staged. An event says that it serves.
                AND (source.provider = 'github'
                    OR EXISTS (SELECT FROM activation_log WHERE id = original.id AND served))
                -- With another commit in between, this is a return to the first.
                AND NOT EXISTS (
                    SELECT FROM activation_log other
                    WHERE (other.project, other.environment) = (own.project, own.environment)
                        AND other.at BETWEEN least(own.at, original.at) AND greatest(own.at, original.at)
                        AND other.sha <> own.sha
                )
        )
    )
);

-- Only Vercel reports a rollback as one. Elsewhere it is a deploy of a commit that first went live
-- before the one which it replaces did.
CREATE FUNCTION is_return(activation uuid) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM activation_log own
    JOIN projects source ON source.project = own.project AND source.provider IN ('github', 'events')
    WHERE own.id = activation AND (
        SELECT min(at) FROM activation_log
        WHERE (project, environment, sha) = (own.project, own.environment, own.sha)
    ) < (
        SELECT min(at) FROM activation_log
        WHERE (project, environment) = (own.project, own.environment) AND sha = (
            SELECT sha FROM activation_log
            WHERE (project, environment) = (own.project, own.environment) AND at < own.at
            ORDER BY at DESC, deployment DESC LIMIT 1
        )
    )
);

-- A secret that was replaced, and is accepted until its senders have caught up.
CREATE TABLE retired_secrets (
    tenant_id uuid NOT NULL,
    connection_id uuid NOT NULL,
    sealed_secret bytea NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, connection_id, sealed_secret),
    FOREIGN KEY (tenant_id, connection_id) REFERENCES connections ON DELETE CASCADE
);
CALL confine_to_tenant('retired_secrets');
CREATE POLICY lookups ON retired_secrets FOR SELECT TO changegraph_owner USING (true);

CREATE FUNCTION overlapping_secrets(tenant uuid, connection uuid) RETURNS SETOF bytea
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT sealed_secret FROM retired_secrets
    WHERE (tenant_id, connection_id) = (tenant, connection) AND expires_at > now();
END;

GRANT EXECUTE ON FUNCTION is_echo, is_return, overlapping_secrets TO changegraph_app;

ALTER TABLE incidents ADD external_id text GENERATED ALWAYS AS (facts ->> 'external_id') STORED;
CREATE INDEX ON incidents (tenant_id, external_id);

-- Each time that someone named a cause. It may arrive before its incident, so it holds every way
-- in which it could mean one.
CREATE TABLE confirmations (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    issue uuid,
    incident uuid,
    external_id text,
    cause jsonb NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CALL confine_to_tenant('confirmations');

-- The sender's own issue comes first. Of an issue's episodes it means the last one before it.
CREATE VIEW placed_confirmations WITH (security_invoker) AS
SELECT c.tenant_id, c.id, c.cause, c.at, meant.id AS incident_id
FROM confirmations c, LATERAL (
    SELECT id FROM incidents i
    WHERE i.tenant_id = c.tenant_id
        AND (i.issue = c.issue OR i.id = c.incident OR i.external_id = c.external_id)
        AND (i.issue = c.issue
            OR NOT EXISTS (SELECT FROM occurrences WHERE (tenant_id, issue) = (c.tenant_id, c.issue)))
    ORDER BY i.onset > c.at, greatest(i.onset - c.at, c.at - i.onset), i.id LIMIT 1
) meant;

CREATE VIEW causes WITH (security_invoker) AS
SELECT DISTINCT ON (tenant_id, incident_id) tenant_id, incident_id, cause, at
FROM placed_confirmations ORDER BY tenant_id, incident_id, at DESC, cause::text COLLATE "C";

GRANT SELECT ON placed_confirmations, causes TO changegraph_app;
