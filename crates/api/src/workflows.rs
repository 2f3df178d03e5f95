//! The routes that Mastra's client calls. Their shapes are Mastra's, so OpenAPI leaves them out.
//!
//! That client sends a POST again after a 5xx, so a run that fails is still a 200.

use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::routing::{any, get, post};
use axum::{Json, Router};
use changegraph_app::llm::Workflow;
use changegraph_app::{App, Run, RunSelection, RunStatus};
use changegraph_domain::IncidentId;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::Context;
use crate::auth::Tenant;
use crate::problem::{Answer, Path, Problem, Query};

const MAX_PER_PAGE: u32 = 100;

/// Only JSON is taken, which a page on another site cannot post to the demo.
type Body = Result<Json<Value>, JsonRejection>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Named {
    run_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paging {
    /// From 0.
    page: Option<u32>,
    per_page: Option<u32>,
    status: Option<RunStatus>,
}

pub(crate) fn routes() -> Router<Context> {
    Router::new()
        .route("/api/workflows", get(list))
        .route("/api/workflows/{id}", get(details))
        .route("/api/workflows/{id}/create-run", post(create_run))
        .route("/api/workflows/{id}/start", post(start))
        .route("/api/workflows/{id}/start-async", post(start_and_wait))
        .route("/api/workflows/{id}/runs", get(runs))
        .route("/api/workflows/{id}/runs/{run}", get(run))
        .route("/api/workflows/{id}/runs/{run}/{action}", any(unsupported))
        .route("/api/workflows/{id}/{action}", any(unsupported))
}

async fn list(_: Tenant) -> Json<Value> {
    Json(Workflow::ALL.map(|it| (it.id(), it.describe())).into_iter().collect())
}

async fn details(_: Tenant, Path(id): Path<String>) -> Answer<Json<Value>> {
    Ok(Json(workflow(&id)?.describe()))
}

async fn create_run(
    Tenant(tenant): Tenant,
    State(app): State<App>,
    Path(id): Path<String>,
    Query(named): Query<Named>,
) -> Answer<Json<Value>> {
    let run_id = named.or_new();
    app.create_run(tenant, workflow(&id)?, &run_id).await?;
    Ok(Json(json!({ "runId": run_id })))
}

async fn start(
    Tenant(tenant): Tenant,
    State(app): State<App>,
    Path(id): Path<String>,
    Query(named): Query<Named>,
    body: Body,
) -> Answer<Json<Value>> {
    let workflow = workflow(&id)?;
    let run_id = named.run_id.ok_or_else(|| Problem::bad_request("`runId` is missing"))?;
    app.workflow_run(tenant, workflow, &run_id).await?;
    app.start_run(tenant, workflow, &run_id, incident(body)?).await?;
    Ok(Json(json!({ "message": "Workflow run started" })))
}

/// Mastra's `start-async` waits for the end, despite its name.
async fn start_and_wait(
    Tenant(tenant): Tenant,
    State(app): State<App>,
    Path(id): Path<String>,
    Query(named): Query<Named>,
    body: Body,
) -> Answer<Json<Value>> {
    let (workflow, run_id) = (workflow(&id)?, named.or_new());
    app.start_run(tenant, workflow, &run_id, incident(body)?).await?;
    Ok(Json(state(&app.ended_run(tenant, workflow, &run_id).await?, "input")))
}

async fn run(
    Tenant(tenant): Tenant,
    State(app): State<App>,
    Path((id, run_id)): Path<(String, String)>,
) -> Answer<Json<Value>> {
    let workflow = workflow(&id)?;
    let run = app.workflow_run(tenant, workflow, &run_id).await?;
    Ok(Json(dated(workflow, &run, state(&run, "payload"))))
}

async fn runs(
    Tenant(tenant): Tenant,
    State(app): State<App>,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Value>> {
    let workflow = workflow(&id)?;
    let per_page = i64::from(paging.per_page.unwrap_or(MAX_PER_PAGE).min(MAX_PER_PAGE));
    let selection = RunSelection {
        status: paging.status,
        offset: i64::from(paging.page.unwrap_or(0)) * per_page,
        limit: Some(per_page),
        ..RunSelection::default()
    };
    let (runs, total) = app.workflow_runs(tenant, workflow, &selection).await?;
    let listed = |run| dated(workflow, run, json!({ "snapshot": state(run, "input") }));
    Ok(Json(json!({ "runs": runs.iter().map(listed).collect::<Value>(), "total": total })))
}

async fn unsupported(_: Tenant) -> Problem {
    Problem::not_implemented("a run cannot be streamed, resumed, restarted or cancelled")
}

impl Named {
    fn or_new(self) -> String {
        self.run_id.filter(|it| !it.is_empty()).unwrap_or_else(|| Uuid::new_v4().to_string())
    }
}

fn workflow(id: &str) -> Answer<Workflow> {
    id.parse().map_err(|_| Problem::not_found("there is no such workflow"))
}

fn incident(body: Body) -> Answer<IncidentId> {
    let Json(body) = body.map_err(|rejection| Problem::bad_request(&rejection.body_text()))?;
    let id = body["inputData"]["incident_id"].as_str().ok_or_else(|| {
        Problem::bad_request(r#"the body must be {"inputData": {"incident_id": "ID"}}"#)
    })?;
    id.parse().map_err(|_| Problem::not_found("there is no incident with that ID"))
}

/// Mastra has two names for a run's input.
fn state(run: &Run, input_key: &str) -> Value {
    let mut state = json!({ "runId": run.id, "status": run.status, "steps": {} });
    if let Some(input) = run.input {
        state[input_key] = json!(input);
    }
    if let Some(record) = &run.record {
        state["steps"] = json!(record.steps);
        match &record.outcome {
            Ok(report) => state["result"] = json!(report),
            Err(failure) => state["error"] = json!(failure),
        }
    }
    state
}

fn dated(workflow: Workflow, run: &Run, mut body: Value) -> Value {
    body["runId"] = json!(run.id);
    body["workflowName"] = workflow.id().into();
    body["createdAt"] = json!(run.created_at);
    body["updatedAt"] = json!(run.updated_at);
    body
}
