//! Which incidents are one outage, and whose answer it gives.

use changegraph_domain::outage::{Finding, Weight};
use changegraph_domain::{Environment, OutsideCause};
use changegraph_timeline::outages::{Member, group};

use crate::minute;

fn open(onset: i64, service: &str) -> Member {
    Member {
        onset: minute(onset),
        ended_at: None,
        service: Some(service.to_owned()),
        environment: None,
        identities: Vec::new(),
        finding: Finding { weight: Weight::Tie, ..Finding::default() },
    }
}

/// One firing of an alert of `web`, which lasts two minutes.
fn flap(onset: i64) -> Member {
    Member {
        ended_at: Some(minute(onset + 2)),
        identities: vec!["alert".to_owned()],
        ..open(onset, "web")
    }
}

fn with(mut member: Member, edit: impl FnOnce(&mut Finding)) -> Member {
    edit(&mut member.finding);
    member
}

fn by_timing(member: Member, suspect: &str) -> Member {
    with(member, |it| (it.weight, it.suspect) = (Weight::SuspectByTiming, Some(suspect.to_owned())))
}

fn near(member: Member, changes: &[&str]) -> Member {
    let fits = changes.iter().map(|&it| it.to_owned()).collect();
    with(member, |it| (it.weight, it.fits) = (Weight::Near, Some(fits)))
}

fn likely(member: Member, suspect: &str) -> Member {
    with(near(by_timing(member, suspect), &[suspect]), |it| it.weight = Weight::Likely)
}

fn calling(member: Member, service: &str) -> Member {
    with(member, |it| it.calls.push(service.to_owned()))
}

fn in_environment(member: Member, name: &str) -> Member {
    Member { environment: Some(Environment::new(name)), ..member }
}

/// Each outage's members by their index, with a `*` after its lead.
fn grouped(members: &[Member]) -> String {
    let outages = group(members).into_iter().map(|outage| {
        let member =
            |&index: &usize| format!("{index}{}", if index == outage.lead { "*" } else { "" });
        String::from_iter(outage.members.iter().map(member))
    });
    Vec::from_iter(outages).join(" ")
}

#[test]
fn incidents_are_tied_by_time_and_place_or_by_their_suspect() {
    let dns = |member| with(member, |it| it.outside = Some(OutsideCause::Dns));
    let over = |member: Member| Member { ended_at: Some(minute(5)), ..member };
    for (description, members, expected) in [
        ("one service", vec![open(0, "web"), open(30, "web"), open(31, "web")], "0*1 2*"),
        ("unrelated services", vec![open(0, "web"), open(1, "api")], "0* 1*"),
        (
            "two callers of one",
            vec![calling(open(0, "web"), "api"), calling(open(1, "app"), "api"), open(2, "api")],
            "0*12",
        ),
        ("one outside cause", vec![dns(open(0, "web")), dns(open(1, "api"))], "0*1"),
        (
            "one suspect, hours later",
            vec![likely(open(0, "web"), "a"), likely(open(600, "api"), "a")],
            "0*1",
        ),
        (
            "the same, after it was over",
            vec![over(likely(open(0, "web"), "a")), likely(open(600, "web"), "a")],
            "0* 1*",
        ),
        (
            "two regions",
            vec![
                in_environment(open(0, "web"), "prod-eu"),
                in_environment(open(1, "web"), "prod-us"),
            ],
            "0* 1*",
        ),
        (
            "a canary",
            vec![in_environment(open(0, "web"), "canary"), in_environment(open(1, "web"), "prod")],
            "0*1",
        ),
        ("flaps", vec![flap(0), flap(50), flap(100), flap(200)], "0*12 3*"),
        (
            "a long flap takes in nothing else",
            vec![flap(0), flap(50), open(51, "web"), flap(55)],
            "0*13 2*",
        ),
    ] {
        assert_eq!(grouped(&members), expected, "{description}");
    }
}

#[test]
fn the_best_evidence_leads_and_different_evidence_stays_apart() {
    let web = |onset| open(onset, "web");
    let outside = |member| with(near(member, &["none"]), |it| it.weight = Weight::OutsideCause);
    let by_route = |member| {
        with(likely(member, "a"), |it| it.fits.as_mut().unwrap().extend(["none".to_owned()]))
    };
    let passing_on =
        |member| with(member, |it| (it.has_stack, it.bystanders) = (true, ["a".to_owned()].into()));
    let cleared = |member| with(likely(member, "a"), |it| it.weight = Weight::Cleared);
    for (description, members, expected) in [
        ("a stack and timing", vec![by_timing(web(0), "b"), likely(web(1), "a")], "01*"),
        (
            "two likely suspects",
            vec![web(0), likely(web(1), "a"), likely(web(2), "b"), likely(web(3), "b")],
            "01* 2*3",
        ),
        ("a tie that has the suspect", vec![near(web(0), &["a", "b"]), likely(web(1), "b")], "01*"),
        ("a tie that has not", vec![near(web(0), &["a", "b"]), likely(web(1), "c")], "0* 1*"),
        ("a route and an outside cause", vec![by_route(web(0)), outside(web(1))], "01*"),
        ("a stack and an outside cause", vec![likely(web(0), "a"), outside(web(1))], "0* 1*"),
        ("a route and a called service", vec![by_route(web(0)), passing_on(web(1))], "01*"),
        (
            "a recovery that did not last",
            vec![with(flap(0), |it| it.weight = Weight::Recovered), flap(40)],
            "01*",
        ),
        ("a suspect that one has cleared", vec![likely(web(0), "a"), cleared(web(1))], "01*"),
    ] {
        assert_eq!(grouped(&members), expected, "{description}");
    }
}
