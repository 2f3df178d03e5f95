//! Reads from a failure's words whether another system did not answer.

use changegraph_domain::snapshot::Incident;

use crate::Subject;

/// Phrases, in lower case, that only a client says of the system that it calls.
const CLIENT_PHRASES: &[&str] = &[
    "econnrefused",
    "econnreset",
    "etimedout",
    "enotfound",
    "eai_again",
    "ehostunreach",
    "connection refused",
    "connection reset",
    "connect timeout",
    "connecttimeout",
    "readtimeout",
    "no such host",
    "socket hang up",
    "fetch failed",
    "i/o timeout",
    "gateway returned 50",
    "upstream returned 50",
    "provider returned 50",
];
/// A service says these of itself too, so they count only in an exception that names a host.
const SHARED_PHRASES: [&str; 4] =
    ["timed out", "service unavailable", "bad gateway", "gateway timeout"];
const STATUSES: [&str; 3] = ["502", "503", "504"];
/// The words that come just before an address in the usual clients' messages.
const BEFORE_ADDRESS: &[&str] = &[
    "eai_again",
    "econnrefused",
    "ehostunreach",
    "enotfound",
    "etimedout",
    "host",
    "lookup",
    "tcp",
    "to",
];

/// A system that the failing service calls, and that may be down.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Peer {
    /// The words that suggest it.
    pub sign: &'static str,
    pub host: Option<String>,
}

impl Peer {
    pub(crate) fn of(incident: &Incident) -> Option<Self> {
        let symptom = incident.symptom();
        let texts =
            symptom.exceptions.iter().flat_map(|raised| [&raised.kind, &raised.message]).flatten();
        let text = Vec::from_iter(
            texts.map(String::as_str).chain([symptom.title]).chain(symptom.description),
        )
        .join("\n");
        Self::read(&text.to_lowercase(), symptom.frames().next().is_some())
    }

    /// Whether a change wrote or removed its host.
    pub(crate) fn is_named_by(&self, subject: Subject<'_>) -> bool {
        let host = self.host.as_deref().and_then(|host| host.split(':').next());
        let mut mentions = subject.code().into_iter().flat_map(|change| &change.clues.mentions);
        mentions.any(|mention| host.is_some_and(|host| mention.word.eq_ignore_ascii_case(host)))
    }

    fn read(text: &str, has_stack: bool) -> Option<Self> {
        let host = host(text);
        let has_word =
            |it: &&str| text.split(|c: char| !c.is_alphanumeric()).any(|word| word == *it);
        let shared = SHARED_PHRASES.into_iter().find(|phrase| text.contains(phrase));
        let shared = shared.or_else(|| STATUSES.into_iter().find(has_word));
        let sign = (CLIENT_PHRASES.iter().copied().find(|phrase| text.contains(phrase)))
            .or(shared.filter(|_| has_stack && host.is_some()))?;
        Some(Self { sign, host: host.map(str::to_owned) })
    }
}

fn host(text: &str) -> Option<&str> {
    let words = text.split(|c: char| c.is_whitespace() || "\"'`(),;=<>".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let in_url = words.iter().filter_map(|word| {
        let authority = word.split_once("://")?.1.split(['/', '?', '#']).next()?;
        authority.rsplit('@').next()
    });
    let bare = words.windows(2).filter(|pair| BEFORE_ADDRESS.contains(&pair[0]));
    let mut found = in_url.chain(bare.map(|pair| pair[1]).filter(|word| is_address(word)));
    found.find(|host| !host.is_empty()).map(|host| host.trim_end_matches([':', '.']))
}

fn is_address(word: &str) -> bool {
    word.trim_end_matches([':', '.']).contains([':', '.'])
        && word.chars().all(|c| c.is_ascii_alphanumeric() || ".:-_[]".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_is_read_from_what_only_a_client_says() {
        for (text, host) in [
            ("https://u:p@pay.example.net/v1/charges answered 503", Some("pay.example.net")),
            ("connect econnrefused 10.0.0.5:5432", Some("10.0.0.5:5432")),
            ("getaddrinfo enotfound cache.internal", Some("cache.internal")),
            ("dial tcp db:5432: connect: connection refused", Some("db:5432")),
            ("httpsconnectionpool(host='a.example', port=443): read timed out.", Some("a.example")),
            ("failed to fetch: socket hang up", None),
        ] {
            assert_eq!(Peer::read(text, true).unwrap().host.as_deref(), host, "{text}");
        }
    }

    #[test]
    fn a_services_own_errors_and_timeouts_name_no_peer() {
        for text in ["http 503 rate above 5%", "requests timed out", "502 bad gateway"] {
            assert_eq!([true, false].map(|has_stack| Peer::read(text, has_stack)), [None, None]);
        }
        assert_eq!(Peer::read("https://shop.example/cart answers 503", false), None);
    }
}
