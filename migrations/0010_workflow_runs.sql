-- Runs of the workflows that have a model explain an incident.

CREATE TABLE workflow_runs (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    -- The stable UUID of the workflow and the run ID.
    id uuid NOT NULL,
    workflow text NOT NULL,
    -- The caller's own, in UTF-8. It may be any string, and text cannot hold a NUL.
    run_id bytea NOT NULL,
    status text NOT NULL DEFAULT 'pending',
    -- Null while pending. No foreign key: a run counts against the cap even if its incident goes.
    incident_id uuid,
    -- When the model was asked, if it was.
    asked_at timestamptz,
    -- Set on a result that may serve again: a hash of the package, the question and the model.
    result_key text,
    -- JSON. Null until the run ends, and for one that was interrupted.
    record text,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- The process that works on a run keeps this fresh.
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX ON workflow_runs (tenant_id, workflow, created_at);
CREATE INDEX ON workflow_runs (tenant_id, incident_id);
CREATE INDEX ON workflow_runs (tenant_id, result_key);
CALL confine_to_tenant('workflow_runs');
