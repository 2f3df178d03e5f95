//! The snapshots and packages of rankings. Those on one failing commit have most of their text in
//! common, so each is compressed with the first of them as its dictionary.

use std::io::{self, Read};

use changegraph_domain::IncidentId;
use sqlx::query;

use crate::{Error, Result, Tx};

const LEVEL: i32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Document {
    Snapshot,
    Package,
}

#[derive(Clone, Copy)]
pub struct Documents<'a> {
    /// Documents that have the same one are alike.
    pub base: &'a str,
    pub snapshot: &'a str,
    pub package: &'a str,
}

impl Tx {
    /// Of one analysis, or of the current one.
    pub async fn document(
        &mut self,
        incident: IncidentId,
        analysis: Option<i64>,
        document: Document,
    ) -> Result<Option<String>> {
        let query = query!(
            "SELECT CASE WHEN $3 THEN a.snapshot ELSE a.package END AS text,
                CASE WHEN $3 THEN b.snapshot ELSE b.package END AS base,
                CASE WHEN $3 THEN snapshot_delta ELSE package_delta END AS delta
            FROM analyses a LEFT JOIN analysis_bases b ON b.name = a.base
            WHERE incident_id = $1 AND id = coalesce($2, (SELECT analysis_id FROM incidents WHERE id = $1))",
            incident.uuid(),
            analysis,
            document == Document::Snapshot,
        );
        let Some(row) = query.fetch_optional(self.sql()).await? else { return Ok(None) };
        let unpacked = row.base.zip(row.delta).map(|(base, delta)| unpack(&base, &delta));
        Ok(unpacked.transpose().map_err(unreadable)?.or(row.text))
    }

    /// The snapshot's and the package's difference from their base, which they become if it is new.
    pub(crate) async fn deltas(&mut self, documents: Documents<'_>) -> Result<[Vec<u8>; 2]> {
        let Documents { base, snapshot, package } = documents;
        loop {
            // The lock keeps the base from expiring.
            let query = query!(
                "SELECT snapshot, package FROM analysis_bases WHERE name = $1 FOR KEY SHARE",
                base
            );
            if let Some(row) = query.fetch_optional(self.sql()).await? {
                let deltas = [pack(&row.snapshot, snapshot), pack(&row.package, package)];
                let [snapshot, package] = deltas.map(|it| it.map_err(unreadable));
                return Ok([snapshot?, package?]);
            }
            let whole =
                |text: &str| zstd::bulk::compress(text.as_bytes(), LEVEL).map_err(unreadable);
            let query = query!(
                "INSERT INTO analysis_bases (name, snapshot, package) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                base,
                whole(snapshot)?,
                whole(package)?,
            );
            query.execute(self.sql()).await?;
        }
    }
}

fn pack(base: &[u8], text: &str) -> io::Result<Vec<u8>> {
    zstd::bulk::Compressor::new(LEVEL)?
        .compress_with_prefix(text.as_bytes(), &zstd::decode_all(base)?)
}

fn unpack(base: &[u8], delta: &[u8]) -> io::Result<String> {
    let (base, mut text) = (zstd::decode_all(base)?, String::new());
    zstd::Decoder::with_ref_prefix(delta, &base)?.read_to_string(&mut text)?;
    Ok(text)
}

fn unreadable(error: io::Error) -> Error {
    Error::Unreadable(format!("a stored ranking is damaged: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_comes_back_whole_and_takes_only_its_difference() {
        let shared: String = (0..30_000).map(|_| uuid::Uuid::new_v4().to_string()).collect();
        let base = zstd::bulk::compress(format!("first {shared}").as_bytes(), LEVEL).unwrap();
        for text in [format!("второй {shared} 🛒"), String::new()] {
            let delta = pack(&base, &text).unwrap();
            assert!(delta.len() < 1000, "{} bytes", delta.len());
            assert_eq!(unpack(&base, &delta).unwrap(), text);
        }
    }
}
