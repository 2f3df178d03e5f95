//! The index and the working tree, read without writing to either and without running anything
//! that the repository configures.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io, panic, thread};

use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::command::succeed;
use crate::{Content, Entry, Error, Result, command};

/// How many paths one command line is given.
const PATHS_PER_COMMAND: usize = 200;

/// A repository's working tree, main or linked.
#[derive(Debug, Clone)]
pub struct Checkout {
    top: PathBuf,
    git_dir: PathBuf,
    index_file: Option<PathBuf>,
    uses_sha256: bool,
}

/// The index and the working tree at one moment.
#[derive(Debug)]
pub struct Status {
    pub index: Vec<Entry>,
    /// With untracked files, but for those that git ignores.
    pub working_tree: Vec<Entry>,
}

/// The output of `ls-files`, by the bytes of each path.
#[derive(Default)]
struct Listing {
    /// In order. A modified file comes twice.
    index: Vec<(Vec<u8>, Content)>,
    /// Changed, deleted, in conflict or untracked.
    dirty: Vec<Vec<u8>>,
}

impl Checkout {
    /// The working tree that `dir` lies in, or `None` in a bare repository or a `.git` folder.
    pub fn open(dir: &Path) -> Result<Option<Self>> {
        let mut git = command::isolated(dir);
        git.args(["rev-parse", "--is-inside-work-tree", "--show-object-format", "--show-cdup"]);
        git.arg("--absolute-git-dir");
        let output = succeed(git, "rev-parse", b"")?;
        let mut lines =
            output.strip_suffix(b"\n").unwrap_or(&output).splitn(4, |&byte| byte == b'\n');
        let (Some(b"true"), Some(format), Some(up), Some(git_dir)) =
            (lines.next(), lines.next(), lines.next(), lines.next())
        else {
            return Ok(None);
        };
        Ok(Some(Self {
            top: dir.join(path_of(up)).canonicalize()?,
            git_dir: path_of(git_dir),
            index_file: None,
            uses_sha256: format == b"sha256",
        }))
    }

    /// Reads another index, as a hook must: `git commit -a` stages into a temporary one. A file
    /// outside this checkout's git folder belongs to another repository's hook, and is ignored.
    pub fn with_index_file(self, file: &Path) -> Self {
        let index_file =
            file.canonicalize().ok().filter(|file| file.parent() == Some(&self.git_dir));
        Self { index_file, ..self }
    }

    /// What is staged. A path in conflict has our side's version.
    pub fn index(&self) -> Result<Vec<Entry>> {
        Ok(entries(self.list(&[], &["--stage"])?.index))
    }

    pub fn status(&self) -> Result<Status> {
        // Each of the two walks the whole working tree, on one core.
        let (tracked, untracked) = thread::scope(|scope| {
            let untracked = scope.spawn(|| self.list(&[], &["--others", "--exclude-standard"]));
            let tracked = self.filter_settings().and_then(|filters| {
                Ok((self.list(&filters, &["--stage", "--modified"])?, filters))
            });
            (tracked, untracked.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
        });
        let (Listing { index, mut dirty }, filters) = tracked?;
        let index = BTreeMap::from_iter(index);
        dirty.extend(untracked?.dirty);
        dirty.sort();
        dirty.dedup();
        let converted = self.same_once_converted(&index, &dirty, &filters);
        let mut working_tree = index.clone();
        for path in dirty.into_iter().filter(|path| converted.binary_search(path).is_err()) {
            match self.on_disk(&path)? {
                Some(content) => working_tree.insert(path, content),
                None => working_tree.remove(&path),
            };
        }
        Ok(Status { index: entries(index), working_tree: entries(working_tree) })
    }

    /// The ID that git gives to these very bytes in this repository.
    pub fn blob_id(&self, bytes: &[u8]) -> String {
        let header = format!("blob {}\0", bytes.len());
        match self.uses_sha256 {
            true => hex::encode(Sha256::new().chain_update(header).chain_update(bytes).finalize()),
            false => hex::encode(Sha1::new().chain_update(header).chain_update(bytes).finalize()),
        }
    }

    fn list(&self, blanked: &[OsString], options: &[&str]) -> Result<Listing> {
        let mut git = self.git(blanked);
        git.args(["ls-files", "-z", "-t"]).args(options);
        Listing::parse(&succeed(git, "ls-files", b"")?)
    }

    /// Keeps the user's configuration, which says what is ignored and how lines end, and sets each
    /// of `blanked` to nothing.
    fn git(&self, blanked: &[OsString]) -> Command {
        let mut git = command::read_only(&self.top);
        git.args(["-c", "core.safecrlf=false"]);
        git.envs(self.index_file.iter().map(|file| ("GIT_INDEX_FILE", file)));
        // Unlike `-c`, this takes a name that holds `=`.
        git.env("CHANGEGRAPH_BLANK", "");
        git.args(blanked.iter().map(|key| {
            OsString::from_iter([
                "--config-env=".as_ref(),
                key.as_os_str(),
                "=CHANGEGRAPH_BLANK".as_ref(),
            ])
        }));
        git
    }

    /// Git runs a file's clean filter to learn whether it changed, and has no switch for them all.
    fn filter_settings(&self) -> Result<Vec<OsString>> {
        let mut git = self.git(&[]);
        // That variable would make this command, alone, read some other file.
        git.env_remove("GIT_CONFIG").args(["config", "-z", "--name-only", "--list"]);
        let output = succeed(git, "config", b"")?;
        let keys = output.split(|&byte| byte == 0).filter(|key| key.starts_with(b"filter."));
        Ok(keys.map(|key| OsString::from_vec(key.to_vec())).collect())
    }

    /// Git calls a file modified as soon as its size differs, though converting its line endings
    /// may give the index's very blob. If git cannot say, the files stay modified.
    fn same_once_converted(
        &self,
        index: &BTreeMap<Vec<u8>, Content>,
        dirty: &[Vec<u8>],
        filters: &[OsString],
    ) -> Vec<Vec<u8>> {
        let candidates =
            dirty.iter().filter_map(|path| match (index.get(path)?, self.on_disk(path).ok()??) {
                (Content::Stored(blob), Content::OnDisk(file)) if starts_with_crlf_line(&file) => {
                    Some((path, blob))
                }
                _ => None,
            });
        let mut same = Vec::new();
        for chunk in candidates.collect::<Vec<_>>().chunks(PATHS_PER_COMMAND) {
            let mut git = self.git(filters);
            git.args(["hash-object", "--"]).args(chunk.iter().map(|(path, _)| path_of(path)));
            let output = succeed(git, "hash-object", b"").unwrap_or_default();
            let ids = chunk.iter().zip(output.split(|&byte| byte == b'\n'));
            let equal = ids.filter(|((_, blob), id)| blob.as_str().as_bytes() == *id);
            same.extend(equal.map(|((path, _), _)| (*path).clone()));
        }
        same
    }

    /// What is at a path now. No symlink is followed, at the end or on the way.
    fn on_disk(&self, path: &[u8]) -> Result<Option<Content>> {
        let file = self.top.join(path_of(path));
        let is_direct = file
            .parent()
            .is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder));
        let kind = match fs::symlink_metadata(&file) {
            Ok(metadata) if is_direct => metadata.file_type(),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Ok(Some(Content::OnDisk(file)));
            }
            _ => return Ok(None),
        };
        Ok(if kind.is_symlink() {
            let target = fs::read_link(&file)?.into_os_string().into_vec();
            Some(Content::Symlink(self.blob_id(&target)))
        } else if kind.is_dir() {
            file.join(".git").exists().then(|| Content::Submodule(String::new()))
        } else {
            kind.is_file().then_some(Content::OnDisk(file))
        })
    }
}

impl Listing {
    fn parse(output: &[u8]) -> Result<Self> {
        let mut listing = Self::default();
        for line in output.split(|&byte| byte == 0).filter(|line| !line.is_empty()) {
            listing.add(line).ok_or(Error::Unreadable("ls-files"))?;
        }
        Ok(listing)
    }

    /// A line is `? PATH`, or `TAG MODE ID STAGE`, a tab and the path.
    fn add(&mut self, line: &[u8]) -> Option<()> {
        if let Some(path) = line.strip_prefix(b"? ") {
            self.dirty.push(path.strip_suffix(b"/").unwrap_or(path).to_vec());
            return Some(());
        }
        let tab = line.iter().position(|&byte| byte == b'\t')?;
        let (details, path) = (str::from_utf8(&line[..tab]).ok()?, line[tab + 1..].to_vec());
        let [tag, mode, id, stage] = details.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        if tag == "C" || stage != "0" {
            self.dirty.push(path.clone());
        }
        if matches!(stage, "0" | "2") {
            self.index.push((path, Content::recorded(mode, id)));
        }
        Some(())
    }
}

fn entries(contents: impl IntoIterator<Item = (Vec<u8>, Content)>) -> Vec<Entry> {
    let entry = |(path, content): (Vec<u8>, Content)| Entry {
        path: String::from_utf8(path)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
        content,
    };
    contents.into_iter().map(entry).collect()
}

fn starts_with_crlf_line(file: &Path) -> bool {
    use io::Read;
    let mut start = Vec::new();
    let read = fs::File::open(file).and_then(|file| file.take(4096).read_to_end(&mut start));
    read.is_ok() && !start.contains(&0) && start.windows(2).any(|pair| pair == b"\r\n")
}

fn path_of(bytes: &[u8]) -> PathBuf {
    OsString::from_vec(bytes.to_vec()).into()
}
