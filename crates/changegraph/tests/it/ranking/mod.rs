//! Situations that other tools get wrong, each told through webhooks and read back from the API.

mod advice;
mod again;
mod caches;
mod calls;
mod crowds;
mod deploys;
mod history;
mod lockfiles;
mod overlap;
mod releases;
mod rollback;
mod services;
mod sources;
mod symptoms;
