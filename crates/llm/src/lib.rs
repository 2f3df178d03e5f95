//! Has a model explain an evidence package, and checks what it says.
//!
//! A [`Workflow`] only reads the package, and the ranks in its [`Report`] are copied from there.
//! Nothing here knows SQL, so nothing here can change a rank.

mod failure;
mod headroom;
mod report;
mod router;
mod runtime;
mod settings;
mod steps;
mod validator;
mod workflow;

pub use failure::{Failure, FailureCode};
pub use report::{Cited, Claim, DropReason, Dropped, Ranked, Report, Section};
pub use runtime::Record;
pub use settings::{JsonMode, NotConfigured, Provider, Settings};
pub use steps::Input;
pub use workflow::Workflow;
