//! A team whose service `api` is in `acme/shop`, and that may have more repositories.

use std::collections::BTreeMap;

use changegraph_fixtures::Delivery;
use changegraph_sources::alertmanager::ALERTMANAGER;
use changegraph_sources::events::EVENTS;
use serde_json::{Value, json};

use crate::harness::{CART, DAY, Package, Story, Tenant, delivery, event, time};

pub(super) const SEARCH: &str = "src/search.js";

pub(super) struct Team {
    pub(super) shop: Story,
    repos: Vec<(&'static str, Story)>,
    /// The arguments of each `service add`.
    pub(super) services: Vec<&'static str>,
}

/// What a tenant ended up with.
pub(super) struct Answers {
    /// By the monitor's ID. An alert's is its fingerprint, and its first firing stands for it.
    packages: BTreeMap<String, Value>,
    /// Oldest first, each with its details.
    pub(super) outages: Vec<Value>,
    pub(super) accuracy: Value,
    pub(super) deploys: Value,
}

impl Team {
    /// `api` has served its first commit for 20 days.
    pub(super) fn new() -> Self {
        let mut shop = Story::undeployed(&[CART, SEARCH]);
        shop.go_live("api", &shop.head(), 20 * DAY);
        Self { shop, repos: Vec::new(), services: vec!["--name api --repo acme/shop"] }
    }

    /// Another mirrored repository, of which no forge tells.
    pub(super) fn repo(&mut self, name: &'static str) -> &mut Story {
        if self.repos.iter().all(|(known, _)| *known != name) {
            self.repos.push((name, Story::undeployed(&["README.md"])));
        }
        &mut self.repos.iter_mut().find(|(known, _)| *known == name).unwrap().1
    }

    /// Lands a pull request on that line of [`SEARCH`], and deploys it.
    pub(super) fn ship_innocent(&mut self, number: u64, ago: i64) -> String {
        let sha = self.shop.edit(SEARCH, number as usize).squash(number, ago + 2);
        self.shop.go_live("api", &sha, ago);
        sha
    }

    /// The service is `api` and the environment production, unless `data` says otherwise.
    pub(super) fn send(&mut self, name: &str, ago: i64, data: Value) {
        let mut whole = json!({ "service": "api", "environment": "production" });
        whole.as_object_mut().unwrap().extend(data.as_object().unwrap().clone());
        self.shop.deliveries.push(event(name, ago, &whole));
    }

    /// One firing of the alert whose name and fingerprint are `name`.
    pub(super) fn alert(
        &mut self,
        name: &str,
        (ago, ended): (i64, Option<i64>),
        mut labels: Value,
        description: &str,
    ) {
        labels["alertname"] = name.into();
        let mut alert = json!({
            "status": "firing",
            "fingerprint": name,
            "startsAt": time(ago),
            "labels": labels,
            "annotations": { "description": description },
        });
        self.shop.deliveries.push(delivery(ALERTMANAGER, "alerts", &json!({ "alerts": [alert] })));
        if let Some(ended) = ended {
            (alert["status"], alert["endsAt"]) = ("resolved".into(), json!(time(ended)));
            self.shop.deliveries.push(delivery(
                ALERTMANAGER,
                "alerts",
                &json!({ "alerts": [alert] }),
            ));
        }
    }

    pub(super) fn set_up(&self, tenant: &mut Tenant<'_>) {
        [EVENTS, ALERTMANAGER].into_iter().for_each(|provider| tenant.connect(provider, &[]));
        for (name, story) in
            self.repos.iter().map(|(name, it)| (*name, it)).chain([("acme/shop", &self.shop)])
        {
            tenant.run(&["repo", "add", "--name", name, "--url", &story.url()]);
        }
        for service in &self.services {
            tenant.run(&Vec::from_iter(["service", "add"].into_iter().chain(service.split(' '))));
        }
    }

    /// Tells one tenant all at once, and another backward with pauses. Both must end up the same.
    pub(super) fn answers(&self) -> Answers {
        let forward = Vec::from_iter(&self.shop.deliveries);
        let backward = Vec::from_iter(forward.iter().rev().copied());
        let [first, second] =
            [vec![&forward[..]], backward.chunks(backward.len().div_ceil(3)).collect()]
                .map(|batches| self.told(&batches));
        assert_eq!(first.packages, second.packages);
        let gist = |answers: &Answers| {
            let fields = [
                "title",
                "onset",
                "status",
                "incident_count",
                "services",
                "summary",
                "initial_suspect",
            ];
            Vec::from_iter(
                answers.outages.iter().map(|outage| fields.map(|field| outage[field].clone())),
            )
        };
        assert_eq!((gist(&first), &first.deploys), (gist(&second), &second.deploys));
        first
    }

    fn told(&self, batches: &[&[&Delivery]]) -> Answers {
        let mut tenant = Tenant::new();
        self.set_up(&mut tenant);
        batches.iter().for_each(|batch| tenant.deliver(batch.iter().copied()));
        let below = |list: &str, item: &Value, route: &str| {
            tenant.get(&format!("{list}/{}{route}", item["id"].as_str().unwrap())).json()
        };
        let package = |incident: &Value| {
            let name = incident["external_id"].as_str().unwrap().split('@').next().unwrap();
            (name.to_owned(), below("incidents", incident, "/evidence"))
        };
        let mut outages =
            Vec::from_iter(tenant.list("outages").iter().rev().map(|it| below("outages", it, "")));
        outages.sort_by_key(|it| [&it["onset"], &it["title"]].map(Value::to_string));
        for outage in &outages {
            assert!(
                outage["incidents"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .all(|it| it["outage_id"] == outage["id"])
            );
        }
        Answers {
            packages: tenant.list("incidents?limit=200").iter().map(package).collect(),
            outages,
            accuracy: tenant.get("status").json()["accuracy"].take(),
            deploys: tenant.column("deploys", "state"),
        }
    }
}

impl Answers {
    #[track_caller]
    pub(super) fn of(&self, id: &str) -> Package {
        Package::new(self.packages[id].clone())
    }

    /// The suspect's pull request, else its ID, else null.
    #[track_caller]
    pub(super) fn suspect(&self, id: &str) -> Value {
        let suspect = &self.packages[id]["suspect"];
        if suspect["number"].is_null() { &suspect["change_id"] } else { &suspect["number"] }.clone()
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.packages.contains_key(id)
    }

    /// Each outage's count of incidents, and its suspect's pull request.
    pub(super) fn rows(&self) -> Value {
        self.outages
            .iter()
            .map(|it| json!([it["incident_count"], it["suspect"]["number"]]))
            .collect()
    }
}
