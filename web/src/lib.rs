//! The pages. They are rendered on the server, read well with no script, and load nothing from outside.

mod assets;
mod change;
mod deploy;
mod html;
mod incident;
mod incidents;
mod page;
mod refusal;
mod sign_in;
mod sources;
mod timeline;
mod view;
mod visitor;
mod words;

use axum::Router;
use axum::extract::FromRef;
use axum::http::{HeaderValue, header};
use axum::response::Redirect;
use axum::routing::{get, post};
use changegraph_app::App;
use changegraph_domain::TenantId;
use tower_http::set_header::SetResponseHeaderLayer;
pub use visitor::{bearer_token, credential};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

#[derive(Clone)]
struct Site {
    app: App,
    public_tenant: Option<TenantId>,
}

impl FromRef<Site> for App {
    fn from_ref(site: &Site) -> Self {
        site.app.clone()
    }
}

/// Every page. A visitor who has not signed in sees `public_tenant`, if there is one.
pub fn router<S>(app: App, public_tenant: Option<TenantId>) -> Router<S> {
    let by_default =
        |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    Router::new()
        .route("/", get(incidents::list))
        .route("/incidents/{id}", get(incident::show))
        .route("/incidents/{id}/markdown", get(incident::markdown))
        .route("/incidents/{id}/others", get(incident::others))
        .route("/incidents/{id}/workflows/{workflow}", post(incident::start_workflow))
        .route("/timeline", get(timeline::show))
        .route("/deploys", get(deploy::list))
        .route("/deploys/{id}", get(deploy::show))
        .route("/changes/{id}", get(change::show))
        .route("/sources", get(sources::show))
        .route("/sign-in", get(sign_in::form).post(sign_in::submit))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/assets/{name}", get(assets::serve))
        // Browsers ask for it beside the Markdown, which cannot name an icon.
        .route("/favicon.ico", get(async || Redirect::temporary(&assets::url("icon.svg"))))
        .layer(by_default(header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY))
        .layer(by_default(header::CACHE_CONTROL, "no-store"))
        // With `no-referrer`, a browser would hide the origin of our own forms too.
        .layer(by_default(header::REFERRER_POLICY, "same-origin"))
        .with_state(Site { app, public_tenant })
}
