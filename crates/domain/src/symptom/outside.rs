//! Failures that usually have no change behind them.

use serde::{Deserialize, Serialize};

use super::Symptom;
use crate::keys::has_word;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OutsideCause {
    Certificate,
    Dns,
    /// A cloud's region or zone.
    Region,
    Node,
    Traffic,
    /// A database or a cache that is full, read-only or restarting.
    Datastore,
    /// One message that a consumer cannot get past.
    BadRecord,
    /// Something that unrelated services share, since they began to fail together.
    Shared,
}

/// As [`Symptom::says_any`] takes them. The first row that fits decides.
const PHRASES: &[(OutsideCause, &[&str])] = &[
    (
        OutsideCause::Certificate,
        &[
            "certificate&expir",
            "cert&expired",
            "cert_expiry",
            "certificate&verify&failed",
            "unable to verify&certificate",
            "x509:",
            "pkix path",
        ],
    ),
    (
        OutsideCause::Dns,
        &[
            "nxdomain",
            "servfail",
            " enotfound",
            "eai_again",
            "no such host",
            "name resolution",
            "name or service not known",
            "unknownhostexception",
            "could not resolve host",
            "could not translate host name",
            "coredns",
            " dns&fail",
            " dns&time",
        ],
    ),
    (
        OutsideCause::Region,
        &[
            "availability zone",
            " region&outage",
            " region& down",
            " region&unreachable",
            " region&unavailable",
            " region&degraded",
            " zone&outage",
            " zone&unreachable",
        ],
    ),
    (
        OutsideCause::Node,
        &[
            "kubenode",
            "nodenotready",
            "node_cpu",
            "node_load",
            "node_memory",
            " node&saturat",
            " node&pressure",
            " node&not ready",
            " node& cpu",
            " nodecpu",
            " pod&evicted",
            "noisy neighbo",
            "cpu steal",
        ],
    ),
    (
        OutsideCause::Traffic,
        &[
            "traffic&surge",
            "traffic&spike",
            "traffic& normal",
            "traffic& usual",
            "request&surge",
            "request rate& normal",
            "request rate& usual",
            "request rate&baseline",
            "hightraffic",
            "ddos",
        ],
    ),
    (
        OutsideCause::Datastore,
        &[
            "read only replica",
            "in a read-only transaction",
            "--read-only option",
            "database system is",
            "due to administrator command",
            "could not extend file",
            "clusterdown",
            "notwritableprimary",
            "database&failover",
        ],
    ),
    (
        OutsideCause::BadRecord,
        &[
            "poison&message",
            "poison&record",
            "poison pill",
            "same message",
            "same record",
            "same offset",
            "stuck&offset",
            "stuck on&message",
            "stuck on&record",
            "redelivered",
            "message&retried& times",
            "queue&malformed",
            "queue&bad record",
            "offset&deserializ",
        ],
    ),
];

const PARSE_ERRORS: [&str; 5] =
    ["decodeerror", "deserializ", "unmarshal", "jsonparse", "in json at"];

impl OutsideCause {
    /// The words, in lower case and with no separators, of code and settings that bear on it.
    pub fn topic(self) -> &'static [&'static str] {
        match self {
            Self::Certificate => {
                &["certificate", "tls", "ssl", "x509", "cabundle", "cacert", "issuer"]
            }
            Self::Dns => &["dns", "nameserver", "route53", "cname", "hostalias"],
            Self::Region => &["availabilityzone", "awsregion", "failover", "topologyspread"],
            Self::Node => &["nodeselector", "affinity", "toleration", "instancetype", "nodepool"],
            Self::Traffic => &["ratelimit", "autoscal", "maxreplicas"],
            Self::Datastore => &["readreplica", "failover", "allocatedstorage", "instanceclass"],
            Self::BadRecord | Self::Shared => &[],
        }
    }

    /// The word of its topic that begins one of the words in `text`.
    pub fn topic_in(self, text: &str) -> Option<&'static str> {
        self.topic().iter().copied().find(|word| has_word(text, word))
    }
}

impl Symptom<'_> {
    pub fn outside_cause(self) -> Option<OutsideCause> {
        let named = PHRASES.iter().find(|(_, phrases)| self.says_any(phrases));
        named
            .map(|&(cause, _)| cause)
            .or(self.is_unreadable_record().then_some(OutsideCause::BadRecord))
    }

    /// A parser gave up, below a function that consumes a queue.
    fn is_unreadable_record(self) -> bool {
        let mut names = self
            .frames()
            .flat_map(|frame| [&frame.function, &frame.module, &frame.filename])
            .flatten();
        names.any(|name| has_word(name, "consume")) && self.says_any(&PARSE_ERRORS)
    }
}

#[cfg(test)]
mod tests {
    use super::OutsideCause::{BadRecord, Certificate, Datastore, Dns, Node, Region, Traffic};
    use super::*;
    use crate::Failure;

    #[test]
    fn an_outside_cause_is_read_from_the_usual_words() {
        for (title, cause) in [
            ("x509: certificate has expired or is not yet valid", Some(Certificate)),
            ("TLSCertificateExpired", Some(Certificate)),
            ("getaddrinfo ENOTFOUND db.internal", Some(Dns)),
            ("DNSLookupFailures: 40% of lookups", Some(Dns)),
            ("Region eu-west-1 is unreachable", Some(Region)),
            ("NodeCPUHighUsage", Some(Node)),
            ("Traffic is 6 times the usual", Some(Traffic)),
            ("Consumer stuck at offset 1812", Some(BadRecord)),
            ("FATAL: the database system is shutting down", Some(Datastore)),
            ("ModuleNotFoundError: no module named yaml", None),
            ("FileNotFoundError: /etc/app.conf", None),
            ("The region dropdown is empty", None),
            ("5xx request rate above 5%", None),
            ("PoisonError { .. }", None),
        ] {
            assert_eq!(Symptom::new(title, &Failure::default()).outside_cause(), cause, "{title}");
        }
    }
}
