//! Incidents and their rankings.

use axum::Json;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use changegraph_app::{Analysis, App, Document, Incident, IncidentDetails, IncidentFilter};
use changegraph_domain::episode::IncidentStatus;
use changegraph_domain::{Actor, IncidentId, Verdict};
use changegraph_evidence::package::Package;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Context;
use crate::auth::Caller;
use crate::listing::{List, ListParams, parse};
use crate::problem::{Answer, Path, Query};

pub(crate) fn routes() -> OpenApiRouter<Context> {
    OpenApiRouter::new()
        .routes(routes!(list_incidents))
        .routes(routes!(get_incident))
        .routes(routes!(get_evidence))
        .routes(routes!(get_snapshot))
        .routes(routes!(list_analyses))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Filters {
    #[param(value_type = Option<IncidentStatus>, inline)]
    status: Option<String>,
    #[param(value_type = Option<Verdict>, inline)]
    verdict: Option<String>,
}

impl Filters {
    pub(crate) fn parse(&self) -> Answer<IncidentFilter> {
        let statuses = "open, resolved, ignored or superseded";
        let verdicts = "likely, plausible, no_change_explains or insufficient_data";
        Ok(IncidentFilter {
            status: parse(&self.status, "status", statuses, |it| it.parse().ok())?,
            verdict: parse(&self.verdict, "verdict", verdicts, |it| it.parse().ok())?,
            ..IncidentFilter::default()
        })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WhichAnalysis {
    /// The ID of an earlier ranking, in place of the current one.
    analysis: Option<i64>,
}

/// List incidents
///
/// Newest onset first.
#[utoipa::path(
    get,
    path = "/api/v1/incidents",
    tag = "Incidents",
    params(ListParams, Filters),
    responses((status = 200, description = "A page.", body = List<Incident>))
)]
async fn list_incidents(
    Caller { app, actor }: Caller,
    Query(params): Query<ListParams>,
    Query(filters): Query<Filters>,
) -> Answer<Json<List<Incident>>> {
    Ok(List::of(app.incidents(actor, &params.listing()?, filters.parse()?).await?))
}

/// Get an incident
#[utoipa::path(
    get,
    path = "/api/v1/incidents/{id}",
    tag = "Incidents",
    params(("id" = IncidentId, Path)),
    responses((status = 200, description = "The incident.", body = IncidentDetails))
)]
async fn get_incident(
    Caller { app, actor }: Caller,
    Path(id): Path<IncidentId>,
) -> Answer<Json<IncidentDetails>> {
    Ok(Json(app.incident_details(actor, id).await?))
}

/// Get an incident's evidence package
///
/// The code is `not_ranked` for the moment between an incident's opening and its first ranking.
#[utoipa::path(
    get,
    path = "/api/v1/incidents/{id}/evidence",
    tag = "Incidents",
    params(("id" = IncidentId, Path), WhichAnalysis),
    responses((status = 200, description = "The ranked, labelled evidence.", body = Package))
)]
async fn get_evidence(
    Caller { app, actor }: Caller,
    Path(id): Path<IncidentId>,
    Query(which): Query<WhichAnalysis>,
) -> Answer<Response> {
    stored_json(&app, actor, id, which, Document::Package).await
}

/// Get the scorer's whole input
///
/// `changegraph replay` turns it into the same bytes as the evidence package.
#[utoipa::path(
    get,
    path = "/api/v1/incidents/{id}/snapshot",
    tag = "Incidents",
    params(("id" = IncidentId, Path), WhichAnalysis),
    responses((status = 200, description = "The snapshot. Treat it as opaque.", body = Object))
)]
async fn get_snapshot(
    Caller { app, actor }: Caller,
    Path(id): Path<IncidentId>,
    Query(which): Query<WhichAnalysis>,
) -> Answer<Response> {
    stored_json(&app, actor, id, which, Document::Snapshot).await
}

/// List an incident's rankings
///
/// Newest first. There is a new one whenever an arrival changed the inputs.
#[utoipa::path(
    get,
    path = "/api/v1/incidents/{id}/analyses",
    tag = "Incidents",
    params(("id" = IncidentId, Path), ListParams),
    responses((status = 200, description = "A page.", body = List<Analysis>))
)]
async fn list_analyses(
    Caller { app, actor }: Caller,
    Path(id): Path<IncidentId>,
    Query(params): Query<ListParams>,
) -> Answer<Json<List<Analysis>>> {
    Ok(List::of(app.analyses(actor, id, &params.listing()?).await?))
}

async fn stored_json(
    app: &App,
    actor: Actor,
    id: IncidentId,
    which: WhichAnalysis,
    document: Document,
) -> Answer<Response> {
    let json = app.document(actor, id, which.analysis, document).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
}
