//! A GitHub App: its registration, its own calls, and its installations' tokens.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::json;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use changegraph_domain::Time;
use chrono::{TimeDelta, Utc};
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;

use super::{Auth, GitHub, MOST_LISTED_PAGES, client, send};
use crate::api::{Secret, all_pages};
use crate::{Error, Result};
use changegraph_outbound::http::{BaseUrl, Client, Method, Reply, Request};

/// GitHub allows ten minutes, by its own clock.
const JWT_LIFETIME: TimeDelta = TimeDelta::minutes(8);
const CLOCK_SKEW: TimeDelta = TimeDelta::seconds(60);
/// A token with less time left is renewed, so that a git fetch can still begin with it.
const TOKEN_MARGIN: TimeDelta = TimeDelta::minutes(5);

/// Clones share the installations' tokens, so keep one for as long as the key is the same.
#[derive(Clone)]
pub struct App {
    http: Client,
    id: i64,
    key: Arc<RsaKeyPair>,
    tokens: Arc<Mutex<HashMap<i64, (SecretString, Time)>>>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct AppDetails {
    pub id: i64,
    pub slug: String,
    pub html_url: String,
    /// Such as `contents` to `read`.
    #[serde(default)]
    pub permissions: BTreeMap<String, String>,
    #[serde(default)]
    pub events: Vec<String>,
}

/// What GitHub tells, once, of an App that it made from a manifest.
#[derive(Debug, Deserialize)]
pub struct Registration {
    #[serde(flatten)]
    pub app: AppDetails,
    #[serde(rename = "pem")]
    pub private_key: Secret,
    pub webhook_secret: Option<Secret>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Installation {
    pub id: i64,
    account: Option<Account>,
    #[serde(default)]
    pub permissions: BTreeMap<String, String>,
    pub suspended_at: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
struct Account {
    login: Option<String>,
    slug: Option<String>,
}

impl Installation {
    /// The login of its user or organization, or the slug of its enterprise.
    pub fn account(&self) -> &str {
        let name = self
            .account
            .as_ref()
            .and_then(|account| account.login.as_ref().or(account.slug.as_ref()));
        name.map_or("", String::as_str)
    }
}

/// Trades the code that ends the manifest flow for the App. A code works once, within an hour.
pub async fn convert_manifest(base: BaseUrl, code: &SecretString) -> Result<Registration> {
    let http = client(base)?;
    let path = ["app-manifests", code.expose_secret(), "conversions"];
    Ok(json::parse(&send(&http, http.request(Method::POST, &path)?).await?.body)?)
}

impl App {
    pub fn new(base: BaseUrl, id: i64, private_key: &SecretString) -> Result<Self> {
        let key = match PrivateKeyDer::from_pem_slice(private_key.expose_secret().as_bytes()) {
            Ok(PrivateKeyDer::Pkcs1(der)) => RsaKeyPair::from_der(der.secret_pkcs1_der()).ok(),
            Ok(PrivateKeyDer::Pkcs8(der)) => RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok(),
            _ => None,
        };
        let unreadable = "the App's private key is not an RSA key in PEM form";
        let key = Arc::new(key.ok_or_else(|| Error::Unusable(unreadable.to_owned()))?);
        Ok(Self { http: client(base)?, id, key, tokens: Arc::default() })
    }

    /// A client that acts as one installation.
    pub fn installation(&self, id: i64) -> GitHub {
        GitHub {
            http: self.http.clone(),
            auth: Auth::Installation { app: Box::new(self.clone()), id },
        }
    }

    /// A client that acts as the App itself.
    pub(super) fn itself(&self) -> GitHub {
        GitHub { http: self.http.clone(), auth: Auth::App(Box::new(self.clone())) }
    }

    pub async fn details(&self) -> Result<AppDetails> {
        Ok(json::parse(&self.send(self.http.get(&["app"])?).await?.body)?)
    }

    pub async fn installations(&self) -> Result<Vec<Installation>> {
        let (app, first) = (&self.itself(), &self.http.get(&["app", "installations"])?);
        all_pages(MOST_LISTED_PAGES, |cursor| async move {
            app.page(first.clone(), cursor.as_ref(), "installations", json::parse).await
        })
        .await
    }

    pub async fn installation_details(&self, id: i64) -> Result<Installation> {
        let reply = self.send(self.http.get(&["app", "installations", &id.to_string()])?).await?;
        Ok(json::parse(&reply.body)?)
    }

    pub(super) async fn installation_token(&self, id: i64) -> Result<SecretString> {
        #[derive(Deserialize)]
        struct Granted {
            token: Secret,
            expires_at: Time,
        }
        if let Some((token, expires_at)) = self.tokens().get(&id)
            && *expires_at > Utc::now() + TOKEN_MARGIN
        {
            return Ok(token.clone());
        }
        let path = ["app", "installations", &id.to_string(), "access_tokens"];
        let reply = match self.send(self.http.request(Method::POST, &path)?.repeatable()).await {
            // Either would pass for an answer about the thing that the token was wanted for.
            Err(Error::NotFound) => Err(Error::BadToken("the App is no longer installed".into())),
            Err(Error::Forbidden(reason)) => Err(Error::BadToken(reason)),
            other => other,
        }?;
        let Granted { token: Secret(token), expires_at } = json::parse(&reply.body)?;
        self.tokens().insert(id, (token.clone(), expires_at));
        Ok(token)
    }

    pub(super) fn forget_token(&self, id: i64) {
        self.tokens().remove(&id);
    }

    /// Sends as the App itself.
    async fn send(&self, request: Request) -> Result<Reply> {
        send(&self.http, request.bearer(&self.jwt()?)).await
    }

    pub(super) fn jwt(&self) -> Result<SecretString> {
        let now = Utc::now();
        let header = json!({ "alg": "RS256", "typ": "JWT" });
        let claims = json!({
            "iss": self.id,
            "iat": (now - CLOCK_SKEW).timestamp(),
            "exp": (now + JWT_LIFETIME).timestamp(),
        });
        let signed =
            [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        (self.key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature))
            .map_err(|_| Error::BadToken("the App's private key cannot sign".to_owned()))?;
        Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)).into())
    }

    fn tokens(&self) -> MutexGuard<'_, HashMap<i64, (SecretString, Time)>> {
        self.tokens.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
