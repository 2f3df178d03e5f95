-- A cluster may list an old image beside a new one. This marks the one that its manifests name.
ALTER TABLE activations ADD is_declared boolean NOT NULL DEFAULT false;
CREATE INDEX ON activations (tenant_id, project) WHERE is_declared;
