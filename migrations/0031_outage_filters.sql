-- These let a list of one status or verdict read only the outages that it shows.
CREATE INDEX ON outages (tenant_id, status, onset, id);
CREATE INDEX ON outages (tenant_id, verdict, onset, id);
