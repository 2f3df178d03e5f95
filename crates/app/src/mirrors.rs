//! This process's copies of the repositories that the operator or an App's installation added.

use std::io::{self, ErrorKind};
use std::iter::repeat_with;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use changegraph_domain::{CommitSha, ConnectionId, MirrorId, TenantId};
use changegraph_git::{Error as GitError, Mirror, Origin, Repository};
use secrecy::{ExposeSecret, SecretString};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::{App, Error, Result};

const DELETE_RETRIES: usize = 20;
const FETCH_TIMEOUT: Duration = Duration::from_secs(20 * 60);
const PROBE_TIMEOUT: Duration = Duration::from_secs(20);

/// A mirror, with what it takes to bring it up to date. Its methods block.
pub(crate) struct Remote {
    pub(crate) id: MirrorId,
    pub(crate) mirror: Mirror,
    url: SecretString,
    /// Where to ask for a token, which is not done until one is needed.
    installation: Option<(App, TenantId, ConnectionId)>,
    stop: CancellationToken,
}

impl Remote {
    /// Whether the mirror has a commit already.
    pub(crate) fn has(&self, sha: &CommitSha) -> bool {
        self.mirror.repository().is_some_and(|git| git.has_all([sha]))
    }

    pub(crate) fn fetch(&self, wanted: &[CommitSha]) -> changegraph_git::Result<Repository> {
        self.reach(FETCH_TIMEOUT, |origin, stop| self.mirror.fetch(origin, wanted, stop))
    }

    /// Succeeds if a fetch would be let in.
    pub(crate) fn probe(&self) -> changegraph_git::Result<()> {
        self.reach(PROBE_TIMEOUT, |origin, stop| origin.probe(stop))
    }

    fn reach<T>(
        &self,
        timeout: Duration,
        call: impl FnOnce(Origin<'_>, &dyn Fn() -> bool) -> changegraph_git::Result<T>,
    ) -> changegraph_git::Result<T> {
        let token = self.installation.as_ref().map(|(app, tenant, connection)| {
            let asked = self.stop.run_until_cancelled(app.installation_token(*tenant, *connection));
            let answer = Handle::current().block_on(asked).ok_or(GitError::Stopped)?;
            answer.map_err(|error| GitError::NoToken(error.to_string()))
        });
        let token = token.transpose()?;
        let origin = Origin {
            url: self.url.expose_secret(),
            token: token.as_ref().map(|it| it.expose_secret()),
        };
        let deadline = Instant::now() + timeout;
        call(origin, &|| self.stop.is_cancelled() || Instant::now() > deadline)
    }
}

impl App {
    pub(crate) fn remote(
        &self,
        tenant: TenantId,
        added: &changegraph_store::Mirror,
        stop: &CancellationToken,
    ) -> Result<Remote> {
        Ok(Remote {
            id: added.id,
            mirror: Mirror::at(self.mirror_dir(tenant, Some(added.id))),
            url: self.key.open(&added.sealed_url, added.id.uuid())?,
            installation: added.installation.map(|connection| (self.clone(), tenant, connection)),
            stop: stop.clone(),
        })
    }

    /// Clones a repository ahead of the first incident that needs it, or deletes one that is gone.
    pub(crate) async fn fetch_mirror(
        &self,
        tenant: TenantId,
        id: MirrorId,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        let mirrors = self.store.begin(tenant).await?.mirrors().await?;
        let Some(added) = mirrors.iter().find(|mirror| mirror.id == id) else {
            return Ok(self.delete_mirrors(tenant, Some(id))?);
        };
        let remote = self.remote(tenant, added, stop)?;
        tokio::task::spawn_blocking(move || remote.fetch(&[])).await??;
        Ok(())
    }

    /// Deletes one of a tenant's mirrors from this machine, or all of them.
    pub(crate) fn delete_mirrors(&self, tenant: TenantId, id: Option<MirrorId>) -> Result<()> {
        let path = self.mirror_dir(tenant, id);
        // A fetch that is under way may add a file behind the walk.
        let is_raced = |tried: &io::Result<()>| {
            tried.as_ref().is_err_and(|it| it.kind() == ErrorKind::DirectoryNotEmpty)
        };
        let remove = || std::fs::remove_dir_all(&path);
        match repeat_with(remove)
            .take(DELETE_RETRIES)
            .find(|it| !is_raced(it))
            .unwrap_or_else(remove)
        {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::File { path, cause }),
            _ => Ok(()),
        }
    }

    fn mirror_dir(&self, tenant: TenantId, id: Option<MirrorId>) -> PathBuf {
        let mut path = self.mirrors_dir.join(tenant.to_string());
        path.extend(id.map(|id| id.to_string()));
        path
    }
}
