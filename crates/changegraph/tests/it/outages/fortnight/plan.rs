//! When each thing happens: the outages as written, and the routine work around them.

use std::collections::BTreeMap;
use std::iter::repeat_n;

use super::data::{Company, DAYS, Deploy, Flag, How, Merge, Minute};
use crate::harness::{DAY, HOUR};

const DEPLOYS_A_DAY: i64 = 20;
/// Of innocent configuration changes, and of innocent flag changes.
const SETTINGS_A_DAY: usize = 3;
const WORK_BEGINS: i64 = 8 * HOUR;
const WORKING_DAY: i64 = 11 * HOUR;
/// The least time from a merge to a rollout that has it.
const BUILD_MINUTES: i64 = 5;

/// A linear congruential generator, so that no library's upgrade can change the fortnight.
pub(super) struct Dice(pub(super) u64);

impl Dice {
    pub(super) fn below(&mut self, bound: i64) -> i64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33).cast_signed() % bound
    }

    pub(super) fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len() as i64) as usize]
    }
}

pub(super) enum PullRequest<'a> {
    Written(&'a Merge),
    Revert(&'a Merge),
    Routine { service: String, config: bool },
}

/// Deploys and pull requests are in order of time.
pub(super) struct Plan<'a> {
    pub(super) deploys: Vec<Deploy>,
    pub(super) pull_requests: Vec<(Minute, PullRequest<'a>)>,
    pub(super) flags: Vec<Flag>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(company: &'a Company) -> Self {
        let mut plan = Self { deploys: Vec::new(), pull_requests: Vec::new(), flags: Vec::new() };
        for outage in &company.outages {
            plan.deploys.extend(outage.deploys.iter().cloned());
            plan.flags.extend(outage.flags.iter().cloned());
            for merge in &outage.merges {
                plan.pull_requests.push((merge.at, PullRequest::Written(merge)));
                plan.pull_requests
                    .extend(merge.reverted.map(|at| (at, PullRequest::Revert(merge))));
            }
        }
        let dice = &mut Dice(16);
        plan.add_routine_deploys(company, dice);
        plan.add_routine_code(dice);
        plan.add_routine_settings(company, dice);
        plan.pull_requests.sort_by_key(|(at, _)| *at);
        plan
    }

    fn add_routine_deploys(&mut self, company: &Company, dice: &mut Dice) {
        let mut holds = holds(company);
        for day in 0..DAYS {
            let written = self.deploys.iter().filter(|deploy| deploy.at.0 / DAY == day).count();
            let slots = DEPLOYS_A_DAY - written as i64;
            let gap = WORKING_DAY / slots;
            for slot in 0..slots {
                let at = Minute(day * DAY + WORK_BEGINS + slot * gap + dice.below(gap));
                let is_held = |name: &str| {
                    holds.iter().any(|&(held, from, to)| held == name && from <= at && at <= to)
                };
                let free: Vec<&str> = (company.services.iter())
                    .filter(|(name, _)| !is_held(name))
                    .flat_map(|(name, service)| repeat_n(name.as_str(), service.share))
                    .collect();
                let service = *dice.pick(&free);
                holds.push((service, at, at.plus(20)));
                self.deploys.push(ship(service, at));
            }
        }
        self.deploys.sort_by_key(|deploy| deploy.at);
    }

    /// Each lands after its service's previous deploy, so that it goes out with the intended one.
    fn add_routine_code(&mut self, dice: &mut Dice) {
        let mut previous = BTreeMap::new();
        for deploy in &self.deploys {
            let before = previous.insert(&deploy.service, deploy.at).unwrap_or(Minute(0));
            if matches!(deploy.how, How::Ship | How::Stuck) {
                let span = (deploy.at.0 - before.0 - BUILD_MINUTES).min(HOUR);
                for _ in 0..=dice.below(3) {
                    let at = deploy.at.plus(-BUILD_MINUTES - dice.below(span));
                    let service = deploy.service.clone();
                    self.pull_requests.push((at, PullRequest::Routine { service, config: false }));
                }
            }
        }
    }

    fn add_routine_settings(&mut self, company: &Company, dice: &mut Dice) {
        let services: Vec<_> = company.services.iter().collect();
        for day in (0..DAYS).flat_map(|day| repeat_n(day, SETTINGS_A_DAY)) {
            let morning = Minute(day * DAY + WORK_BEGINS);
            let service = dice.pick(&services).0.clone();
            let at = morning.plus(dice.below(WORKING_DAY));
            self.pull_requests.push((at, PullRequest::Routine { service, config: true }));

            let &(name, service) = dice.pick(&services);
            let id = format!("{}-{}", dice.pick(&service.topics), dice.pick(&company.flag_endings));
            let title = format!("{id}: on for {}%", dice.pick(&[5, 10, 25, 50, 100]));
            let at = morning.plus(dice.below(WORKING_DAY));
            self.flags.push(Flag { at, service: name.clone(), id, title, guilty: false });
        }
    }
}

pub(super) fn ship(service: &str, at: Minute) -> Deploy {
    let service = service.to_owned();
    Deploy { at, service, how: How::Ship, to: None, until: None, environment: None }
}

/// When a routine deploy of a service would change a written story, or a team would not make one.
fn holds(company: &Company) -> Vec<(&str, Minute, Minute)> {
    let mut holds = Vec::new();
    for outage in &company.outages {
        let next_release = |service: &str, from: Minute| {
            (outage.deploys.iter())
                .filter(|deploy| matches!(deploy.how, How::Ship | How::Hotfix))
                .filter(|deploy| deploy.service == service && deploy.at >= from)
                .map(|deploy| deploy.at)
                .min()
                .unwrap()
        };
        let mut hold = |service, from: Minute, to: Minute| {
            holds.push((service, from.plus(-20), to.plus(20)));
        };
        for deploy in &outage.deploys {
            hold(deploy.service.as_str(), deploy.at, next_release(&deploy.service, deploy.at));
        }
        for merge in outage.merges.iter().filter(|merge| !merge.config) {
            hold(merge.service.as_str(), merge.at, next_release(&merge.service, merge.at));
        }
        for error in &outage.errors {
            hold(error.service.as_str(), error.during[0], error.during[1]);
        }
        for alert in &outage.alerts {
            if let Some(service) = &alert.service {
                hold(service.as_str(), alert.firing[0], *alert.firing.last().unwrap());
            }
        }
    }
    holds
}
