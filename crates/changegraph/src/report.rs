//! An evidence package as text for a terminal.

use changegraph_evidence::package::{
    Candidate, ChangeRef, Components, Overlap, Package, Statement,
};

use crate::output::plain;

/// Later candidates get one line each.
const DETAILED_CANDIDATES: usize = 3;
const WHY_NOT_SHOWN: usize = 15;

pub(crate) fn render(package: &Package) -> String {
    let mut lines = vec![package.incident.title.clone(), String::new()];
    lines.push(format!("Verdict: {}", package.verdict));
    lines.extend(statements([&package.summary]));

    for latent in &package.latent_suspects {
        lines.extend([String::new(), format!("Latent suspect: {}", name(&latent.change))]);
        lines.extend(statements(&latent.evidence).chain(hunk(latent.overlaps.first())));
    }
    for candidate in &package.candidates {
        lines.extend((candidate.rank <= DETAILED_CANDIDATES + 1).then(String::new));
        let tied = if candidate.tied { ", tied" } else { "" };
        lines.push(format!(
            "{}. {}  (score {}{tied})",
            candidate.rank,
            name(&candidate.change),
            candidate.score
        ));
        if candidate.rank <= DETAILED_CANDIDATES {
            lines.push(sum(candidate));
            lines.extend(statements(&candidate.evidence).chain(hunk(candidate.overlaps.first())));
        }
    }

    let why_not = package.why_not_others.iter().take(WHY_NOT_SHOWN).map(|it| &it.statement);
    let sections: [(&str, Vec<&Statement>); 5] = [
        ("Incident", package.incident.evidence.iter().chain(&package.window.evidence).collect()),
        ("Failing release", package.failing.iter().flat_map(|it| &it.evidence).collect()),
        ("Last known good", package.last_known_good.iter().flat_map(|it| &it.evidence).collect()),
        ("Why not the others", why_not.collect()),
        ("Unknowns", package.unknowns.iter().collect()),
    ];
    for (heading, section) in sections.into_iter().filter(|(_, section)| !section.is_empty()) {
        lines.extend([String::new(), heading.to_owned()]);
        lines.extend(statements(section));
    }
    if package.why_not_others.len() > WHY_NOT_SHOWN {
        lines.extend([
            String::new(),
            "More changes were considered: --json has their reasons.".to_owned(),
        ]);
    }
    lines.iter().map(|line| plain(line) + "\n").collect()
}

fn name(change: &ChangeRef) -> String {
    match (change.number, &change.sha) {
        (Some(number), _) => format!("#{number} {}", change.title),
        (None, Some(sha)) => format!("{} {}", sha.short(), change.title),
        (None, None) => change.title.clone(),
    }
}

fn sum(candidate: &Candidate) -> String {
    let Components { temporal, deployment, overlap, service, historical } = candidate.components;
    let penalties: String =
        candidate.penalties.iter().map(|it| format!(" - {} {}", it.reason, it.points)).collect();
    format!(
        "   temporal {temporal} + deployment {deployment} + overlap {overlap} + service {service} \
         + historical {historical}{penalties}"
    )
}

fn statements<'a>(
    statements: impl IntoIterator<Item = &'a Statement>,
) -> impl Iterator<Item = String> {
    statements.into_iter().map(|it| format!("   {:<12}{}", it.label.to_string(), it.text))
}

fn hunk(overlap: Option<&Overlap>) -> impl Iterator<Item = String> {
    overlap.and_then(|overlap| overlap.edit.as_ref()).into_iter().flat_map(|edit| {
        let removed = edit.removed.iter().map(|line| format!("     - {line}"));
        removed.chain(edit.added.iter().map(|line| format!("     + {line}")))
    })
}
