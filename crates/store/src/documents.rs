//! The snapshots and packages of rankings. Those on one failing commit have most of their text in
//! common, so each is compressed with the first of them as its dictionary.

use std::io::{self, BufRead, BufReader};

use changegraph_domain::IncidentId;
use sqlx::{query, query_scalar};

use crate::{Error, Result, Tx};

const LEVEL: i32 = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Document {
    Snapshot,
    Package,
}

#[derive(Clone, Copy)]
pub struct Documents<'a> {
    /// Documents that have the same one are alike.
    pub base: &'a str,
    /// Each is one line, with its newline.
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
            r#"SELECT CASE WHEN $3 THEN snapshot ELSE package END AS text, documents AS "base?", delta
            FROM analyses a LEFT JOIN analysis_bases b ON b.name = a.base
            WHERE incident_id = $1 AND id = coalesce($2, (SELECT analysis_id FROM incidents WHERE id = $1))"#,
            incident.uuid(),
            analysis,
            document == Document::Snapshot,
        );
        let Some(row) = query.fetch_optional(self.sql()).await? else { return Ok(None) };
        let unpacked = row.base.zip(row.delta).map(|(base, delta)| unpack(&base, &delta, document));
        Ok(unpacked.transpose().map_err(unreadable)?.or(row.text))
    }

    /// The documents' difference from their base, which they become if it is new.
    pub(crate) async fn delta(&mut self, documents: Documents<'_>) -> Result<Vec<u8>> {
        let (name, text) = (documents.base, [documents.package, documents.snapshot].concat());
        loop {
            // The lock keeps the base from expiring.
            let query = query_scalar!(
                "SELECT documents FROM analysis_bases WHERE name = $1 FOR KEY SHARE",
                name
            );
            if let Some(base) = query.fetch_optional(self.sql()).await? {
                return pack(&base, &text).map_err(unreadable);
            }
            let query = query!(
                "INSERT INTO analysis_bases (name, documents) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                name,
                zstd::bulk::compress(text.as_bytes(), LEVEL).map_err(unreadable)?,
            );
            query.execute(self.sql()).await?;
        }
    }
}

fn pack(base: &[u8], text: &str) -> io::Result<Vec<u8>> {
    let base = zstd::decode_all(base)?;
    zstd::bulk::Compressor::new(LEVEL)?.compress_with_prefix(text.as_bytes(), &base)
}

/// The package comes first, since it is read far more often.
fn unpack(base: &[u8], delta: &[u8], document: Document) -> io::Result<String> {
    let (base, mut line) = (zstd::decode_all(base)?, String::new());
    let mut lines = BufReader::new(zstd::Decoder::with_ref_prefix(delta, &base)?);
    if document == Document::Snapshot {
        lines.skip_until(b'\n')?;
    }
    lines.read_line(&mut line)?;
    Ok(line)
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
        let (package, snapshot) = (format!("второй {shared}\n"), format!("{shared} 🛒\n"));
        let delta = pack(&base, &format!("{package}{snapshot}")).unwrap();
        assert!(delta.len() < 1000, "{} bytes", delta.len());
        assert_eq!(unpack(&base, &delta, Document::Package).unwrap(), package);
        assert_eq!(unpack(&base, &delta, Document::Snapshot).unwrap(), snapshot);
    }
}
