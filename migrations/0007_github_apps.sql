-- GitHub Apps and their installations, and what a service is declared to call.

-- An App serves every tenant, so it is reached only through the functions below.
CREATE TABLE github_apps (
    -- The end of its webhook's path.
    id uuid PRIMARY KEY,
    -- Its API's address, and its number there.
    identity text NOT NULL UNIQUE,
    sealed bytea NOT NULL
);
ALTER TABLE github_apps ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY lookups ON github_apps TO changegraph_owner USING (true);

-- Each has a connection of its own, under which its deliveries are claimed and its API is read.
CREATE TABLE github_installations (
    tenant_id uuid NOT NULL,
    connection_id uuid NOT NULL,
    app uuid NOT NULL REFERENCES github_apps,
    installation bigint NOT NULL,
    PRIMARY KEY (tenant_id, connection_id),
    -- Across all tenants.
    UNIQUE (app, installation),
    FOREIGN KEY (tenant_id, connection_id) REFERENCES connections ON DELETE CASCADE
);
CALL confine_to_tenant('github_installations');
CREATE POLICY lookups ON github_installations FOR SELECT TO changegraph_owner USING (true);

CREATE FUNCTION all_github_apps() RETURNS SETOF github_apps LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT * FROM github_apps;
END;

CREATE FUNCTION save_github_app(app uuid, known_as text, secrets bytea) RETURNS void
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    INSERT INTO github_apps VALUES (app, known_as, secrets) ON CONFLICT (id) DO UPDATE SET sealed = secrets;
END;

CREATE FUNCTION remove_github_app(app uuid) RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    DELETE FROM github_apps WHERE id = app;
END;

-- One installation of an App, or with a null all of them.
CREATE FUNCTION bound_installations(of_app uuid, wanted bigint) RETURNS SETOF github_installations
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT * FROM github_installations WHERE app = of_app AND (wanted IS NULL OR installation = wanted);
END;

GRANT EXECUTE ON FUNCTION all_github_apps, save_github_app, remove_github_app, bound_installations
TO changegraph_app;

-- The installation's connection, for a mirror that the operator did not add.
ALTER TABLE mirrors ADD connection_id uuid;

ALTER TABLE service_mappings ADD calls text[] NOT NULL DEFAULT '{}';
