//! Supervises a private Postgres cluster.
