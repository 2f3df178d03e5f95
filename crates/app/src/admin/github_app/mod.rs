//! Registering GitHub Apps, and changing their keys and secrets.

mod installations;

use changegraph_domain::Time;
use changegraph_outbound::http::BaseUrl;
use changegraph_sources::api::Secret;
use changegraph_sources::github::api as github;
use changegraph_sources::github::manifest::ManifestFlow;
use changegraph_store::SealedApp;
use chrono::{TimeDelta, Utc};
pub use installations::InstallationInfo;
use secrecy::SecretString;
use uuid::Uuid;

use crate::admin::connections::check_secret;
use crate::error::if_taken;
use crate::github_app::{GitHubApp, client};
use crate::ingest::sync::github_app::look_again;
use crate::key::random;
use crate::ttl_cache::until_forgotten;
use crate::{App, Error, Result};

impl App {
    /// The App with this slug, number or ID, or else the only one.
    pub async fn github_app(&self, name: Option<&str>) -> Result<GitHubApp> {
        let mut apps = self.github_apps().await?;
        apps.retain(|app| {
            let names = [app.slug.clone(), app.number.to_string(), app.id.to_string()];
            name.is_none_or(|name| names.iter().any(|own| own == name))
        });
        match (apps.pop(), apps.is_empty()) {
            (Some(only), true) => Ok(only),
            (Some(_), false) => Err(Error::Invalid(
                "that could be several Apps. Give --app a slug, an ID or the end of a path from `changegraph github-app list`".to_owned(),
            )),
            (None, _) => Err(Error::NotFound(
                "such GitHub App. See `changegraph github-app list`, or make one with `changegraph github-app create`".to_owned(),
            )),
        }
    }

    /// Takes over an App that exists, once GitHub has accepted its key.
    pub async fn import_github_app(
        &self,
        server: Option<BaseUrl>,
        number: i64,
        private_key: SecretString,
        webhook_secret: SecretString,
    ) -> Result<GitHubApp> {
        check_secret(&webhook_secret)?;
        let details = client(server.as_ref(), number, &private_key)?.details().await?;
        let app =
            GitHubApp::new((Uuid::new_v4().into(), server), details, private_key, webhook_secret);
        self.save_github_app(&app).await.map(|()| app)
    }

    /// Also returns whether GitHub made a webhook secret. If not, no delivery is accepted yet.
    pub async fn finish_manifest_flow(
        &self,
        flow: &ManifestFlow,
        code: &SecretString,
    ) -> Result<(GitHubApp, bool)> {
        let made = github::convert_manifest(github::base_url(flow.server.clone()), code).await?;
        let has_secret = made.webhook_secret.is_some();
        let secret = made.webhook_secret.unwrap_or(hex::encode(random::<32>()?).into());
        let app =
            GitHubApp::new((flow.id, flow.server.clone()), made.app, made.private_key.0, secret.0);
        self.save_github_app(&app).await?;
        Ok((app, has_secret))
    }

    /// The old key stays until GitHub has accepted the new one.
    pub async fn set_github_app_key(&self, app: &mut GitHubApp, key: SecretString) -> Result<()> {
        client(app.server.as_ref(), app.number, &key)?.details().await?;
        app.private_key = Secret(key);
        self.save_github_app(app).await?;
        for binding in self.store.bindings(app.id, None).await? {
            let mut tx = self.begin_remapping(binding.tenant).await?;
            look_again(&mut tx, binding.connection).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Earlier secrets are accepted for at most `overlap` more. With no `secret`, only that changes.
    pub async fn set_github_app_secret(
        &self,
        app: &mut GitHubApp,
        secret: Option<SecretString>,
        overlap: TimeDelta,
    ) -> Result<Option<Time>> {
        let (now, end) = (Utc::now(), Utc::now() + overlap);
        if let Some(secret) = secret {
            check_secret(&secret)?;
            app.retired_secrets
                .push((std::mem::replace(&mut app.webhook_secret, Secret(secret)), end));
        }
        app.retired_secrets.retain(|(_, until)| *until > now && !overlap.is_zero());
        app.retired_secrets.iter_mut().for_each(|(_, until)| *until = end.min(*until));
        self.save_github_app(app).await?;
        until_forgotten().await;
        Ok(app.retired_secrets.iter().map(|(_, until)| *until).max())
    }

    /// Forgets it here. It stays registered at GitHub.
    pub async fn remove_github_app(&self, app: &GitHubApp) -> Result<()> {
        if let Some(bound) = self.store.bindings(app.id, None).await?.first() {
            return Err(Error::Invalid(format!(
                "an installation of {} is still bound. Remove its connection, {}, with `changegraph connection remove`",
                app.slug, bound.connection
            )));
        }
        self.store.remove_github_app(app.id).await?;
        until_forgotten().await;
        Ok(())
    }

    async fn save_github_app(&self, app: &GitHubApp) -> Result<()> {
        let sealed = SealedApp { id: app.id, sealed: self.key.seal_json(app, app.id.uuid())? };
        let identity = format!("{} {}", github::base_url(app.server.clone()), app.number);
        let saved = self.store.save_github_app(&sealed, &identity).await;
        saved.map_err(|error| if_taken(error, format!("the App {}", app.slug)))
    }
}
