//! GitHub Apps as they are stored, and their clients. An App serves the whole installation of
//! ChangeGraph, and each of its own installations belongs to one tenant.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use changegraph_domain::{ConnectionId, ForgeAppId, TenantId, Time};
use changegraph_outbound::Error as VendorError;
use changegraph_outbound::http::BaseUrl;
use changegraph_sources::api::Secret;
use changegraph_sources::github::api::{self as github, AppDetails, GitHub};
use changegraph_store::SealedApp;
use chrono::Utc;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use crate::{App, Error, Result, webhook_path};

/// It is stored sealed, as JSON, so a field is never renamed.
#[derive(Serialize, Deserialize)]
pub struct GitHubApp {
    pub(crate) id: ForgeAppId,
    /// `None` for github.com.
    pub(crate) server: Option<BaseUrl>,
    pub(crate) number: i64,
    pub(crate) slug: String,
    page: String,
    pub(crate) private_key: Secret,
    pub(crate) webhook_secret: Secret,
    /// Each with the time until which it is accepted.
    pub(crate) retired_secrets: Vec<(Secret, Time)>,
}

#[derive(Debug, Serialize)]
pub struct GitHubAppInfo {
    pub slug: String,
    /// GitHub's.
    pub app_id: i64,
    pub webhook_path: String,
    pub install_url: String,
}

/// Each App's client, which holds its installations' tokens, with the key that it was made from.
#[derive(Default)]
pub(crate) struct Clients(Mutex<HashMap<ForgeAppId, (Secret, github::App)>>);

impl GitHubApp {
    pub(crate) fn new(
        (id, server): (ForgeAppId, Option<BaseUrl>),
        details: AppDetails,
        private_key: SecretString,
        webhook_secret: SecretString,
    ) -> Self {
        Self {
            id,
            server,
            number: details.id,
            slug: details.slug,
            page: details.html_url,
            private_key: Secret(private_key),
            webhook_secret: Secret(webhook_secret),
            retired_secrets: Vec::new(),
        }
    }

    pub fn info(&self) -> GitHubAppInfo {
        GitHubAppInfo {
            slug: self.slug.clone(),
            app_id: self.number,
            webhook_path: webhook_path(self.id.uuid().into()),
            install_url: format!("{}/installations/new", self.page),
        }
    }

    /// The present secret, and those that are still accepted beside it.
    pub(crate) fn webhook_secrets(&self) -> (SecretString, Vec<SecretString>) {
        let overlapping = self.retired_secrets.iter().filter(|(_, until)| *until > Utc::now());
        (self.webhook_secret.0.clone(), overlapping.map(|(secret, _)| secret.0.clone()).collect())
    }
}

impl App {
    pub async fn github_apps(&self) -> Result<Vec<GitHubApp>> {
        let open = |app: SealedApp| self.key.open_json(&app.sealed, app.id.uuid());
        self.store.github_apps().await?.into_iter().map(open).collect()
    }

    pub(crate) async fn github_app_with_id(&self, id: ForgeAppId) -> Result<Option<GitHubApp>> {
        Ok(self.github_apps().await?.into_iter().find(|app| app.id == id))
    }

    pub(crate) fn app_client(&self, app: &GitHubApp) -> Result<github::App> {
        let mut clients = self.app_clients.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((key, client)) = clients.get(&app.id)
            && key.0.expose_secret() == app.private_key.0.expose_secret()
        {
            return Ok(client.clone());
        }
        let client = client(app.server.as_ref(), app.number, &app.private_key.0)?;
        clients.insert(app.id, (app.private_key.clone(), client.clone()));
        Ok(client)
    }

    pub(crate) async fn installation_client(
        &self,
        app: ForgeAppId,
        installation: i64,
    ) -> Result<GitHub> {
        let found = self.github_app_with_id(app).await?;
        let app = found.ok_or_else(|| Error::NotFound(format!("GitHub App {app}")))?;
        Ok(self.app_client(&app)?.installation(installation))
    }

    /// What git needs to fetch an installation's repositories.
    pub(crate) async fn installation_token(
        &self,
        tenant: TenantId,
        connection: ConnectionId,
    ) -> Result<SecretString> {
        let mut tx = self.store.begin(tenant).await?;
        if let Some(refusal) = tx.api_access(connection).await?.and_then(|access| access.refusal) {
            return Err(VendorError::Unusable(refusal).into());
        }
        let binding = tx.binding(connection).await?;
        let binding = binding.ok_or_else(|| Error::NotFound(format!("connection {connection}")))?;
        drop(tx);
        Ok(self.installation_client(binding.app, binding.installation).await?.token().await?)
    }
}

pub(crate) fn client(
    server: Option<&BaseUrl>,
    number: i64,
    key: &SecretString,
) -> Result<github::App> {
    Ok(github::App::new(github::base_url(server.cloned()), number, key)?)
}
