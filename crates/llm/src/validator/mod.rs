//! Keeps of a model's answer only what the digest supports.
//!
//! A claim is dropped whole: with one sentence cut out, the next would be about something else.

mod causation;
mod mentions;

use std::sync::LazyLock;

use changegraph_evidence::Digest;
use changegraph_evidence::package::{Label, Package};
use changegraph_scrub::scrub;
pub(crate) use mentions::has_word;
use mentions::{Mention, mentions};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::workflow::{Form, Topic};
use crate::{Claim, DropReason, Dropped, Failure, FailureCode, Section};

const MAX_TEXT_CHARS: usize = 1000;
const MAX_NAME_CHARS: usize = 80;
const MAX_DROPS_RECORDED: usize = 100;

/// Words that put a change first. `before` is there if the change is named after them.
static PUTS_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    let leader = r"(?:top|leading|prime|primary|main|first|real|true|most\ likely|likeliest)
        \ (?:suspect|candidate|culprit|cause)";
    pattern(&format!(
        r"(?ix) \b(?: (?<before>{leader}\ is|rank\ 1(?::|\ is))
            | (?:is|as|be)\ (?:now\ |actually\ )?(?:the\ |our\ )?{leader}\b
            | rank(?:s|ed)\ (?:first|highest|1)\b | (?:is|at|to|has|be)\ rank\ 1\b )"
    ))
});

#[derive(Deserialize)]
struct Draft {
    text: String,
    /// Named to sort after `text`, since a model writes the keys in the order of the schema.
    #[serde(rename = "to_check", alias = "check")]
    check: Option<String>,
    #[serde(default)]
    cites: Vec<String>,
}

/// Why a claim goes, and the name at fault.
type Objection = (DropReason, Option<String>);

pub(crate) struct Validator<'a> {
    package: &'a Package,
    /// The plain digest, whatever Headroom made of it.
    digest: &'a Digest,
    digest_text: String,
}

impl<'a> Validator<'a> {
    pub(crate) fn new(package: &'a Package, digest: &'a Digest) -> Self {
        Self { package, digest, digest_text: digest.text() }
    }

    pub(crate) fn review(
        &self,
        topics: &[Topic],
        answer: &str,
    ) -> Result<(Vec<Section>, Vec<Dropped>), Failure> {
        let answer: Value = serde_json::from_str(unfenced(answer))
            .map_err(|_| FailureCode::Malformed.because("the model's answer is not JSON"))?;
        let (mut sections, mut dropped) = (Vec::new(), Vec::new());
        for topic in topics {
            let mut claims = Vec::new();
            for draft in drafts(topic, &answer[topic.id])? {
                let claim = match claims.len() < Form::MAX_CLAIMS {
                    true => self.claim(topic.form, &draft),
                    false => Err((DropReason::TooMany, None)),
                };
                match claim {
                    Ok(claim) => claims.push(claim),
                    Err((reason, name)) => dropped.push(Dropped {
                        section: topic.id.to_owned(),
                        reason,
                        name: name.map(|it| format!("{it:.MAX_NAME_CHARS$}")),
                    }),
                }
            }
            sections.push(Section { id: topic.id.into(), heading: topic.heading.into(), claims });
        }
        dropped.truncate(MAX_DROPS_RECORDED);
        Ok((sections, dropped))
    }

    fn claim(&self, form: Form, draft: &Draft) -> Result<Claim, Objection> {
        let text = self.prose(&draft.text)?;
        let check = (form == Form::Hypotheses).then(|| draft.check.as_deref().unwrap_or_default());
        let check = check.map(|check| self.prose(check)).transpose()?;
        if form == Form::Leader {
            self.require_leader(changes_in(&text).next())?;
        }
        let cites = self.citations(&draft.cites)?;
        let (soft_text, soft_check) =
            (causation::soften(&text), check.as_deref().map(causation::soften));
        Ok(Claim {
            label: Label::Hypothesis,
            softened: soft_text != text || soft_check != check,
            text: soft_text,
            check: soft_check,
            cites,
        })
    }

    fn prose(&self, text: &str) -> Result<String, Objection> {
        let text = clean(text);
        if !text.contains(char::is_alphanumeric) {
            return Err((DropReason::Empty, None));
        }
        if text.chars().count() > MAX_TEXT_CHARS {
            return Err((DropReason::TooLong, None));
        }
        if let Some(invented) = mentions(&text).into_iter().find(|it| !self.knows(it)) {
            return Err((invented.drop_reason(), Some(invented.to_string())));
        }
        for sentence in text.split(". ") {
            for found in PUTS_FIRST.captures_iter(sentence) {
                let (before, after) = sentence.split_at(found.get(0).map_or(0, |it| it.start()));
                self.require_leader(match found.name("before") {
                    Some(_) => changes_in(after).next(),
                    None => changes_in(before).last().or_else(|| changes_in(after).next()),
                })?;
            }
        }
        Ok(text)
    }

    fn citations(&self, given: &[String]) -> Result<Vec<String>, Objection> {
        let mut cites = Vec::new();
        for id in given {
            // Anthropic does not keep to the case of an enum.
            let line = self.digest.lines.iter().find(|it| it.id.eq_ignore_ascii_case(id.trim()));
            let line = line.ok_or_else(|| (DropReason::InventedCitation, Some(clean(id))))?;
            if !cites.contains(&line.id) {
                cites.push(line.id.clone());
            }
        }
        if cites.is_empty() { Err((DropReason::Uncited, None)) } else { Ok(cites) }
    }

    /// A title can name any pull request or commit, so that alone does not make one real.
    fn knows(&self, mention: &Mention<'_>) -> bool {
        let package = self.package;
        let mut changes = (package.candidates.iter().map(|it| &it.change))
            .chain(package.latent_suspects.iter().map(|it| &it.change))
            .chain(package.why_not_others.iter().map(|it| &it.change));
        match mention {
            Mention::PullRequest(_) => changes.any(|change| mention.names(change)),
            Mention::Commit(sha) => {
                let releases = package.failing.iter().chain(&package.last_known_good);
                let mut commits = (package.candidates.iter().flat_map(|it| &it.commits))
                    .chain(releases.filter_map(|it| it.sha.as_ref()));
                let mut statements = self.digest.lines.iter().filter(|it| it.introduces.is_none());
                changes.any(|change| mention.names(change))
                    || commits.any(|commit| mention.names_commit(commit))
                    || statements.any(|line| has_word(&line.text, sha))
            }
            Mention::File(name) | Mention::Symbol(name) => has_word(&self.digest_text, name),
        }
    }

    /// Objects to a change that the scorer did not put first, alone, in a tie or as a latent suspect.
    fn require_leader(&self, mention: Option<Mention<'_>>) -> Result<(), Objection> {
        let candidates = &self.package.candidates;
        let (first, rest) =
            candidates.split_at(candidates.partition_point(|it| it.score >= candidates[0].score));
        let mut others = (rest.iter().map(|it| &it.change))
            .chain(self.package.why_not_others.iter().map(|it| &it.change));
        let mut leaders = (first.iter().map(|it| &it.change))
            .chain(self.package.latent_suspects.iter().map(|it| &it.change));
        match mention {
            Some(it) if !leaders.any(|c| it.names(c)) && others.any(|c| it.names(c)) => {
                Err((DropReason::ContradictsRanking, Some(it.to_string())))
            }
            _ => Ok(()),
        }
    }
}

fn drafts(topic: &Topic, value: &Value) -> Result<Vec<Draft>, Failure> {
    let drafts = match topic.form.is_list() {
        true => Vec::deserialize(value),
        false => Draft::deserialize(value).map(|draft| vec![draft]),
    };
    // Serde's own message would quote the model.
    drafts.map_err(|_| {
        FailureCode::Malformed
            .because(format!("the model's answer has no `{}` of the form asked for", topic.id))
    })
}

fn changes_in(text: &str) -> impl Iterator<Item = Mention<'_>> {
    mentions(text)
        .into_iter()
        .filter(|it| matches!(it, Mention::PullRequest(_) | Mention::Commit(_)))
}

/// A model that is not held to the schema tends to answer in a Markdown fence.
fn unfenced(answer: &str) -> &str {
    let inner = answer.trim().strip_prefix("```").and_then(|it| it.strip_suffix("```"));
    inner.map_or(answer, |it| it.trim_start_matches("json"))
}

/// One line, with no secret, and no invisible character to hide a name behind.
fn clean(text: &str) -> String {
    static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\p{Cf}\p{Cc}--\s]"));
    let visible = INVISIBLE.replace_all(text, "");
    scrub(&visible).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a well-formed constant")
}
