//! What a tenant reads.

pub(crate) mod change_story;
pub(crate) mod deploy_story;
pub(crate) mod incident_model;
pub(crate) mod incidents;
pub(crate) mod outages;
pub(crate) mod read;
pub(crate) mod status;
