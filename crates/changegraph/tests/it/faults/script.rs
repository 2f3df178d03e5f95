//! The deliveries that every fault test sends, and what a quiet run makes of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use changegraph_fixtures::Delivery;
use changegraph_sources::github::GITHUB;
use serde_json::json;
use uuid::Uuid;

use crate::harness::{
    CART, CRASHING_LINE, Crash, DAY, HOUR, Story, Tenant, delivery, frame, stderr, time,
};

const FILLER_PER_DELIVERY: usize = 5;

pub(super) static SCRIPT: LazyLock<Script> = LazyLock::new(Script::rehearse);

pub(super) struct Script {
    pub(super) deliveries: Vec<Delivery>,
    /// The package of each incident, by its issue's ID.
    pub(super) packages: BTreeMap<String, String>,
    first_push: Delivery,
    /// The repository as one file. A static is never dropped, so it must own no folder.
    bundle: Vec<u8>,
}

impl Script {
    fn rehearse() -> Self {
        let mut story = Story::new();
        story.write("src/tax.js", "export function tax(n) {\n  return n * 0.2;\n}\n");
        let price = "import { tax } from './tax.js';\nexport function total(n) {\n  return n + tax(n);\n}\n";
        story.write("src/price.js", price).squash(1, 10 * DAY);
        story.deploy(9 * DAY);
        story.edit(CART, CRASHING_LINE).squash(2, 3 * HOUR);
        story.replace("src/tax.js", "0.2", "n.rate").squash(3, 2 * HOUR);
        story.edit("src/search.js", 5).squash(4, HOUR);
        story.deploy(10);
        let frames = vec![frame("/var/task/src/price.js", 3)];
        let crashes = [story.crash(), Crash { issue: 2, frames, ..story.crash() }];
        let first_push = story.deliveries[0].clone();

        // With the crashes first, all that follows keeps rankings under way.
        let told = crashes.iter().map(Crash::delivery).chain(story.deliveries.drain(..));
        let with_filler = |it| [it].into_iter().chain([(); FILLER_PER_DELIVERY].map(|()| filler()));
        story.deliveries = told.flat_map(with_filler).collect();

        let packages = story.tell(|tenant| {
            assert_eq!(tenant.package_of("1").ranked()[0], 2);
            assert_eq!(tenant.package_of("2").ranked()[0], 3);
            packages(tenant)
        });
        let bundle = tempfile::NamedTempFile::new().unwrap();
        story.git(&["bundle", "create", bundle.path().to_str().unwrap(), "--all"]);
        Self {
            deliveries: story.deliveries,
            packages,
            first_push,
            bundle: fs::read(bundle).unwrap(),
        }
    }

    /// What the operator does once. The repository is put at `remote.git`.
    pub(super) fn set_up(&self, tenant: &Tenant<'_>) {
        let folder = tenant.install.path("");
        fs::write(folder.join("remote.bundle"), &self.bundle).unwrap();
        let cloned = git(&folder, &["clone", "--bare", "remote.bundle", "remote.git"]);
        assert!(cloned.status.success(), "{}", stderr(&cloned));
        let url = format!("file://{}", folder.join("remote.git").display());
        tenant.run(&["repo", "add", "--name", "acme/shop", "--url", &url]);
        let service =
            "service add --repo acme/shop --name web --sentry-project 10 --vercel-project prj_web";
        tenant.run(&Vec::from_iter(service.split(' ')));
    }

    /// Says nothing new, but has every incident ranked again.
    pub(super) fn repeated_push(&self) -> Delivery {
        Delivery { id: Uuid::new_v4().to_string(), ..self.first_push.clone() }
    }
}

/// About 8 KB that do not compress, and that leave an open pull request titled with their claim.
pub(super) fn filler() -> Delivery {
    static NUMBER: AtomicU32 = AtomicU32::new(100);
    let id = Uuid::new_v4();
    let text: String = (0..250).map(|_| Uuid::new_v4().simple().to_string()).collect();
    let number = NUMBER.fetch_add(1, Ordering::Relaxed);
    let body = json!({
        "action": "opened",
        "padding": text,
        "pull_request": { "number": number, "title": id, "state": "open", "updated_at": time(DAY) },
        "repository": { "id": 7, "full_name": "acme/shop", "default_branch": "main", "pushed_at": time(DAY).timestamp() },
    });
    Delivery { id: id.to_string(), ..delivery(GITHUB, "pull_request", &body) }
}

pub(super) fn is_filler(delivery: &Delivery) -> bool {
    delivery.body.starts_with(br#"{"action":"opened""#)
}

pub(super) fn packages(tenant: &Tenant<'_>) -> BTreeMap<String, String> {
    let package = |incident: &serde_json::Value| {
        let [id, issue] = ["id", "external_id"].map(|key| incident[key].as_str().unwrap());
        (issue.to_owned(), tenant.get(&format!("incidents/{id}/evidence")).text)
    };
    tenant.list("incidents").iter().map(package).collect()
}

pub(super) fn git(folder: &Path, args: &[&str]) -> Output {
    let mut git = Command::new("git");
    git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    git.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(folder).args(args).output().unwrap()
}
