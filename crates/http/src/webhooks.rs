//! The one route by which data enters.

use std::io::{self, BufRead};
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use changegraph_app::sources;
use changegraph_app::{App, Claim, Error, Headers, Intake};
use changegraph_domain::ConnectionId;
use serde::Serialize;
use tokio::time::timeout;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Context;
use crate::limits::{MAX_WEBHOOK_BYTES, Spool, Unread, refuse};
use crate::problem::{Answer, Path, Problem};

/// A database that hangs must not hold a delivery past GitHub's deadline.
const STORE_TIMEOUT: Duration = Duration::from_secs(8);
/// A large one may need longer, and is better stored late than lost.
const STORE_TIMEOUT_PER_MIB: Duration = Duration::from_secs(2);

/// Behind one `Arc`, since each layer of the router clones the state for each request.
struct Webhooks {
    app: App,
    spool: Arc<Spool>,
}

pub(crate) fn routes(app: App, spool: Arc<Spool>) -> OpenApiRouter<Context> {
    OpenApiRouter::new().routes(routes!(receive)).with_state(Arc::new(Webhooks { app, spool }))
}

#[derive(Serialize, ToSchema)]
struct Receipt {
    /// An earlier delivery had the same claim, so this one changed nothing.
    duplicate: bool,
}

struct RequestHeaders(HeaderMap);

impl Headers for RequestHeaders {
    fn get(&self, lowercase_name: &str) -> Option<&str> {
        self.0.get(lowercase_name)?.to_str().ok()
    }
}

/// Receive a webhook
///
/// The body and the signature header are the source's own. A 2xx means that the delivery is on disk.
#[utoipa::path(
    post,
    path = "/webhooks/{connection}",
    tag = "Webhooks",
    params(("connection" = ConnectionId, Path, description = "From `changegraph connection add`.")),
    request_body(content = Object, content_type = "application/json"),
    responses(
        (status = 202, description = "Stored.", body = Receipt),
        (status = 200, description = "Already claimed.", body = Receipt),
        (status = 400, description = "The body did not arrive whole.", body = Problem, content_type = "application/problem+json"),
        (status = 401, description = "The signature is missing or wrong.", body = Problem, content_type = "application/problem+json"),
        (status = 404, description = "There is no such connection.", body = Problem, content_type = "application/problem+json"),
        (status = 408, description = "The body arrived too slowly.", body = Problem, content_type = "application/problem+json"),
        (status = 413, description = "The body is over 25 MiB.", body = Problem, content_type = "application/problem+json"),
        (status = 503, description = "It could not be stored.", body = Problem, content_type = "application/problem+json"),
    )
)]
async fn receive(
    State(webhooks): State<Arc<Webhooks>>,
    Path(connection): Path<ConnectionId>,
    headers: HeaderMap,
    mut body: Body,
) -> Response {
    let Webhooks { app, spool } = &*webhooks;
    let receipt = match store(app, spool, connection, &RequestHeaders(headers), &mut body).await {
        Ok(Claim::First) => (StatusCode::ACCEPTED, Json(Receipt { duplicate: false })),
        Ok(Claim::Duplicate) => (StatusCode::OK, Json(Receipt { duplicate: true })),
        Err(problem) => return refuse(problem, body).await,
    };
    receipt.into_response()
}

async fn store(
    app: &App,
    spool: &Spool,
    connection: ConnectionId,
    headers: &RequestHeaders,
    body: &mut Body,
) -> Answer<Claim> {
    if body.size_hint().lower() > MAX_WEBHOOK_BYTES as u64 {
        return Err(Unread::TooLarge(MAX_WEBHOOK_BYTES).into());
    }
    let intake = in_time(STORE_TIMEOUT, app.intake(connection, headers)).await?;
    let retries_only_5xx =
        sources::find(intake.provider()).is_ok_and(|source| source.profile().retries_only_5xx);
    let unread = |cause| match cause {
        Unread::TooSlow(_) | Unread::Overtaken | Unread::CutShort if retries_only_5xx => {
            Problem::try_again(&cause.to_string())
        }
        _ => Problem::from(cause),
    };
    let held = spool.read(body, MAX_WEBHOOK_BYTES).await.map_err(unread)?;
    // A large body comes into memory only if its signature holds.
    let intake = match held.large() {
        Some(spooled) => Box::pin(spooled.scan(|file| verified(intake, file))).await??,
        None => intake,
    };
    let (bytes, _share) = held.load().await?;
    let allowed = STORE_TIMEOUT + STORE_TIMEOUT_PER_MIB * (bytes.len() >> 20) as u32;
    in_time(allowed, app.receive(intake, headers, bytes)).await
}

fn verified(intake: Intake, body: &mut dyn BufRead) -> io::Result<Result<Intake, Error>> {
    let mut verifier = intake.verifier();
    io::copy(body, &mut verifier)?;
    Ok(verifier.finish().map(|()| intake).map_err(Error::from))
}

/// Whatever kept the database from storing a delivery, the sender is told to try again.
async fn in_time<T>(allowed: Duration, step: impl Future<Output = Result<T, Error>>) -> Answer<T> {
    match timeout(allowed, step).await {
        Ok(Err(error @ Error::Store(_))) => {
            Err(Problem::unavailable(&format!("{:#}", anyhow::Error::from(error))))
        }
        Ok(result) => Ok(result?),
        Err(_) => Err(Problem::unavailable("the database did not answer in time")),
    }
}
