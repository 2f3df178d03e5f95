//! Signing in and out, and the guard on every form that changes anything.

use askama::Template;
use axum::Form;
use axum::extract::rejection::FormRejection;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use changegraph_app::{App, SESSION_LIFETIME};
use chrono::TimeDelta;
use secrecy::ExposeSecret;
use serde::Deserialize;

use crate::page::{Frame, render};
use crate::refusal::{Answer, Refusal};
use crate::visitor::{COOKIE, session_secret, text};

pub(crate) const UNKNOWN_TOKEN: &str = "That token is not known, or was removed.";

#[derive(Template)]
#[template(path = "sign_in.html")]
pub(crate) struct SignInPage {
    frame: Frame,
    next: String,
    complaint: Option<&'static str>,
}

impl SignInPage {
    pub(crate) fn new(next: &str, complaint: Option<&'static str>) -> Self {
        Self { frame: Frame::default(), next: local(next).to_owned(), complaint }
    }
}

#[derive(Deserialize)]
pub(crate) struct Credentials {
    token: String,
    #[serde(default)]
    next: String,
}

/// A form that was posted from one of our own pages, or by a program that is no browser.
pub(crate) struct OwnForm {
    is_https: bool,
}

impl<S: Sync> FromRequestParts<S> for OwnForm {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let header = |name: &str| text(&parts.headers, name);
        // Each proxy on the way adds its own value after the browser's.
        let first = |name| header(name)?.split(',').next().map(str::trim);
        let origin = header("origin").map(|it| it.split_once("://").unwrap_or_default());
        // Browsers send `Sec-Fetch-Site` only over TLS and to loopback.
        let is_own = match (header("sec-fetch-site"), origin) {
            (Some(site), _) => matches!(site, "same-origin" | "none"),
            (None, Some((_, host))) => {
                [header("host"), first("x-forwarded-host")].contains(&Some(host))
            }
            (None, None) => true,
        };
        if !is_own {
            let detail = "This form was sent from another site. Open ChangeGraph and try there.";
            return Err(Refusal::Problem(StatusCode::FORBIDDEN, detail.to_owned()));
        }
        let forwarded = first("forwarded").into_iter().flat_map(|it| it.split(';'));
        let mut schemes = (forwarded.filter_map(|it| it.trim().strip_prefix("proto=")))
            .chain(first("x-forwarded-proto"))
            .chain(origin.map(|(scheme, _)| scheme));
        Ok(Self { is_https: schemes.any(|it| it.trim_matches('"').eq_ignore_ascii_case("https")) })
    }
}

impl OwnForm {
    /// `Lax`, so that a link in a chat opens the page without another sign-in.
    fn set_cookie(&self, secret: &str, lifetime: TimeDelta, next: &str) -> Response {
        let (seconds, secure) =
            (lifetime.num_seconds(), if self.is_https { "; Secure" } else { "" });
        let cookie =
            format!("{COOKIE}={secret}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
        ([(header::SET_COOKIE, cookie)], Redirect::to(local(next))).into_response()
    }
}

pub(crate) async fn form() -> Answer {
    render(&SignInPage::new("/", None))
}

pub(crate) async fn submit(
    own: OwnForm,
    State(app): State<App>,
    form: Result<Form<Credentials>, FormRejection>,
) -> Answer {
    let Form(Credentials { token, next }) = form?;
    let secret = (app.sign_in(token.trim()).await?)
        .ok_or_else(|| Refusal::SignIn(SignInPage::new(&next, Some(UNKNOWN_TOKEN))))?;
    Ok(own.set_cookie(secret.expose_secret(), SESSION_LIFETIME, &next))
}

pub(crate) async fn sign_out(own: OwnForm, State(app): State<App>, headers: HeaderMap) -> Answer {
    if let Some(secret) = session_secret(&headers) {
        app.sign_out(secret).await?;
    }
    Ok(own.set_cookie("", TimeDelta::zero(), "/sign-in"))
}

/// Browsers take `//host` and `/\host` for other sites, and skip tabs and line breaks first.
fn local(path: &str) -> &str {
    let is_local = path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_local { path } else { "/" }
}
