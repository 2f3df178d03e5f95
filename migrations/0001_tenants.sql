-- Tenants, their credentials, and what the operator has configured.
--
-- Migrations run as changegraph_owner. Row-level security binds that role too, so a migration that
-- must rewrite rows sets changegraph.tenant for each tenant in turn.

ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
GRANT USAGE ON SCHEMA changegraph TO changegraph_app;

-- Null, which matches no row, outside a tenant's transaction.
CREATE FUNCTION current_tenant() RETURNS uuid LANGUAGE sql STABLE PARALLEL SAFE
RETURN nullif(current_setting('changegraph.tenant', true), '')::uuid;
GRANT EXECUTE ON FUNCTION current_tenant TO changegraph_app;

-- Every table with a tenant_id is passed to this.
CREATE PROCEDURE confine_to_tenant(name regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s ALTER tenant_id SET DEFAULT current_tenant()', name);
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
    EXECUTE format('CREATE POLICY own_rows ON %s USING (tenant_id = current_tenant())', name);
    EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO changegraph_app', name);
END $$;

CREATE TABLE tenants (
    tenant_id uuid PRIMARY KEY,
    slug text NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now()
);
CALL confine_to_tenant('tenants');

CREATE TABLE tokens (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    name text,
    sha256 bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id)
);
CALL confine_to_tenant('tokens');

CREATE TABLE connections (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL UNIQUE,
    provider text NOT NULL,
    -- Null once the connection is removed. The row stays, and with it the incidents that it opened.
    sealed_secret bytea,
    -- Non-production environments whose failures open incidents all the same.
    watched_environments text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id)
);
CALL confine_to_tenant('connections');

CREATE TABLE mirrors (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    repo_name text NOT NULL,
    -- The repository that had the name when the mirror was added, if one was known.
    repo_id text,
    -- A URL may hold a password.
    sealed_url bytea NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE UNIQUE INDEX ON mirrors (tenant_id, lower(repo_name));
CALL confine_to_tenant('mirrors');

CREATE TABLE service_mappings (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    repo_name text NOT NULL,
    root text,
    sentry_project text,
    vercel_project text,
    PRIMARY KEY (tenant_id, name)
);
CALL confine_to_tenant('service_mappings');

-- One row, which tells the right key from a wrong one.
CREATE TABLE installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key_fingerprint bytea NOT NULL
);
ALTER TABLE installation ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;

-- What comes before the tenant is known goes through these functions, which run as the owner.
CREATE POLICY lookups ON installation TO changegraph_owner USING (true);
CREATE POLICY lookups ON tenants FOR SELECT TO changegraph_owner USING (true);
CREATE POLICY lookups ON tokens FOR SELECT TO changegraph_owner USING (true);
CREATE POLICY lookups ON connections FOR SELECT TO changegraph_owner USING (true);

-- Records the fingerprint that is offered if there is none yet, and returns the one on record.
CREATE FUNCTION key_fingerprint(offered bytea) RETURNS bytea LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    INSERT INTO installation (key_fingerprint) SELECT offered WHERE offered IS NOT NULL
    ON CONFLICT DO NOTHING;
    SELECT key_fingerprint FROM installation;
END;

CREATE FUNCTION all_tenants() RETURNS SETOF tenants LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT * FROM tenants;
END;

CREATE FUNCTION tenant_of_token(token_sha256 bytea) RETURNS uuid
LANGUAGE sql STABLE SECURITY DEFINER
RETURN (SELECT tenant_id FROM tokens WHERE sha256 = token_sha256);

CREATE FUNCTION find_connection(wanted uuid)
RETURNS TABLE (tenant_id uuid, provider text, sealed_secret bytea)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT tenant_id, provider, sealed_secret FROM connections
    WHERE id = wanted AND sealed_secret IS NOT NULL;
END;

GRANT EXECUTE ON FUNCTION key_fingerprint, all_tenants, tenant_of_token, find_connection
TO changegraph_app;
