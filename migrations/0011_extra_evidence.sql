-- What other MCP servers said of an incident. It is kept apart from the analyses, and is no input of one.

CREATE TABLE extra_evidence (
    tenant_id uuid NOT NULL,
    incident_id uuid NOT NULL,
    -- The ranking whose facts were last put to the servers.
    analysis_id bigint NOT NULL,
    items jsonb NOT NULL DEFAULT '[]',
    -- Rounds in a row in which some call failed.
    failures integer NOT NULL DEFAULT 0,
    -- When to ask again: after a failure, or in case the worker that is asking has died.
    retry_at timestamptz,
    PRIMARY KEY (tenant_id, incident_id),
    FOREIGN KEY (tenant_id, incident_id) REFERENCES incidents ON DELETE CASCADE
);
CALL confine_to_tenant('extra_evidence');
