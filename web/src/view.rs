//! The view of a list, which lives in the URL.

use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use changegraph_app::{Catalog, IncidentFilter, Listing, Position};
use chrono::DateTime;
use serde::Deserialize;

use crate::html;
use crate::refusal::{Answer, Refusal};

const PAGE_SIZE: usize = 50;
const MOST_WORDS: usize = 20;

/// An empty value selects everything, since a form sends its unset fields that way.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct View {
    pub(crate) q: String,
    pub(crate) service: String,
    pub(crate) status: String,
    pub(crate) verdict: String,
    to: String,
    cursor: String,
}

impl<S: Sync> FromRequestParts<S> for View {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let Query::<Self>(filters) = Query::try_from_uri(&parts.uri)?;
        if filters.q.contains('\0') || filters.service.contains('\0') {
            return Err(Refusal::bad_request("A filter cannot hold a null character."));
        }
        Ok(filters)
    }
}

impl View {
    pub(crate) fn listing(&self) -> Answer<Listing> {
        Ok(Listing {
            from: None,
            to: parse("to", &self.to, |it| Some(DateTime::parse_from_rfc3339(it).ok()?.to_utc()))?,
            service: Some(self.service.clone()).filter(|name| !name.is_empty()),
            after: parse("cursor", &self.cursor, Position::from_cursor)?,
            limit: PAGE_SIZE,
        })
    }

    pub(crate) fn of_incidents(&self) -> Answer<IncidentFilter> {
        Ok(IncidentFilter {
            status: parse("status", &self.status, |it| it.parse().ok())?,
            verdict: parse("verdict", &self.verdict, |it| it.parse().ok())?,
            words: self.q.split_whitespace().take(MOST_WORDS).map(str::to_owned).collect(),
            ..IncidentFilter::default()
        })
    }

    pub(crate) fn is_narrowed(&self) -> bool {
        self.kept().iter().any(|(_, value)| !value.is_empty()) || !self.is_newest()
    }

    /// The choice of services, with the chosen one even if the catalog does not have it.
    pub(crate) fn services(&self, catalog: &Catalog) -> Vec<String> {
        let mut names: Vec<_> = catalog.services().iter().map(|it| it.name.clone()).collect();
        if !self.service.is_empty() && !names.contains(&self.service) {
            names.push(self.service.clone());
        }
        names
    }

    pub(crate) fn pager(&self, path: &str, next: Option<Position>) -> Pager {
        let from =
            |cursor: &str| html::url(path, &[&self.kept()[..], &[("cursor", cursor)]].concat());
        Pager {
            newest: (!self.is_newest()).then(|| from("")),
            older: next.map(|position| from(&position.to_cursor())),
        }
    }

    fn is_newest(&self) -> bool {
        self.cursor.is_empty() && self.to.is_empty()
    }

    fn kept(&self) -> [(&str, &str); 4] {
        [
            ("q", &self.q),
            ("service", &self.service),
            ("status", &self.status),
            ("verdict", &self.verdict),
        ]
    }
}

/// Links to a list's other pages.
pub(crate) struct Pager {
    pub(crate) newest: Option<String>,
    pub(crate) older: Option<String>,
}

fn parse<T>(name: &str, value: &str, read: impl Fn(&str) -> Option<T>) -> Answer<Option<T>> {
    let invalid = || Refusal::bad_request(format!("\"{value}\" is not a valid `{name}`."));
    (!value.is_empty()).then(|| read(value).ok_or_else(invalid)).transpose()
}
