//! This process's copies of the repositories that the operator added.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use changegraph_domain::{CommitSha, MirrorId, TenantId};
use changegraph_git::{Mirror, Repository};
use secrecy::{ExposeSecret, SecretString};
use tokio_util::sync::CancellationToken;

use crate::{App, Error, Result};

const FETCH_TIMEOUT: Duration = Duration::from_secs(20 * 60);

/// A mirror, with what it takes to bring it up to date. Its methods block.
pub(crate) struct Remote {
    pub(crate) id: MirrorId,
    pub(crate) mirror: Mirror,
    url: SecretString,
    stop: CancellationToken,
}

impl Remote {
    /// Whether the mirror has a commit already.
    pub(crate) fn has(&self, sha: &CommitSha) -> bool {
        self.mirror.repository().is_some_and(|git| git.has_all([sha]))
    }

    pub(crate) fn fetch(&self, wanted: &[CommitSha]) -> changegraph_git::Result<Repository> {
        let deadline = Instant::now() + FETCH_TIMEOUT;
        self.mirror.fetch(self.url.expose_secret(), wanted, &|| {
            self.stop.is_cancelled() || Instant::now() > deadline
        })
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
            stop: stop.clone(),
        })
    }

    /// Clones a repository ahead of the first incident that needs it.
    pub(crate) async fn fetch_mirror(
        &self,
        tenant: TenantId,
        id: MirrorId,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        let mirrors = self.store.begin(tenant).await?.mirrors().await?;
        if let Some(added) = mirrors.iter().find(|mirror| mirror.id == id) {
            let remote = self.remote(tenant, added, stop)?;
            tokio::task::spawn_blocking(move || remote.fetch(&[])).await??;
        }
        Ok(())
    }

    /// Deletes one of a tenant's mirrors from this machine, or all of them.
    pub(crate) fn delete_mirrors(&self, tenant: TenantId, id: Option<MirrorId>) -> Result<()> {
        let path = self.mirror_dir(tenant, id);
        match std::fs::remove_dir_all(&path) {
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
