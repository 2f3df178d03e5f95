use axum::extract::State;
use changegraph_app::App;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Context;
use crate::problem::{Answer, Problem};

pub(crate) fn routes() -> OpenApiRouter<Context> {
    OpenApiRouter::new().routes(routes!(healthz)).routes(routes!(readyz))
}

/// Whether the process is up
#[utoipa::path(get, path = "/healthz", tag = "Health", responses((status = 200, description = "It is.", body = String)))]
async fn healthz() -> &'static str {
    "ok\n"
}

/// Whether the database answers
#[utoipa::path(
    get,
    path = "/readyz",
    tag = "Health",
    responses(
        (status = 200, description = "It does.", body = String),
        (status = 503, description = "It does not.", body = Problem, content_type = "application/problem+json"),
    )
)]
async fn readyz(State(app): State<App>) -> Answer<&'static str> {
    app.ping().await?;
    Ok("ok\n")
}
