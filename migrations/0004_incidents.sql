-- What monitors said of issues, the incidents derived from that, and their rankings.
-- An issue's `issue` is the stable UUID of its connection, its kind and the monitor's ID.

CREATE TABLE issues (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    issue uuid NOT NULL,
    -- The latest news of it, as a domain event.
    news jsonb NOT NULL,
    news_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, issue)
);
CALL confine_to_tenant('issues');

CREATE TABLE issue_signals (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    issue uuid NOT NULL,
    at timestamptz NOT NULL,
    kind text NOT NULL,
    first_seen timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, issue, at, kind, first_seen)
);
CALL confine_to_tenant('issue_signals');

CREATE TABLE occurrences (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    issue uuid NOT NULL,
    external_id text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    -- False in an environment whose failures open no incident.
    watched boolean NOT NULL,
    occurrence jsonb NOT NULL,
    PRIMARY KEY (tenant_id, issue, external_id)
);
CREATE INDEX ON occurrences (tenant_id, issue, watched, at, external_id);
CALL confine_to_tenant('occurrences');

CREATE TABLE incidents (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    issue uuid NOT NULL,
    episode integer NOT NULL,
    status text NOT NULL,
    onset timestamptz NOT NULL,
    -- The incident's part of the snapshot.
    facts jsonb NOT NULL,
    release text,
    -- These two are null until it has been ranked.
    service text,
    analysis_id bigint,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, issue, episode)
);
CREATE INDEX ON incidents (tenant_id, onset, id);
CALL confine_to_tenant('incidents');

CREATE TABLE analyses (
    tenant_id uuid NOT NULL,
    incident_id uuid NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- What lists show of the package.
    digest jsonb NOT NULL,
    -- Text, not jsonb: these exact bytes are hashed and served.
    snapshot text NOT NULL,
    package text NOT NULL,
    PRIMARY KEY (tenant_id, incident_id, id),
    FOREIGN KEY (tenant_id, incident_id) REFERENCES incidents ON DELETE CASCADE
);
CALL confine_to_tenant('analyses');
