//! Vercel's REST API, for the team [`TEAM`].

use chrono::Utc;
use serde_json::{Value, json};

use crate::{Answer, Request, TOKEN, Time, Vendor};

pub const TEAM: &str = "team_acme";

pub struct Vercel {
    pub token: Option<String>,
    /// Of `projects` and `deployments`.
    pub scopes: Vec<&'static str>,
    pub projects: Vec<Project>,
    /// Oldest first.
    pub deployments: Vec<Deployment>,
    pub page_size: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Project {
    pub id: String,
    pub name: String,
    pub root: Option<String>,
    /// The linked repository's `OWNER/NAME` and ID.
    pub repo: Option<(String, i64)>,
    /// The target of its last rollback, and when that was asked for.
    pub last_rollback: Option<(String, Time)>,
}

#[derive(Debug, Clone, Default)]
pub struct Deployment {
    pub id: String,
    pub project: String,
    pub sha: Option<String>,
    pub is_preview: bool,
    pub created: Time,
    /// `None` for a build that failed.
    pub ready: Option<Time>,
    /// `None` for a build that is only staged.
    pub promoted: Option<Time>,
}

impl Default for Vercel {
    fn default() -> Self {
        Self {
            token: Some(TOKEN.to_owned()),
            scopes: vec!["projects", "deployments"],
            projects: Vec::new(),
            deployments: Vec::new(),
            page_size: 100,
        }
    }
}

impl Vendor for Vercel {
    fn answer(&mut self, request: &Request) -> Answer {
        if request.bearer().is_none() || request.bearer() != self.token.as_deref() {
            let error =
                json!({ "code": "forbidden", "message": "Not authorized", "invalidToken": true });
            return Answer::json(403, &json!({ "error": error }));
        }
        let segments = request.segments();
        let path: Vec<_> = segments.iter().map(String::as_str).collect();
        let is_in_scope = path.get(1).is_none_or(|resource| self.scopes.contains(resource));
        if request.parameters("teamId") != [TEAM] || !is_in_scope {
            return problem(403, "forbidden", "You don't have permission to access this resource.");
        }
        let body = self.route(&path, request);
        body.map_or_else(|| problem(404, "not_found", "Not found"), |body| Answer::json(200, &body))
    }
}

impl Vercel {
    pub fn rate_limit(until: Time) -> Answer {
        let seconds = (until - Utc::now()).num_seconds().max(0);
        problem(429, "rate_limited", "Rate limit exceeded").with("retry-after", seconds)
    }

    fn route(&self, path: &[&str], request: &Request) -> Option<Value> {
        let size = request.parameter("limit").unwrap_or(20).min(self.page_size);
        Some(match path {
            ["v10", "projects"] => {
                let start: usize = request.parameter("from").unwrap_or(0);
                let page = self.projects.iter().skip(start).take(size).map(|it| self.project(it));
                let next = Some(start + size).filter(|&next| next < self.projects.len());
                json!({ "projects": Vec::from_iter(page), "pagination": { "next": next } })
            }
            ["v9", "projects", id] => self.project(self.projects.iter().find(|it| it.id == *id)?),
            ["v7", "deployments"] => {
                let project: Option<String> = request.parameter("projectId");
                let until = request.parameter("until").unwrap_or(i64::MAX);
                let mut matching = self.deployments.iter().rev().filter(|it| {
                    project.as_ref().is_none_or(|project| it.project == *project)
                        && !(it.is_preview && request.parameters("target") == ["production"])
                        && it.created.timestamp_millis() < until
                });
                let page: Vec<_> = matching.by_ref().take(size).collect();
                let next = matching.next().and(page.last()).map(|it| it.created.timestamp_millis());
                let page: Vec<_> =
                    page.iter().map(|it| it.json(["uid", "created", "aliasAssigned"])).collect();
                json!({ "deployments": page, "pagination": { "next": next } })
            }
            ["v13", "deployments", id] => self.deployments.iter().find(|it| it.id == *id)?.json([
                "id",
                "createdAt",
                "aliasAssignedAt",
            ]),
            _ => return None,
        })
    }

    fn project(&self, project: &Project) -> Value {
        let own = self.deployments.iter().filter(|it| it.project == project.id);
        let promotions = own.filter_map(|it| Some((it.id.clone(), it.promoted?)));
        let live = promotions.chain(project.last_rollback.clone()).max_by_key(|(_, at)| *at);
        json!({
            "id": project.id,
            "name": project.name,
            "rootDirectory": project.root,
            "link": project.repo.as_ref().map(|(name, id)| {
                let (org, repo) = name.split_once('/').unwrap();
                json!({ "type": "github", "org": org, "repo": repo, "repoId": id })
            }),
            "targets": { "production": live.map(|(id, _)| json!({ "id": id })) },
            "lastAliasRequest": project.last_rollback.as_ref().map(|(to, at)| json!({
                "type": "rollback",
                "jobStatus": "succeeded",
                "fromDeploymentId": null,
                "toDeploymentId": to,
                "requestedAt": at.timestamp_millis(),
            })),
        })
    }
}

impl Deployment {
    /// A list and a single deployment name these three differently.
    fn json(&self, [id, created, aliased]: [&str; 3]) -> Value {
        let substate = if self.promoted.is_some() { "PROMOTED" } else { "STAGED" };
        json!({
            id: self.id,
            created: self.created.timestamp_millis(),
            aliased: self.promoted.map(|at| at.timestamp_millis()),
            "projectId": self.project,
            "target": (!self.is_preview).then_some("production"),
            "ready": self.ready.map(|at| at.timestamp_millis()),
            "readyState": if self.ready.is_some() { "READY" } else { "ERROR" },
            "readySubstate": self.ready.filter(|_| !self.is_preview).map(|_| substate),
            "meta": { "githubCommitSha": self.sha },
        })
    }
}

fn problem(status: u16, code: &str, message: &str) -> Answer {
    Answer::json(status, &json!({ "error": { "code": code, "message": message } }))
}
