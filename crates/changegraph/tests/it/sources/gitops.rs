//! A rollout is two things: the application's commits, and the manifests' own change.

use changegraph_fixtures::Delivery;
use changegraph_sources::flux::FLUX;
use serde_json::{Value, json};

use super::bodies::{argo, flux, kustomization};
use crate::harness::{CART, CRASHING_LINE, DAY, HOUR, Story, Tenant, event};

const OVERLAY: &str = "apps/web/overlays/prod/kustomization.yaml";
const BASE: &str = "apps/web/base/deployment.yaml";

/// What a tool sends when a commit of the manifests, with this image's tag, is live or has failed.
type Tool = fn(bool, (&str, &str), i64) -> Vec<Delivery>;

const TOOLS: [Tool; 2] = [
    |is_healthy, (sha, tag), ago| {
        let end = if is_healthy { "Succeeded Healthy" } else { "Succeeded Degraded" };
        vec![argo("Running Progressing", (sha, &[tag]), ago), argo(end, (sha, &[tag]), ago)]
    },
    |is_healthy, (sha, _), ago| {
        let end = if is_healthy { "ReconciliationSucceeded" } else { "HealthCheckFailed" };
        vec![kustomization("Progressing", sha, ago + 1), kustomization(end, sha, ago)]
    },
];

/// The code is in `acme/shop`, and the manifests are in `acme/config`. Nobody has mapped a service.
struct Cluster {
    code: Story,
    config: Story,
    tool: Tool,
    tag: String,
}

impl Cluster {
    fn new(tool: Tool) -> Self {
        let (mut code, mut config) =
            (Story::undeployed(&[CART]), Story::undeployed(&["README.md"]));
        code.services.clear();
        let container = "containers:\n  - name: web\n    image: shop/web:latest\n    resources:\n      limits:\n        memory: 512Mi\n";
        config.write(BASE, container).write("apps/search/deployment.yaml", "replicas: 2\n");
        config.write(
            "apps/web/overlays/staging/kustomization.yaml",
            "images:\n- name: shop/web\n  newTag: v99\n",
        );
        let mut cluster = Self { code, config, tool, tag: String::new() };
        cluster.release(&cluster.code.head(), true, 20 * DAY);
        cluster
    }

    fn release(&mut self, sha: &str, is_healthy: bool, ago: i64) {
        self.tag = format!("sha-{}", &sha[..7]);
        self.config.write(OVERLAY, &format!("images:\n- name: shop/web\n  newTag: {}\n", self.tag));
        self.apply("Update the image", is_healthy, ago);
    }

    fn apply(&mut self, title: &str, is_healthy: bool, ago: i64) {
        let sha = self.config.commit(title, ago + 3);
        self.code.deliveries.extend((self.tool)(is_healthy, (&sha, &self.tag), ago));
    }

    fn tell(&self, then: impl FnOnce(&Tenant<'_>)) {
        self.code.tell(|tenant| {
            tenant.run(&["repo", "add", "--name", "acme/config", "--url", &self.config.url()]);
            assert_eq!(tenant.settle()["failing_jobs"], json!([]));
            assert_eq!(tenant.column("services", "name"), json!(["web"]));
            then(tenant);
        });
    }
}

fn titles(tenant: &Tenant<'_>) -> Value {
    tenant.package().items("candidates").iter().map(|it| it["title"].clone()).collect()
}

#[test]
fn the_applications_commits_are_found_from_the_image_whether_it_went_live_or_failed() {
    for (tool, is_healthy) in TOOLS.into_iter().flat_map(|tool| [(tool, true), (tool, false)]) {
        let mut cluster = Cluster::new(tool);
        let good = cluster.code.head();
        let bad = cluster.code.edit(CART, CRASHING_LINE).squash(1, HOUR);
        cluster.release(&bad, is_healthy, 10);
        cluster.code.open_incident("INC-1", "web", 0);
        cluster.tell(|tenant| {
            let package = tenant.package();
            assert_eq!(
                (titles(tenant), &package["verdict"]),
                (json!(["Change 1"]), &json!("likely"))
            );
            assert_eq!(
                [&package["failing"]["sha"], &package["last_known_good"]["sha"]],
                [&bad, &good]
            );
        });
    }
}

#[test]
fn a_change_to_the_manifests_alone_is_the_suspect_once_it_is_applied() {
    for tool in TOOLS {
        let mut cluster = Cluster::new(tool);
        cluster.config.write("apps/search/deployment.yaml", "replicas: 1\n");
        cluster.apply("Scale search down", true, 20);
        cluster.config.replace(BASE, "512Mi", "128Mi");
        cluster.apply("Save memory", true, 10);
        cluster.config.replace(BASE, "128Mi", "64Mi").commit("Save more", 5);
        let data = json!({ "id": "1", "service": "web", "environment": "production", "title": "OOMKilled" });
        cluster.code.deliveries.push(event("incident.opened", 0, &data));
        cluster.tell(|tenant| {
            assert_eq!(titles(tenant), json!(["Save memory"]));
            assert_eq!(tenant.package()["suspect"]["repo"], "acme/config");
        });
    }
}

#[test]
fn a_base_outside_the_applied_folder_configures_the_service() {
    let mut cluster = Cluster::new(TOOLS[0]);
    let shared = "base/limits.yaml";
    cluster.config.write(shared, "limits:\n  memory: 512Mi\n");
    cluster.config.replace(OVERLAY, "images:", "resources:\n- ../../../../base\nimages:");
    cluster.apply("Share the limits", true, 10 * DAY);
    cluster.config.replace(shared, "512Mi", "128Mi");
    cluster.apply("Save memory", true, 10);
    let data =
        json!({ "id": "1", "service": "web", "environment": "production", "title": "OOMKilled" });
    cluster.code.deliveries.push(event("incident.opened", 0, &data));
    cluster.tell(|tenant| assert_eq!(titles(tenant), json!(["Save memory"])));
}

#[test]
fn flux_finds_the_image_in_each_usual_layout() {
    for (path, manifest) in [
        ("apps/production/web-values.yaml", "values:\n  image:\n    tag: TAG\n"),
        (
            "apps/production/kustomization.yaml",
            "images:\n- name: app\n  newName: shop/web\n  newTag: TAG\n- name: search\n  newTag: v2\n",
        ),
        (
            "apps/web/overlays/prod-eu/kustomization.yaml",
            "images:\n- name: shop/web\n  newTag: TAG\n",
        ),
    ] {
        let mut cluster = Cluster::new(TOOLS[1]);
        cluster.code.deliveries.retain(|it| it.provider != FLUX);
        cluster.config.git(&["mv", "apps/web/overlays/prod", "apps/web/overlays/prod-us"]);
        if !path.contains("prod-eu") {
            cluster.config.git(&["rm", "-rf", "apps/web/overlays/prod-us"]);
        }
        let good = cluster.code.head();
        let bad = cluster.code.edit(CART, CRASHING_LINE).squash(1, HOUR);
        for (sha, ago) in [(&good, 10 * DAY), (&bad, 10)] {
            let text = manifest.replace("TAG", &format!("sha-{sha:.7}"));
            let revision = cluster.config.write(path, &text).commit("Update the image", ago + 1);
            let metadata =
                json!({ "revision": format!("main@sha1:{revision}"), "environment": "prod-eu" });
            cluster.code.deliveries.push(flux(
                "Kustomization",
                "ReconciliationSucceeded",
                &metadata,
                ago,
            ));
            let metadata = json!({ "app-version": "1.16.0", "environment": "prod-eu" });
            cluster.code.deliveries.push(flux(
                "HelmRelease",
                "UpgradeSucceeded",
                &metadata,
                ago - 1,
            ));
        }
        cluster.code.open_incident("INC-1", "web", 0);
        cluster.tell(|tenant| {
            let package = tenant.package();
            assert_eq!(
                [&package["failing"]["sha"], &package["rollback"]["target"]["sha"]],
                [&bad, &good],
                "{path}"
            );
        });
    }
}

#[test]
fn a_change_to_manifests_beside_the_code_is_not_dated_by_the_next_image() {
    let mut story = Story::undeployed(&[CART]);
    story.services = vec!["--name web"];
    let first = story.write(BASE, "limits:\n  memory: 512Mi\n").squash(1, 25 * DAY);
    let cut = story.replace(BASE, "512Mi", "128Mi").squash(2, 20 * DAY);
    let last = story.edit(CART, 5).squash(3, HOUR);
    for (sha, image, ago) in
        [(&first, &first, 24 * DAY), (&cut, &first, 19 * DAY), (&last, &last, 10)]
    {
        let mut report = argo("Succeeded Healthy", (sha, &[&format!("sha-{image:.7}")]), ago);
        report.body =
            String::from_utf8(report.body).unwrap().replace("acme/config", "acme/shop").into();
        story.deliveries.push(report);
    }
    story.open_incident("INC-1", "web", 0);
    story.tell(|tenant| assert_eq!(tenant.package().ranked(), [3]));
}

#[test]
fn a_revert_in_the_manifests_is_a_rollback() {
    for (tool, is_healthy) in TOOLS.into_iter().flat_map(|tool| [(tool, true), (tool, false)]) {
        let mut cluster = Cluster::new(tool);
        let good = cluster.code.head();
        let bad = cluster.code.edit(CART, CRASHING_LINE).squash(1, HOUR);
        cluster.release(&bad, is_healthy, 10);
        cluster.code.open_incident("INC-1", "web", 0);
        cluster.release(&good, true, -10);
        cluster.tell(|tenant| {
            let package = tenant.package();
            assert_eq!(
                (package.ranked(), &package["rollback"]["advice"]),
                (vec![1], &json!("already_rolled_back"))
            );
        });
    }
}

#[test]
fn manifests_beside_the_code_that_name_no_image_stand_for_it() {
    let mut story = Story::undeployed(&[CART]);
    story.services = vec!["--name web"];
    let good = story.write("k8s/web.yaml", "kind: Service\n").squash(9, 25 * DAY);
    let bad = story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    for (sha, ago) in [(&good, 20 * DAY), (&good, 30), (&bad, 10), (&bad, 1)] {
        story.deliveries.push(kustomization("ReconciliationSucceeded", sha, ago));
    }
    story.open_incident("INC-1", "web", 0);
    story.tell(|tenant| {
        let package = tenant.package();
        assert_eq!((package.ranked(), &package["last_known_good"]["sha"]), (vec![1], &json!(good)));
        assert_eq!(tenant.column("deploys", "sha"), json!([bad, good]));
    });
}

#[test]
fn an_image_that_names_no_commit_does_not_pass_the_manifests_revision_off_as_the_codes() {
    for tag in ["latest", "prod", "1.0.0"] {
        let mut story = Story::undeployed(&[CART]);
        story.services = vec!["--name web"];
        let good =
            story.write("k8s/web.yaml", &format!("image: shop/web:{tag}\n")).squash(9, 25 * DAY);
        let bad = story.edit(CART, CRASHING_LINE).squash(1, HOUR);
        for (sha, ago) in [(&good, 20 * DAY), (&bad, 10)] {
            story.deliveries.push(kustomization("ReconciliationSucceeded", sha, ago));
        }
        story.open_incident("INC-1", "web", 0);
        story.tell(|tenant| {
            let package = tenant.package();
            assert_eq!((package.ranked(), &package["failing"]), (vec![1], &Value::Null));
            package.assert_says("UNKNOWN", "landing on the default branch stands in");
        });
    }
}

#[test]
fn a_helm_release_is_known_by_its_applications_version() {
    let mut story = Story::undeployed(&[CART]);
    story.services = vec!["--name web"];
    story.git(&["tag", "v1.0.0"]);
    story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.git(&["tag", "v1.1.0"]);
    for (reason, version, ago) in [
        ("InstallSucceeded", "1.0.0", DAY),
        ("UpgradeFailed", "1.1.0", -3),
        ("RollbackSucceeded", "1.0.0", -5),
    ] {
        let metadata =
            json!({ "revision": "0.3.0", "helm.toolkit.fluxcd.io/app-version": version });
        story.deliveries.push(flux("HelmRelease", reason, &metadata, ago));
    }
    story.open_incident("INC-1", "web", 0);
    story.tell(|tenant| {
        let package = tenant.package();
        assert_eq!(
            (package.ranked(), &package["rollback"]["advice"]),
            (vec![1], &json!("already_rolled_back"))
        );
    });
}

#[test]
fn an_old_image_that_lingers_or_a_late_degraded_does_not_clear_the_release() {
    let mut cluster = Cluster::new(TOOLS[0]);
    let (good, old) = (cluster.code.head(), cluster.tag.clone());
    let bad = cluster.code.edit(CART, CRASHING_LINE).squash(1, HOUR);
    let new = format!("sha-{bad:.7}");
    let sha = cluster.config.replace(OVERLAY, &old, &new).commit("Update the image", 30);
    for (state, ago) in
        [("Succeeded Healthy", 20), ("Succeeded Healthy", 10), ("Succeeded Degraded", 5)]
    {
        cluster.code.deliveries.push(argo(state, (&sha, &[&old, &new]), ago));
    }
    cluster.code.open_incident("INC-1", "web", 0);
    cluster.tell(|tenant| {
        let package = tenant.package();
        assert_eq!((package.ranked(), &package["failing"]["sha"]), (vec![1], &json!(bad)));
        let rollback = &package["rollback"];
        assert_eq!([&rollback["advice"], &rollback["target"]["sha"]], ["roll_back", &good]);
    });
}

#[test]
fn a_sync_back_is_a_rollback_though_the_newer_images_pods_remain() {
    for end in ["Succeeded Healthy", "Succeeded Degraded"] {
        let mut cluster = Cluster::new(TOOLS[0]);
        let (good, old) = (cluster.code.head(), cluster.tag.clone());
        let new = format!("sha-{:.7}", cluster.code.edit(CART, CRASHING_LINE).squash(1, HOUR));
        let forward = cluster.config.replace(OVERLAY, &old, &new).commit("Update the image", 30);
        let back = cluster.config.replace(OVERLAY, &new, &old).commit("Go back", -5);
        cluster.code.deliveries.push(argo(end, (&forward, &[&old, &new]), 10));
        cluster.code.open_incident("INC-1", "web", 0);
        cluster.code.deliveries.push(argo("Succeeded Healthy", (&back, &[&old, &new]), -10));
        cluster.tell(|tenant| {
            let package = tenant.package();
            let rollback = &package["rollback"];
            assert_eq!(package.ranked(), [1]);
            assert_eq!(
                [&rollback["advice"], &rollback["target"]["sha"]],
                ["already_rolled_back", &good]
            );
        });
    }
}

#[test]
fn manifests_whose_image_is_overridden_outside_git_do_not_undo_the_release() {
    let mut cluster = Cluster::new(TOOLS[0]);
    let (old, bad) = (cluster.tag.clone(), cluster.code.edit(CART, CRASHING_LINE).squash(1, HOUR));
    let sha = cluster.config.write("README.md", "Manifests").commit("Describe", 30);
    let report = argo("Succeeded Healthy", (&sha, &[&old, &format!("sha-{bad:.7}")]), 10);
    cluster.code.deliveries.push(report);
    cluster.code.open_incident("INC-1", "web", 0);
    cluster.tell(|tenant| assert_eq!(tenant.package()["failing"]["sha"], bad));
}

#[test]
fn a_helm_upgrade_that_names_no_version_is_a_change_of_configuration() {
    let mut story = Story::undeployed(&[CART]);
    story.services = vec!["--name web"];
    for (reason, ago) in [("RollbackSucceeded", 9), ("UpgradeSucceeded", 5)] {
        story.deliveries.push(flux("HelmRelease", reason, &json!({ "revision": "0.4.0" }), ago));
    }
    story.open_incident("INC-1", "web", 0);
    story.tell(|tenant| {
        assert_eq!(titles(tenant), json!(["Helm release of chart 0.4.0: UpgradeSucceeded"]));
    });
}

#[test]
fn the_whole_clusters_object_is_no_service_and_stands_in_only_for_one_that_has_no_object() {
    for (has_own_object, expected) in [(false, json!(["Save memory"])), (true, json!([]))] {
        let mut cluster = Cluster::new(TOOLS[1]);
        if !has_own_object {
            cluster.code.deliveries.retain(|it| it.provider != FLUX);
        }
        let before = cluster.config.head();
        let applied = cluster.config.replace(BASE, "512Mi", "128Mi").commit("Save memory", 15);
        cluster.config.replace(BASE, "128Mi", "64Mi").commit("Save more", 5);
        for (sha, ago) in [(before, 20 * DAY), (applied, 10)] {
            let metadata = json!({ "revision": format!("main@sha1:{sha}"), "repo": "acme/config", "service": "flux-system" });
            cluster.code.deliveries.push(flux(
                "Kustomization",
                "ReconciliationSucceeded",
                &metadata,
                ago,
            ));
        }
        cluster.code.services = vec!["--name web --config acme/config:apps/web"];
        let data = json!({ "id": "1", "service": "web", "environment": "production", "title": "OOMKilled" });
        cluster.code.deliveries.push(event("incident.opened", 0, &data));
        cluster.tell(|tenant| assert_eq!(titles(tenant), expected));
    }
}
