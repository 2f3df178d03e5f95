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
            "certificate| cert |cert_&expir|no longer valid|not valid",
            "certexpir",
            "certificate&verify&failed",
            "expired|bad|unable to verify& certificate",
            "x509:|pkix path",
        ],
    ),
    (
        OutsideCause::Dns,
        &[
            "nxdomain|servfail| enotfound|eai_again|unknownhostexception|coredns",
            "no such host|name resolution|name or service not known|server misbehaving",
            "could not resolve host|could not translate host name",
            "lookup &:53: ",
            " dns&fail|timeout|timed out|timing out|error",
        ],
    ),
    (
        OutsideCause::Region,
        &[
            "availability zone",
            " region| zone| us-east-| us-west-| eu-west-| eu-central-&outage| is down| is unreachable| is unavailable| is degraded| is impaired",
            " aws | gcp | azure &outage| is reporting| reports ",
        ],
    ),
    (
        OutsideCause::Node,
        &[
            "kubenode|nodenotready|kubeletdown| nodecpu|nodesystemsaturation|hosthighcpu|hostoutofmemory",
            "node_cpu|node_load|node_memory|noisy neighbo|cpu steal",
            " node &saturated|pressure|not ready|cpu at|cpu is|cpu usage|cpu above",
            " pod&evicted",
        ],
    ),
    (
        OutsideCause::Traffic,
        &[
            "traffic|request rate|requests per second| rps| load is&surge|spike| times|x the|x higher|x normal|x usual|x baseline",
            "surge|spike& in traffic| of traffic| in requests",
            "hightraffic|highrequestrate|ddos",
        ],
    ),
    (
        OutsideCause::Datastore,
        &[
            "read only replica|in a read-only transaction|--read-only option|notwritableprimary",
            "database system is|due to administrator command|clusterdown",
            "could not extend file",
            "database&failover|failed over",
        ],
    ),
    (
        OutsideCause::BadRecord,
        &[
            "poison&message|record|pill",
            "retr|deliver|consum|process|stuck&same message|same record|same offset",
            "same message|same record|same offset&retr|again|redeliver",
            "stuck& at offset| on offset| on a message| on one | on record",
            "parse|deserializ|decode|malformed&offset",
            "message&retried|redelivered& times",
            "malformed|bad record&block|queue",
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
                &["certificate", "tls", "ssl", "x509", "cabundle", "cacert", "certmanager"]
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
            ("remote error: tls: bad certificate", Some(Certificate)),
            ("lookup db.internal on 10.96.0.10:53: i/o timeout", Some(Dns)),
            ("eu-west-1a is down", Some(Region)),
            ("Load is five times the usual", Some(Traffic)),
            ("Cannot parse record at partition 3 offset 1812", Some(BadRecord)),
            ("5xx rate is 30% while traffic is normal", None),
            ("Node.js process CPU is above 90%", None),
            ("CPU throttling for container api on node ip-10-0-1-7", None),
            ("Checkout is down in region eu-west-1", None),
            ("Every checkout fails with the same message: 500", None),
            ("If it fails to clear, check DNS and the database", None),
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
