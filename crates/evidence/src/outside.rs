//! Words a cause that is no change.

use changegraph_domain::OutsideCause;

/// After "looks like".
pub(crate) fn name(cause: OutsideCause) -> &'static str {
    match cause {
        OutsideCause::Certificate => "a bad or expired certificate",
        OutsideCause::Dns => "a DNS failure",
        OutsideCause::Region => "a failing region or zone",
        OutsideCause::Node => "a node in trouble",
        OutsideCause::Traffic => "a surge of traffic",
        OutsideCause::Datastore => "a database or a cache in trouble",
        OutsideCause::BadRecord => "one bad record in a queue",
        OutsideCause::Shared => "something that several services share",
    }
}

pub(crate) fn what_to_check(cause: OutsideCause) -> &'static str {
    match cause {
        OutsideCause::Certificate => {
            "Check the certificate's expiry and its chain, and whatever should have renewed it."
        }
        OutsideCause::Dns => "Check that the name resolves, then its DNS record and the resolvers.",
        OutsideCause::Region => {
            "Check the provider's status for that region or zone, and whether traffic can be moved."
        }
        OutsideCause::Node => {
            "Check the node and what else runs on it, and whether the service is well on other nodes."
        }
        OutsideCause::Traffic => {
            "Check where the traffic comes from, and whether to scale up or to limit it."
        }
        OutsideCause::Datastore => {
            "Check the database or the cache: its disk, and whether it has restarted or failed over."
        }
        OutsideCause::BadRecord => {
            "Check the record at the head of the queue, and set it aside so that the rest can pass."
        }
        OutsideCause::Shared => {
            "Check what the failing services share: the network, DNS, a database, nodes and the cloud provider."
        }
    }
}
