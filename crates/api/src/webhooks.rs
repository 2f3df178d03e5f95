//! The one route by which data enters.

use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use changegraph_app::{App, Claim, Error, Headers};
use changegraph_domain::{ConnectionId, Provider};
use http_body_util::BodyExt;
use serde::Serialize;
use tokio::time::timeout;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Context;
use crate::problem::{Answer, Path, Problem};

/// GitHub sends up to 25 MB.
const MAX_BODY_BYTES: usize = 25 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// A database that hangs must not hold a delivery past GitHub's deadline.
const STORE_TIMEOUT: Duration = Duration::from_secs(8);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) fn routes() -> OpenApiRouter<Context> {
    OpenApiRouter::new().routes(routes!(receive))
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
        (status = 413, description = "The body is over 25 MiB.", body = Problem, content_type = "application/problem+json"),
        (status = 503, description = "It could not be stored.", body = Problem, content_type = "application/problem+json"),
    )
)]
async fn receive(
    State(app): State<App>,
    Path(connection): Path<ConnectionId>,
    headers: HeaderMap,
    mut body: Body,
) -> Answer<(StatusCode, Json<Receipt>)> {
    let claim = store(&app, connection, &RequestHeaders(headers), &mut body).await;
    if claim.is_err() {
        // A client that is cut off while still sending sees a broken pipe, and never the reason.
        let _ =
            timeout(DISCARD_TIMEOUT, async { while let Some(Ok(_)) = body.frame().await {} }).await;
    }
    Ok(match claim? {
        Claim::First => (StatusCode::ACCEPTED, Json(Receipt { duplicate: false })),
        Claim::Duplicate => (StatusCode::OK, Json(Receipt { duplicate: true })),
    })
}

async fn store(
    app: &App,
    connection: ConnectionId,
    headers: &RequestHeaders,
    body: &mut Body,
) -> Answer<Claim> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(Problem::too_large(MAX_BODY_BYTES));
    }
    let intake = in_time(app.intake(connection, headers)).await?;
    // Alertmanager tries again only after a 5xx.
    let cut_short = match intake.provider() {
        Provider::Alertmanager => Problem::try_again,
        _ => Problem::bad_request,
    };
    let bytes = timeout(BODY_TIMEOUT, read(body, cut_short)).await;
    let bytes = bytes.map_err(|_| cut_short("the body took too long to arrive"))??;
    in_time(app.receive(intake, headers, &bytes)).await
}

async fn read(body: &mut Body, cut_short: fn(&str) -> Problem) -> Answer<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| cut_short("the body did not arrive whole"))?;
        let data = frame.data_ref().map_or(&[][..], |data| data);
        if bytes.len() + data.len() > MAX_BODY_BYTES {
            return Err(Problem::too_large(MAX_BODY_BYTES));
        }
        bytes.extend_from_slice(data);
    }
    Ok(bytes)
}

/// Whatever kept the database from storing a delivery, the sender is told to try again.
async fn in_time<T>(step: impl Future<Output = Result<T, Error>>) -> Answer<T> {
    match timeout(STORE_TIMEOUT, step).await {
        Ok(Err(error @ Error::Store(_))) => {
            Err(Problem::unavailable(&format!("{:#}", anyhow::Error::from(error))))
        }
        Ok(result) => Ok(result?),
        Err(_) => Err(Problem::unavailable("the database did not answer in time")),
    }
}
