//! Fingerprints the extractor, so that a cache written by another version of it is never read.

use std::path::Path;
use std::{fs, io};

use xxhash_rust::xxh3::Xxh3;

/// Everything that decides what is cached for a blob. The lockfile pins the grammars.
const INPUTS: [&str; 6] =
    ["src/cache", "src/extract", "src/facts", "src/languages", "src/words.rs", "../../Cargo.lock"];

fn main() -> io::Result<()> {
    let mut hasher = Xxh3::new();
    for input in INPUTS.map(Path::new).into_iter().filter(|input| input.exists()) {
        println!("cargo::rerun-if-changed={}", input.display());
        absorb(input, &mut hasher)?;
    }
    println!("cargo::rustc-env=EXTRACTOR_FINGERPRINT={:016x}", hasher.digest());
    Ok(())
}

fn absorb(path: &Path, hasher: &mut Xxh3) -> io::Result<()> {
    if path.is_file() {
        hasher.update(&fs::read(path)?);
        return Ok(());
    }
    let mut entries =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| absorb(entry, hasher))
}
