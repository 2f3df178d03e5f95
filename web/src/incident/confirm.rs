//! The command that confirms an incident's cause.

use changegraph_domain::{IncidentId, Verdict};
use changegraph_evidence::package::{ChangeRef, Package};

/// For the engineer to fill in.
const ANY_COMMIT: &str = "--sha SHA";

/// What the evidence proposes: the change whose undoing ended the failure, else the suspect.
pub(super) fn proposed(package: &Package) -> Option<&ChangeRef> {
    let undone = package.recovery.as_ref().and_then(|it| it.proposed_cause.as_ref());
    undone.or(package.suspect.as_ref()).filter(|_| package.confirmation.is_none())
}

pub(super) fn points_at_no_change(package: &Package) -> bool {
    let points_away =
        package.verdict == Verdict::NoChangeExplains || package.outside_cause.is_some();
    points_away && package.suspect.is_none() && package.confirmation.is_none()
}

pub(super) fn command(tenant: &str, incident: IncidentId, package: Option<&Package>) -> String {
    let cause = match package.and_then(proposed) {
        Some(ChangeRef { sha: Some(sha), .. }) => format!("--sha {sha}"),
        Some(ChangeRef { change_id: Some(id), .. }) => change_argument(id),
        _ if package.is_some_and(points_at_no_change) => "--none".to_owned(),
        _ => ANY_COMMIT.to_owned(),
    };
    format!("changegraph cause add --tenant {tenant} --incident {incident} {cause}")
}

/// The ID is a sender's text, and will be pasted into a shell. One that some shell would not read
/// back as it is, even in quotes, is left for the engineer to fill in.
fn change_argument(id: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:/@+".contains(c);
    let is_quotable =
        |c: char| c.is_alphanumeric() || (matches!(c, ' '..='~') && !"'\\".contains(c));
    if id.chars().all(is_plain) && !id.starts_with('-') {
        format!("--change {id}")
    } else if id.chars().all(is_quotable) {
        format!("--change='{id}'")
    } else {
        "--change ID".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changes_id_is_one_word_to_the_shell_or_is_left_out() {
        for (id, argument) in [
            ("new-cart", "--change new-cart"),
            ("new cart $(id)", "--change='new cart $(id)'"),
            ("--none", "--change='--none'"),
            ("it's", "--change ID"),
            ("a\nb", "--change ID"),
        ] {
            assert_eq!(change_argument(id), argument);
        }
    }
}
