//! One App, which proves itself with a JWT.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use aws_lc_rs::encoding::{AsDer, Pkcs8V1Der};
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use super::{Delivery, Pager, not_found, problem};
use crate::Answer;

pub const APP_ID: i64 = 42;
const READ_ONLY: [&str; 4] = ["metadata", "contents", "pull_requests", "deployments"];

static KEY: LazyLock<RsaKeyPair> =
    LazyLock::new(|| RsaKeyPair::generate(KeySize::Rsa2048).unwrap());

/// The App's key, in PKCS#1 PEM as GitHub hands it out. Each test process makes its own.
pub fn private_key() -> String {
    /// What PKCS#8 puts before the PKCS#1 form of a 2048-bit key.
    const WRAPPING_BYTES: usize = 26;
    let der: Pkcs8V1Der = KEY.as_der().unwrap();
    let text = STANDARD.encode(&der.as_ref()[WRAPPING_BYTES..]);
    format!("-----BEGIN RSA PRIVATE KEY-----\n{text}\n-----END RSA PRIVATE KEY-----\n")
}

pub struct App {
    pub installations: Vec<Installation>,
    /// Oldest first.
    pub deliveries: Vec<Delivery>,
    /// The code that a manifest flow ended with. It works once.
    pub manifest_code: Option<String>,
    pub webhook_secret: Option<String>,
    pub token_lifetime: TimeDelta,
    /// The installation of each token that is good. Clear it to make them expire early.
    pub tokens: HashMap<String, i64>,
    granted: usize,
}

#[derive(Debug, Clone)]
pub struct Installation {
    pub id: i64,
    pub account: String,
    pub permissions: Vec<&'static str>,
    /// The IDs of those that it may read.
    pub repositories: Vec<i64>,
    pub is_suspended: bool,
}

impl Default for App {
    fn default() -> Self {
        Self {
            installations: Vec::new(),
            deliveries: Vec::new(),
            manifest_code: None,
            webhook_secret: Some("the App's webhook secret".to_owned()),
            token_lifetime: TimeDelta::hours(1),
            tokens: HashMap::new(),
            granted: 0,
        }
    }
}

impl Installation {
    pub fn new(id: i64, account: &str, repositories: &[i64]) -> Self {
        Self {
            id,
            account: account.to_owned(),
            permissions: READ_ONLY.to_vec(),
            repositories: repositories.to_vec(),
            is_suspended: false,
        }
    }

    fn json(&self) -> Value {
        json!({
            "id": self.id,
            "account": { "login": self.account },
            "permissions": readable(&self.permissions),
            "suspended_at": self.is_suspended.then(Utc::now),
        })
    }
}

impl App {
    pub(super) fn installation_with(&self, token: Option<&str>) -> Option<&Installation> {
        let id = self.tokens.get(token?)?;
        self.installations.iter().find(|it| it.id == *id && !it.is_suspended)
    }

    pub(super) fn answer(&mut self, path: &[&str], pager: &Pager<'_>) -> Answer {
        let mut details = json!({
            "id": APP_ID,
            "slug": "changegraph",
            "html_url": "https://github.example.com/apps/changegraph",
            "permissions": readable(&READ_ONLY),
            "events": ["push", "pull_request", "release", "repository", "deployment_status"],
        });
        let find = |id: &str| self.installations.iter().find(|it| it.id.to_string() == id);
        match (pager.request.method.as_str(), path) {
            ("POST", ["app-manifests", code, "conversions"]) => {
                if self.manifest_code.take_if(|expected| expected == code).is_none() {
                    return not_found();
                }
                details["pem"] = private_key().into();
                details["webhook_secret"] = self.webhook_secret.clone().into();
                details["client_id"] = "Iv1.client".into();
                details["client_secret"] = "a client secret".into();
                Answer::json(201, &details)
            }
            _ if pager.request.bearer().and_then(verify).is_none() => {
                problem(401, "A JSON web token could not be decoded")
            }
            ("GET", ["app"]) => Answer::json(200, &details),
            ("GET", ["app", "installations"]) => {
                pager.list(self.installations.iter().map(Installation::json))
            }
            ("GET", ["app", "installations", id]) => {
                find(id).map_or_else(not_found, |it| Answer::json(200, &it.json()))
            }
            ("POST", ["app", "installations", id, "access_tokens"]) => match find(id) {
                Some(it) if it.is_suspended => problem(403, "This installation has been suspended"),
                Some(it) => self.grant(it.id),
                None => not_found(),
            },
            ("GET", ["app", "hook", "deliveries", rest @ ..]) => {
                pager.log(&self.deliveries, rest).unwrap_or_else(not_found)
            }
            _ => not_found(),
        }
    }

    fn grant(&mut self, installation: i64) -> Answer {
        self.granted += 1;
        let token = format!("ghs_{APP_ID}_granted.to{installation}.number{}", self.granted);
        self.tokens.insert(token.clone(), installation);
        Answer::json(
            201,
            &json!({ "token": token, "expires_at": Utc::now() + self.token_lifetime }),
        )
    }
}

fn readable(permissions: &[&'static str]) -> BTreeMap<&'static str, &'static str> {
    permissions.iter().map(|&name| (name, "read")).collect()
}

fn verify(jwt: &str) -> Option<()> {
    let decode = |part| URL_SAFE_NO_PAD.decode(part).ok();
    let (signed, signature) = jwt.rsplit_once('.')?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public_key().as_ref());
    key.verify(signed.as_bytes(), &decode(signature)?).ok()?;
    let (header, claims) = signed.split_once('.')?;
    let header: Value = serde_json::from_slice(&decode(header)?).ok()?;
    let claims: Value = serde_json::from_slice(&decode(claims)?).ok()?;
    let now = Utc::now().timestamp();
    let is_current =
        claims["iat"].as_i64()? <= now && (now..=now + 600).contains(&claims["exp"].as_i64()?);
    (header["alg"] == "RS256" && claims["iss"] == APP_ID && is_current).then_some(())
}
