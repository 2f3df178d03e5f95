//! The file: gzipped lines. After the signature each is JSON, but for a table's rows, which are in
//! `COPY`'s text format. Gzip's checksum and the closing entry show that the file is whole.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Write};

use changegraph_domain::Time;
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Error, Result};

const SIGNATURE: &str = "ChangeGraph backup, format ";
const FORMAT: &str = "1\n";
const END_OF_ROWS: &[u8] = b"\\.\n";
const GZIP_FIRST_BYTE: u8 = 0x1f;
const BUFFER_BYTES: usize = 256 << 10;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub release: String,
    pub created_at: Time,
    /// Each version's checksum. Like the fingerprint, it is in hex.
    pub(super) migrations: BTreeMap<i64, String>,
    pub key_fingerprint: String,
    pub key: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    /// Its rows follow.
    Table {
        name: String,
        columns: String,
    },
    Sequence {
        name: String,
        value: i64,
    },
    End,
}

pub(super) struct Writer<W: Write>(BufWriter<GzEncoder<W>>);

impl<W: Write> Writer<W> {
    pub(super) fn new(output: W, manifest: &Manifest) -> io::Result<Self> {
        let gzip = GzEncoder::new(output, Compression::fast());
        let mut writer = Self(BufWriter::with_capacity(BUFFER_BYTES, gzip));
        write!(writer.0, "{SIGNATURE}{FORMAT}")?;
        writer.line(manifest)?;
        Ok(writer)
    }

    pub(super) fn line(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, value)?;
        writeln!(self.0)
    }

    pub(super) fn row(&mut self, row: &[u8]) -> io::Result<()> {
        self.0.write_all(row)
    }

    pub(super) fn end_rows(&mut self) -> io::Result<()> {
        self.0.write_all(END_OF_ROWS)
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.line(&Entry::End)?;
        self.0.into_inner()?.finish()?.flush()
    }
}

/// A backup that has been read as far as its manifest.
pub struct BackupFile {
    pub manifest: Manifest,
    pub(super) rest: Reader,
}

impl BackupFile {
    /// It may have been unzipped.
    pub fn open(input: impl Read + 'static) -> Result<Self> {
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        let mut rest = Reader(match input.fill_buf()?.first() {
            Some(&GZIP_FIRST_BYTE) => {
                Box::new(BufReader::with_capacity(BUFFER_BYTES, GzDecoder::new(input)))
            }
            _ => Box::new(input),
        });
        let mut first = Vec::new();
        let longest = (SIGNATURE.len() + FORMAT.len()) as u64;
        rest.0.by_ref().take(longest).read_to_end(&mut first).map_err(damage)?;
        match first.strip_prefix(SIGNATURE.as_bytes()) {
            None => Err(Error::Foreign),
            Some(format) if format == FORMAT.as_bytes() => {
                Ok(Self { manifest: rest.line()?, rest })
            }
            Some(_) => Err(Error::Newer("a release that reads its format".to_owned())),
        }
    }
}

pub(super) struct Reader(Box<dyn BufRead>);

impl Reader {
    pub(super) fn line<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = Vec::new();
        self.append_line(&mut line)?;
        // The parser's own message might quote the key.
        serde_json::from_slice(&line).map_err(|_| Error::Damaged("a line makes no sense".into()))
    }

    /// Puts the table's next rows in `rows`. Returns false once they were its last.
    pub(super) fn rows(&mut self, rows: &mut Vec<u8>) -> Result<bool> {
        rows.clear();
        while rows.len() < BUFFER_BYTES {
            let start = rows.len();
            self.append_line(rows)?;
            if &rows[start..] == END_OF_ROWS {
                rows.truncate(start);
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Reads on to the end, where the checksum is.
    pub(super) fn verify(mut self) -> Result<()> {
        io::copy(&mut self.0, &mut io::sink()).map(drop).map_err(damage)
    }

    fn append_line(&mut self, buffer: &mut Vec<u8>) -> Result<()> {
        let length = self.0.read_until(b'\n', buffer).map_err(damage)?;
        let is_whole = length > 0 && buffer.ends_with(b"\n");
        is_whole.then_some(()).ok_or_else(|| damage(ErrorKind::UnexpectedEof.into()))
    }
}

fn damage(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::InvalidInput | ErrorKind::InvalidData => {
            Error::Damaged(error.to_string())
        }
        _ => error.into(),
    }
}
