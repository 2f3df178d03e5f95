//! What a message says, and its form as a Standard Webhooks event.

use changegraph_domain::{CommitSha, Time};
use changegraph_evidence::package::{Deployed, Package, Recovery};
use changegraph_store::{Notifiable, Report, Suspect};
use chrono::SubsecRound;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Detected,
    Corrected,
    Recovered,
    /// It failed again after it was called recovered.
    Reopened,
}

pub(super) struct Message<'a> {
    pub(super) kind: Kind,
    pub(super) outage: &'a Notifiable,
    /// Of the outage's lead incident.
    pub(super) package: &'a Package,
    /// The lead's, or that of the incident which shows what ended the outage.
    pub(super) recovery: Option<&'a Recovery>,
    pub(super) report: &'a Report,
    /// The suspect in the message that this one corrects.
    pub(super) previous_suspect: Option<&'a Suspect>,
    /// The incident's page.
    pub(super) url: Option<String>,
}

impl Message<'_> {
    /// Where an engineer confirms the cause.
    pub(super) fn confirm_url(&self) -> Option<String> {
        self.url.as_ref().map(|page| format!("{page}#confirm"))
    }

    /// Outside programs read these names: add freely, rename and remove nothing.
    pub(super) fn event(&self, now: Time) -> Value {
        let (package, incident) = (self.package, &self.package.incident);
        let previous_suspect = self.previous_suspect.map(|suspect| {
            json!({ "title": suspect.title, "number": suspect.number, "sha": suspect.sha })
        });
        let data = json!({
            "outage_id": self.report.thread,
            "revision": self.report.corrections,
            "url": self.url,
            "confirm_url": self.confirm_url(),
            "services": self.outage.services,
            "incident_count": self.outage.members.len(),
            "ended_at": self.outage.ended_at,
            "recovery": self.recovery,
            "incident": {
                "id": self.outage.lead,
                "external_id": incident.external_id,
                "title": incident.title,
                "service": incident.service,
                "environment": incident.environment,
                "onset": incident.onset,
                "url": incident.url,
            },
            "verdict": package.verdict,
            "headline": package.headline(),
            "summary": package.summary.text,
            "suspect": package.suspect,
            "previous_suspect": previous_suspect,
            "confirmed": package.confirmation.is_some(),
            "next_steps": package.next_steps,
            "rollback": package.rollback,
            "failing_sha": sha(&package.failing),
            "last_known_good_sha": sha(&package.last_known_good),
        });
        let name = match self.kind {
            Kind::Detected => "outage.detected",
            Kind::Corrected => "outage.suspect_changed",
            Kind::Recovered => "outage.recovered",
            Kind::Reopened => "outage.reopened",
        };
        event(name, now, data)
    }
}

pub(super) fn sha(release: &Option<Deployed>) -> Option<&CommitSha> {
    release.as_ref()?.sha.as_ref()
}

pub(super) fn event(name: &str, now: Time, data: Value) -> Value {
    json!({ "type": name, "timestamp": now.trunc_subsecs(0), "data": data })
}
