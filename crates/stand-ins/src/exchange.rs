//! Requests and answers, as plain values.

use std::str::FromStr;

use axum::http::HeaderMap;
use percent_encoding::percent_decode_str;
use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// As it was sent, still encoded.
    pub path: String,
    pub query: Vec<(String, String)>,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn bearer(&self) -> Option<&str> {
        self.header("authorization")?.strip_prefix("Bearer ")
    }

    pub fn parameter<T: FromStr>(&self, name: &str) -> Option<T> {
        self.parameters(name).first()?.parse().ok()
    }

    pub fn parameters(&self, name: &str) -> Vec<&str> {
        self.query.iter().filter(|(key, _)| key == name).map(|(_, value)| value.as_str()).collect()
    }

    /// Decoded.
    pub fn segments(&self) -> Vec<String> {
        let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().into_owned();
        self.path.split('/').skip(1).map(decode).collect()
    }

    /// This request's URL, with one parameter set.
    pub(crate) fn url_with(&self, name: &str, value: &str) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query
            .extend_pairs(self.query.iter().filter(|(key, _)| key != name))
            .append_pair(name, value);
        format!("http://{}{}?{}", self.header("host").unwrap(), self.path, query.finish())
    }
}

impl Answer {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new() }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        let answer = Self { body: body.to_string().into(), ..Self::empty(status) };
        answer.with("content-type", "application/json")
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self { body: body.into(), ..Self::empty(status) }
    }

    pub fn redirect(to: &str) -> Self {
        Self::empty(302).with("location", to)
    }

    /// Sets a header.
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.to_string()));
        self
    }
}
