//! Where a failure is, by its labels and its words: the service, the environment and the release.

use super::Symptom;
use crate::Environment;
use crate::project::canonical_name;

/// In the order in which they are believed. An exporter's own name may be in any of them.
const SERVICE_LABELS: &[&str] = &[
    "service",
    "service_id",
    "service_name",
    "exported_service",
    "app",
    "app_kubernetes_io_name",
    "job",
    "deployment",
    "statefulset",
    "daemonset",
    "rollout",
    "workload",
    "destination_workload",
    "horizontalpodautoscaler",
    "cronjob",
    "container",
    "pod",
    "job_name",
    "namespace",
];
/// The names of what measures other programs, or brings them their traffic.
const OBSERVERS: &[&str] = &[
    "blackbox",
    "probe",
    "kube",
    "kubelet",
    "kubernetes",
    "cadvisor",
    "prometheus",
    "ingress",
    "nginx",
    "traefik",
    "envoy",
    "haproxy",
    "istio",
];
/// Their values may name the environment, where no label is meant to.
const ENVIRONMENT_LABELS: &[&str] = &["stage", "namespace", "cluster"];
const RELEASE_LABELS: &[&str] =
    &["version", "service_version", "app_kubernetes_io_version", "revision", "commit", "sha"];
const IMAGE_LABELS: &[&str] = &["image", "container_image", "image_spec", "image_tag"];
/// A Deployment's pod ends in two generated parts, and a StatefulSet's in one.
const POD_SUFFIXES: usize = 2;

pub(super) fn is_place_label(name: &str) -> bool {
    let name = name.trim_start_matches("label_");
    [SERVICE_LABELS, ENVIRONMENT_LABELS, RELEASE_LABELS, IMAGE_LABELS].concat().contains(&name)
}

/// The tag of `[HOST[:PORT]/]PATH[:TAG][@DIGEST]`, unless it is one that names no release.
pub fn image_tag(image: &str) -> Option<&str> {
    let name = image.trim().split('@').next()?.rsplit('/').next()?;
    let (_, tag) = name.split_once(':')?;
    (!["", "latest", "stable", "main", "master"].contains(&tag)).then_some(tag)
}

/// The last part of the path in `[HOST[:PORT]/]PATH[:TAG][@DIGEST]`.
pub fn image_name(image: &str) -> &str {
    let path = image.split('@').next().unwrap_or_default();
    path.rsplit('/').next().and_then(|name| name.split(':').next()).unwrap_or_default()
}

impl<'a> Symptom<'a> {
    /// What its labels may call its service, the likeliest first.
    pub fn service_names(self) -> impl Iterator<Item = String> {
        SERVICE_LABELS.iter().flat_map(move |&label| {
            // A job is often `NAMESPACE/NAME`.
            let value = self.label(label).and_then(|value| value.rsplit('/').next());
            let shorter = std::iter::successors(value, |name| Some(name.rsplit_once('-')?.0));
            shorter
                .take(if ["pod", "job_name"].contains(&label) { POD_SUFFIXES + 1 } else { 1 })
                .map(canonical_name)
        })
    }

    /// A program that its labels name, if none of them has a part of `service`'s name.
    pub fn system_other_than(self, service: &str) -> Option<String> {
        let has_any =
            |name: &str, words: &[&str]| name.split(['-', '_', '.']).any(|it| words.contains(&it));
        let own = Vec::from_iter(service.split(['-', '_', '.']));
        if self.service_names().any(|name| has_any(&name, &own)) {
            return None;
        }
        // A namespace holds many programs.
        let namespace = self.label("namespace").map(canonical_name);
        self.service_names()
            .find(|name| Some(name) != namespace.as_ref() && !has_any(name, OBSERVERS))
    }

    /// The values of the labels that may name its environment, the likeliest first.
    pub fn environment_names(self) -> impl Iterator<Item = &'a str> {
        ENVIRONMENT_LABELS.iter().filter_map(move |label| self.label(label))
    }

    pub fn stage(self) -> Option<Environment> {
        self.environment_names().find_map(Environment::stage_in)
    }

    /// What its labels may call its release, the likeliest first.
    pub fn release_names(self) -> impl Iterator<Item = &'a str> {
        let values =
            move |labels: &'static [&str]| labels.iter().filter_map(move |it| self.label(it));
        let tags = values(IMAGE_LABELS).map(|image| image_tag(image).unwrap_or(image));
        values(RELEASE_LABELS).chain(tags)
    }

    /// Whether its words have this service's name, alone or as a host. A path does not count.
    pub fn names_service(self, service: &str) -> bool {
        let pieces =
            self.texts().chain([self.title]).flat_map(str::split_whitespace).filter_map(|piece| {
                match piece.split_once("://") {
                    Some((_, rest)) => rest.split('/').next(),
                    None => (!piece.contains('/')).then_some(piece),
                }
            });
        let is_apart = |c: char| !c.is_alphanumeric() && !"-_.".contains(c);
        let mut hosts =
            pieces.flat_map(|it| it.split(is_apart)).flat_map(|it| it.split('.').next());
        hosts.any(|host| {
            let host = canonical_name(host);
            host.strip_prefix(service)
                .is_some_and(|rest| ["", "-svc", "-service", "-api"].contains(&rest))
        })
    }

    /// kube-state-metrics puts `label_` before an object's own labels.
    fn label(self, name: &str) -> Option<&'a str> {
        let value = self.labels.get(name).or_else(|| self.labels.get(&format!("label_{name}")));
        value.map(|value| value.trim())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Failure;

    fn labelled(labels: &[(&str, &str)]) -> Failure {
        Failure::default().labelled(labels.iter().map(|&(name, it)| (name.into(), it.into())))
    }

    #[test]
    fn labels_name_the_service_in_order() {
        let failure =
            labelled(&[("namespace", "shop"), ("pod", "cart-api-6d9f-x2k"), ("job", "ops/KSM")]);
        let names = Vec::from_iter(Symptom::new("", &failure).service_names());
        assert_eq!(names, ["ksm", "cart-api-6d9f-x2k", "cart-api-6d9f", "cart-api", "shop"]);
    }

    #[test]
    fn a_namespace_names_a_stage_only_when_it_plainly_does() {
        for (namespace, stage) in [
            ("shop-staging", Some("staging")),
            ("staging-eu", Some("staging")),
            ("shop-dev", Some("development")),
            ("eks-prod-1", Some("production")),
            ("dev-portal", None),
            ("integration", None),
            ("shop", None),
        ] {
            let failure = labelled(&[("namespace", namespace)]);
            assert_eq!(
                Symptom::new("", &failure).stage(),
                stage.map(Environment::new),
                "{namespace}"
            );
        }
    }

    #[test]
    fn an_image_gives_its_tag() {
        for (image, tag) in [
            ("registry.example.com:5000/shop/api:sha-3f2a9c1", Some("sha-3f2a9c1")),
            ("api:v1.4.2@sha256:0123abcd", Some("v1.4.2")),
            ("registry.example.com:5000/api", None),
            ("api@sha256:0123abcd", None),
            ("api:latest", None),
        ] {
            assert_eq!(image_tag(image), tag, "{image}");
        }
    }

    #[test]
    fn a_service_is_named_by_a_word_or_a_host_and_not_by_a_path() {
        for (title, is_named) in [
            ("502 from Pricing.", true),
            ("GET http://pricing.shop.svc:8080/v1/quote failed", true),
            ("upstream pricing-service timed out", true),
            ("GET /pricing/plans is slow", false),
            ("repricing is late", false),
        ] {
            let failure = Failure::default();
            assert_eq!(Symptom::new(title, &failure).names_service("pricing"), is_named, "{title}");
        }
    }
}
