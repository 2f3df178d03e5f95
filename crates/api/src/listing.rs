//! The parameters and the envelope that all lists share.

use axum::Json;
use changegraph_app::{Catalog, Listing, Page, Position};
use changegraph_domain::Time;
use chrono::DateTime;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::problem::{Answer, Problem};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 10_000;

/// A blank value counts as absent, since dashboards send unset variables and "All" that way.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct ListParams {
    /// Items per page. More than 10000 gives 10000.
    #[param(value_type = Option<u32>, minimum = 1, default = 100)]
    limit: Option<String>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    /// The earliest time to include: RFC 3339, or milliseconds since 1970.
    from: Option<String>,
    /// The latest time to include: RFC 3339, or milliseconds since 1970.
    to: Option<String>,
    /// Only what belongs to this service.
    service: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct List<T> {
    pub(crate) items: Vec<T>,
    /// Null on the last page.
    #[schema(required)]
    pub(crate) next_cursor: Option<String>,
}

impl ListParams {
    pub(crate) fn listing(&self) -> Answer<Listing> {
        let after = parse(&self.cursor, "cursor", EXPECTED_CURSOR, Position::from_cursor)?;
        Ok(Listing { after, ..self.first_page()? })
    }

    /// For a list whose cursor is a name.
    pub(crate) fn listing_by_name(&self) -> Answer<(Listing, Option<String>)> {
        let name = |cursor: &str| String::from_utf8(hex::decode(cursor).ok()?).ok();
        Ok((self.first_page()?, parse(&self.cursor, "cursor", EXPECTED_CURSOR, name)?))
    }

    fn first_page(&self) -> Answer<Listing> {
        let limit = parse(&self.limit, "limit", "a whole number from 1 up", |text| {
            text.parse::<usize>().ok().filter(|&limit| limit > 0)
        })?;
        let plain = |text: &str| (!text.contains('\0')).then(|| text.to_owned());
        Ok(Listing {
            from: parse(&self.from, "from", EXPECTED_TIME, time)?,
            to: parse(&self.to, "to", EXPECTED_TIME, time)?,
            service: parse(&self.service, "service", "a service's name", plain)?,
            after: None,
            limit: limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT),
        })
    }
}

impl<T> List<T> {
    pub(crate) fn of<R>(page: Page<R>, convert: impl Fn(R, &Catalog) -> T) -> Json<Self> {
        let Page { items, next, catalog } = page;
        Json(Self {
            items: items.into_iter().map(|row| convert(row, &catalog)).collect(),
            next_cursor: next.map(Position::to_cursor),
        })
    }
}

const EXPECTED_CURSOR: &str = "the `next_cursor` of this list";
const EXPECTED_TIME: &str =
    "an RFC 3339 time such as 2026-01-31T12:00:00Z, or milliseconds since 1970";

pub(crate) fn parse<T>(
    value: &Option<String>,
    name: &str,
    expected: &str,
    read: impl Fn(&str) -> Option<T>,
) -> Answer<Option<T>> {
    let invalid = || Problem::bad_request(&format!("`{name}` must be {expected}"));
    value
        .as_deref()
        .filter(|text| !text.trim().is_empty())
        .map(|text| read(text).ok_or_else(invalid))
        .transpose()
}

fn time(text: &str) -> Option<Time> {
    if let Ok(milliseconds) = text.parse() {
        return Time::from_timestamp_millis(milliseconds);
    }
    // The `+` of an offset arrives as a space when it is not escaped.
    let time = DateTime::parse_from_rfc3339(text)
        .or_else(|_| DateTime::parse_from_rfc3339(&text.replace(' ', "+")));
    Some(time.ok()?.to_utc())
}
