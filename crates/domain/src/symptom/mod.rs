//! All that an incident says about its failure.

mod endpoints;
mod nature;
mod outside;
mod place;
mod schema;

use std::collections::BTreeMap;

pub use nature::Nature;
pub use outside::OutsideCause;
pub use place::{image_name, image_tag};

use crate::snapshot::Incident;
use crate::{Exception, Failure, Frame};

/// Labels that say where an alert comes from and who gets it, and nothing of what failed.
const INFRASTRUCTURE_LABELS: &[&str] = &[
    "alertname",
    "app",
    "cluster",
    "container",
    "daemonset",
    "deployment",
    "env",
    "environment",
    "host",
    "image",
    "instance",
    "job",
    "method",
    "namespace",
    "node",
    "owner",
    "pod",
    "priority",
    "prometheus",
    "region",
    "release",
    "service",
    "service_id",
    "severity",
    "statefulset",
    "team",
    "uid",
    "version",
    "zone",
];

/// Each part may locate code, and any part may be empty: most alerts have no frames.
#[derive(Debug, Clone, Copy)]
pub struct Symptom<'a> {
    pub title: &'a str,
    pub description: Option<&'a str>,
    /// Oldest first, each with its own stack.
    pub exceptions: &'a [Exception],
    /// The request or the job that failed.
    pub route: Option<&'a str>,
    pub labels: &'a BTreeMap<String, String>,
}

impl Incident {
    pub fn symptom(&self) -> Symptom<'_> {
        Symptom::new(&self.title, &self.failure)
    }
}

impl<'a> Symptom<'a> {
    pub fn new(title: &'a str, failure: &'a Failure) -> Self {
        let Failure { exceptions, route, description, labels, .. } = failure;
        Self {
            title,
            description: description.as_deref(),
            exceptions,
            route: route.as_deref(),
            labels,
        }
    }

    pub fn frames(self) -> impl Iterator<Item = &'a Frame> {
        self.exceptions.iter().flat_map(|exception| &exception.frames)
    }

    pub fn messages(self) -> impl Iterator<Item = &'a str> {
        self.exceptions.iter().filter_map(|exception| exception.message.as_deref())
    }

    /// All that it says in words, the most specific first. A trace's title only repeats its message.
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        let title = self.frames().next().is_none().then_some(self.title);
        let labels = self.labels.iter().filter(|(name, value)| !is_infrastructure(name, value));
        self.messages()
            .chain(title)
            .chain(self.description)
            .chain(self.route)
            .chain(labels.map(|(_, value)| value.as_str()))
            .flat_map(without_exclusions)
    }
}

/// The parts of a text around what a query leaves out, as `route!="/health"` does.
fn without_exclusions(text: &str) -> impl Iterator<Item = &str> {
    fn around<'a>(text: &'a str, operator: &'static str) -> impl Iterator<Item = &'a str> {
        text.split(operator).enumerate().map(|(index, part)| match index {
            0 => part,
            _ => part.split_once('"').map_or("", |(_, rest)| rest),
        })
    }
    around(text, "!=\"").flat_map(|part| around(part, "!~\""))
}

/// Whether a label may name the failure or its place, and so is among the first to be kept.
pub(crate) fn is_telling_label(name: &str) -> bool {
    endpoints::is_endpoint_label(name) || name == "query" || place::is_place_label(name)
}

fn is_infrastructure(name: &str, value: &str) -> bool {
    // The platform's own metrics are declared in nobody's code.
    let is_of_platform =
        || ["kube_", "kubelet_", "container_", "node_"].iter().any(|it| value.contains(it));
    INFRASTRUCTURE_LABELS.contains(&name)
        || (name == "query" && is_of_platform())
        || ["kubernetes", "k8s", "helm", "grafana", "__"].iter().any(|part| name.contains(part))
}
