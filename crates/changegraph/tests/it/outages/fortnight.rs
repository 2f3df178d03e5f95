//! How often the first answer is right, over the model-written outages of `fixtures/fortnight`.

mod data;
mod deliveries;
mod plan;
mod repos;

use std::collections::{BTreeMap, BTreeSet};

use changegraph_sources::alertmanager::ALERTMANAGER;
use changegraph_sources::events::EVENTS;
use serde_json::Value;

use self::data::{Company, Outage};
use self::deliveries::World;
use self::plan::Plan;
use self::repos::Repos;
use crate::harness::Tenant;

/// 80% of the 30 outages.
const LEAST_RIGHT: usize = 24;
/// 5% of them, rounded down.
const MOST_WRONG: usize = 1;

const NONE: &str = "none";

#[test]
fn most_outages_get_the_right_first_answer_and_few_a_wrong_one() {
    let company = Company::load();
    let plan = Plan::new(&company);
    let repos = Repos::build(&company, &plan);
    let world = World { company: &company, plan: &plan, repos: &repos };
    let incidents: Vec<_> = company.outages.iter().map(|outage| world.incidents(outage)).collect();

    let mut tenant = Tenant::new();
    set_up(&mut tenant, &company, &repos);
    // Changes go first, so that each does not cause the incidents to be ranked again.
    let changes = world.changes();
    let reports = incidents.iter().flatten().flat_map(|incident| &incident.deliveries);
    tenant.deliver(changes.iter().chain(reports));

    let outage_ids = outage_ids(&tenant);
    let (mut right, mut no_suspect, mut wrong) = (0, 0, 0);
    print_row(["outage", "kind", "expected", "initial", "final", "ids", "result"]);
    for (outage, incidents) in company.outages.iter().zip(&incidents) {
        let ids: Vec<_> =
            incidents.iter().map(|incident| &outage_ids[&incident.external_id]).collect();
        let answer = tenant.get(&format!("outages/{}", ids[0])).json();
        let (expected, initial) = (guilty(outage, &repos), name(&answer["initial_suspect"]));
        let (result, total) = if initial == expected {
            ("right", &mut right)
        } else if initial == NONE {
            ("no suspect", &mut no_suspect)
        } else {
            ("WRONG", &mut wrong)
        };
        *total += 1;
        let (last, spread) = (name(&answer["suspect"]), BTreeSet::from_iter(ids).len().to_string());
        print_row([&outage.name, &outage.kind, &expected, &initial, &last, &spread, result]);
    }
    println!("{right} right, {no_suspect} with no suspect, {wrong} wrong");

    // Without the server's log, which would bury the table.
    drop(tenant);
    assert!(right >= LEAST_RIGHT && wrong <= MOST_WRONG, "{right} right and {wrong} wrong");
}

fn set_up(tenant: &mut Tenant<'_>, company: &Company, repos: &Repos) {
    tenant.connect(EVENTS, &[]);
    tenant.connect(ALERTMANAGER, &[]);
    for repo in &company.repos {
        tenant.run(&["repo", "add", "--name", &repo.name, "--url", &repos.get(&repo.name).url()]);
    }
    for (name, service) in &company.services {
        let config = format!("{}:{}", company.config_repo, data::config_folder(name));
        let mut args =
            vec!["service", "add", "--name", name, "--repo", &service.repo, "--config", &config];
        if let Some(root) = &service.root {
            args.extend(["--root", root.as_str()]);
        }
        if service.workload != *name {
            args.extend(["--alias", service.workload.as_str()]);
        }
        args.extend(service.calls.iter().flat_map(|called| ["--calls", called.as_str()]));
        tenant.run(&args);
    }
}

/// By each incident's `external_id`.
fn outage_ids(tenant: &Tenant<'_>) -> BTreeMap<String, String> {
    let page = tenant.get("incidents?limit=1000").json();
    assert!(page["next_cursor"].is_null(), "the incidents no longer fit on one page");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let items = page["items"].as_array().unwrap().iter();
    items.map(|item| (text(&item["external_id"]), text(&item["outage_id"]))).collect()
}

/// The guilty change, as [`name`] would give it.
fn guilty(outage: &Outage, repos: &Repos) -> String {
    let merge = outage.merges.iter().find(|merge| merge.guilty);
    let flag = outage.flags.iter().find(|flag| flag.guilty);
    merge
        .map(|merge| repos.pull_request(merge).to_owned())
        .or_else(|| flag.map(|flag| flag.id.clone()))
        .unwrap_or_else(|| NONE.to_owned())
}

fn name(suspect: &Value) -> String {
    if suspect.is_null() {
        return NONE.to_owned();
    }
    match (suspect["repo"].as_str(), suspect["number"].as_u64()) {
        (Some(repo), Some(number)) => format!("{repo}#{number}"),
        _ => suspect["change_id"].as_str().or(suspect["title"].as_str()).unwrap().to_owned(),
    }
}

fn print_row([outage, kind, expected, initial, last, spread, result]: [&str; 7]) {
    println!("{outage:22} {kind:18} {expected:20} {initial:20} {last:20} {spread:>3}  {result}");
}
