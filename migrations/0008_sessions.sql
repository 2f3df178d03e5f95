-- Browsers that signed in with a token. Removing the token ends its sessions.

CREATE TABLE sessions (
    tenant_id uuid NOT NULL,
    sha256 bytea NOT NULL UNIQUE,
    token_id uuid NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, token_id, sha256),
    FOREIGN KEY (tenant_id, token_id) REFERENCES tokens ON DELETE CASCADE
);
CALL confine_to_tenant('sessions');
CREATE POLICY lookups ON sessions FOR SELECT TO changegraph_owner USING (true);

CREATE FUNCTION tenant_of_session(session_sha256 bytea) RETURNS uuid
LANGUAGE sql STABLE SECURITY DEFINER
RETURN (SELECT tenant_id FROM sessions WHERE sha256 = session_sha256 AND expires_at > now());
GRANT EXECUTE ON FUNCTION tenant_of_session TO changegraph_app;
