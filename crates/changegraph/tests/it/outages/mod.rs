//! Teams with several repositories and services, whose outages are many incidents.

mod candidates;
mod fortnight;
mod grouping;
mod outcomes;
mod rollouts;
mod team;
