//! What the company's pipelines, flag service, error tracker and Alertmanager send.

use std::collections::BTreeMap;

use changegraph_fixtures::Delivery;
use changegraph_sources::alertmanager::ALERTMANAGER;
use chrono::SecondsFormat;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::data::{Alert, Company, Deploy, ErrorReport, How, Minute, Outage, fill};
use super::plan::{Plan, ship};
use super::repos::{Repo, Repos};
use crate::harness::{DAY, delivery, event, time};

const PRODUCTION: &str = "production";
const ROLLOUT_MINUTES: i64 = 3;
/// When each service's first commit was deployed.
const FIRST_DEPLOY: Minute = Minute(-5 * DAY);

pub(super) struct World<'a> {
    pub(super) company: &'a Company,
    pub(super) plan: &'a Plan<'a>,
    pub(super) repos: &'a Repos,
}

pub(super) struct Incident {
    onset: Minute,
    pub(super) external_id: String,
    /// Its opening and its resolution.
    pub(super) deliveries: [Delivery; 2],
}

impl World<'_> {
    /// Every deploy and every change of a flag.
    pub(super) fn changes(&self) -> Vec<Delivery> {
        let first: Vec<_> =
            self.company.services.keys().map(|service| ship(service, FIRST_DEPLOY)).collect();
        let deploys =
            first.iter().chain(&self.plan.deploys).flat_map(|deploy| self.rollout(deploy));
        let flags = self.plan.flags.iter().map(|flag| {
            let data = json!({
                "service": flag.service,
                "environment": PRODUCTION,
                "id": flag.id,
                "kind": "flag",
                "title": flag.title,
            });
            event("change.recorded", flag.at.ago(), &data)
        });
        deploys.chain(flags).collect()
    }

    /// Oldest first.
    pub(super) fn incidents(&self, outage: &Outage) -> Vec<Incident> {
        let mut incidents = Vec::new();
        for (index, error) in outage.errors.iter().enumerate() {
            incidents.push(self.error(error, outage, index));
        }
        for alert in &outage.alerts {
            incidents
                .extend(alert.firing.chunks(2).map(|ends| self.firing(alert, ends[0], ends[1])));
        }
        incidents.sort_by_key(|incident| incident.onset);
        incidents
    }

    fn rollout(&self, deploy: &Deploy) -> [Delivery; 2] {
        let data = json!({
            "service": deploy.service,
            "environment": deploy.environment.as_deref().unwrap_or(PRODUCTION),
            "repo": self.company.services[&deploy.service].repo,
            "sha": self.sha(deploy),
        });
        let end = match deploy.how {
            How::Stuck => event("deploy.failed", deploy.until.unwrap().ago(), &data),
            _ => event("deploy.live", deploy.at.plus(ROLLOUT_MINUTES).ago(), &data),
        };
        [event("deploy.started", deploy.at.ago(), &data), end]
    }

    fn repo(&self, service: &str) -> &Repo {
        self.repos.get(&self.company.services[service].repo)
    }

    fn sha(&self, deploy: &Deploy) -> &str {
        match deploy.how {
            How::Rollback => self.newest(&deploy.service, deploy.to.unwrap()),
            _ => self.repo(&deploy.service).head(deploy.at),
        }
    }

    /// The commit of the latest rollout that has begun and has not failed.
    fn newest(&self, service: &str, at: Minute) -> &str {
        let latest = self.plan.deploys.iter().rfind(|deploy| {
            deploy.service == service && deploy.at <= at && deploy.until.is_none_or(|end| at < end)
        });
        latest.map_or_else(|| self.repo(service).head(FIRST_DEPLOY), |deploy| self.sha(deploy))
    }

    fn error(&self, error: &ErrorReport, outage: &Outage, index: usize) -> Incident {
        let [onset, end] = error.during;
        // A hash, so that the ID gives nothing away.
        let id = short_hash(&format!("{} {index}", outage.name));
        let mut data = json!({
            "id": id,
            "service": error.service,
            "environment": PRODUCTION,
            "title": error.title,
        });
        // An error with no trace comes from a search of the logs, which knows no release.
        if let Some(trace) = &error.trace {
            let (repo, sha) = (self.repo(&error.service), self.newest(&error.service, onset));
            let lines = trace.lines().map(|frame| {
                fill(frame, |marker| repo.line_number(sha, frame, marker).to_string())
            });
            data["trace"] = lines.collect::<Vec<_>>().join("\n").into();
            data["release"] = sha.into();
        }
        let deliveries = [
            event("incident.opened", onset.ago(), &data),
            event("incident.resolved", end.ago(), &json!({ "id": id })),
        ];
        Incident { onset, external_id: id, deliveries }
    }

    fn firing(&self, alert: &Alert, onset: Minute, end: Minute) -> Incident {
        let rule = &self.company.rules[&alert.rule];
        let name = alert.service.as_deref().unwrap_or_default();
        let known = |key: &str| match key {
            "service" => Some(name.to_owned()),
            "workload" => Some(self.company.services[name].workload.clone()),
            "namespace" => Some(self.company.services[name].namespace.clone()),
            "newest" => Some(self.newest(name, onset)[..7].to_owned()),
            "value" => Some(alert.value.clone()),
            _ => None,
        };
        let mut labels: BTreeMap<String, String> = alert.labels.clone();
        for (label, value) in &rule.labels {
            labels.insert(label.clone(), fill(value, |key| known(key).unwrap()));
        }
        labels.insert("alertname".into(), alert.rule.clone());
        labels.insert("cluster".into(), "prod-eu1".into());
        let annotation =
            |text: &str| fill(text, |key| known(key).unwrap_or_else(|| labels[key].clone()));

        let stamp = |at: Minute| time(at.ago()).to_rfc3339_opts(SecondsFormat::Secs, true);
        let fingerprint = short_hash(&json!(labels).to_string());
        let query: String = form_urlencoded::byte_serialize(rule.query.as_bytes()).collect();
        let body = |status: &str, ends_at: &str| {
            let firing = json!({
                "status": status,
                "labels": labels,
                "annotations": {
                    "summary": annotation(&rule.summary),
                    "description": annotation(&rule.description),
                },
                "startsAt": stamp(onset),
                "endsAt": ends_at,
                "generatorURL": format!("https://prometheus.example.com/graph?g0.expr={query}&g0.tab=1"),
                "fingerprint": fingerprint,
            });
            delivery(
                ALERTMANAGER,
                "",
                &json!({ "version": "4", "status": status, "alerts": [firing] }),
            )
        };
        Incident {
            onset,
            external_id: format!("{fingerprint}@{}", stamp(onset)),
            deliveries: [body("firing", "0001-01-01T00:00:00Z"), body("resolved", &stamp(end))],
        }
    }
}

fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}
