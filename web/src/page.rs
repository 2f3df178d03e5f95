//! What surrounds every page, and how an open page learns that it is out of date.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};

use askama::Template;
use axum::response::{Html, IntoResponse};

use crate::refusal::{Answer, Refusal};
use crate::visitor::Visitor;

#[derive(Default)]
pub(crate) struct Frame {
    /// `None` outside a tenant, where there is nothing to navigate.
    pub(crate) section: Option<Section>,
    pub(crate) can_sign_out: bool,
    /// Set on a page that keeps itself up to date.
    pub(crate) revision: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Outages,
    Timeline,
    Deploys,
    Sources,
}

impl Frame {
    pub(crate) fn new(visitor: &Visitor, section: Section) -> Self {
        Self { section: Some(section), can_sign_out: visitor.has_session, revision: None }
    }

    /// For a page that shows `facts`. An open copy polls with its revision, and is refused while
    /// they are the same, so read anything costly after this.
    pub(crate) fn live(visitor: &Visitor, section: Section, facts: impl Debug) -> Answer<Self> {
        let mut hasher = DefaultHasher::new();
        format!("{facts:?}").hash(&mut hasher);
        let revision = format!("{:x}", hasher.finish());
        if visitor.revision.as_ref() == Some(&revision) {
            return Err(Refusal::NotModified);
        }
        Ok(Self { revision: Some(revision), ..Self::new(visitor, section) })
    }

    /// Each link's path and text, and whether it leads to this page's section.
    pub(crate) fn navigation(&self) -> [(&'static str, &'static str, bool); 4] {
        [
            ("/", "Outages", Section::Outages),
            ("/timeline", "Timeline", Section::Timeline),
            ("/deploys", "Deploys", Section::Deploys),
            ("/sources", "Sources", Section::Sources),
        ]
        .map(|(path, text, section)| (path, text, self.section == Some(section)))
    }
}

pub(crate) fn render(page: &impl Template) -> Answer {
    Ok(Html(page.render()?).into_response())
}
