//! How each source proves itself. An HMAC is always over the raw bytes: JSON that is parsed and
//! written again differs.

use std::time::SystemTime;

use changegraph_domain::{Provider, Time};
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha1::Sha1;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::Envelope;
use crate::headers::{self, Headers};
use crate::standard_webhooks::{Signed, SigningKey, TOLERANCE_SECONDS};

const GITHUB_PREFIX: &str = "sha256=";

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BadSignature {
    #[error("the {0} header is missing")]
    Missing(&'static str),
    #[error("the {0} header does not have the form of a signature")]
    Malformed(&'static str),
    #[error("the signature does not match the body and the connection's secret")]
    Mismatch,
    #[error(
        "the webhook-timestamp header is not the time of sending, in Unix seconds, to within \
         {TOLERANCE_SECONDS} s of this server's clock"
    )]
    Untimely,
    #[error("the authorization header does not have the connection's secret as its bearer token")]
    WrongToken,
}

/// A signature of the right form, not yet verified. It comes from the headers alone, so that an
/// unsigned request is refused before its body is read.
#[derive(Debug, Clone)]
pub struct Signature {
    provider: Provider,
    proof: Proof,
}

#[derive(Debug, Clone)]
enum Proof {
    HmacSha256(Vec<u8>),
    HmacSha1(Vec<u8>),
    Standard(Signed),
    /// Comparing hashes hides the secret's length too.
    TokenSha256([u8; 32]),
}

impl Signature {
    pub fn from_headers(
        provider: Provider,
        headers: &impl Headers,
        now: Time,
    ) -> Result<Self, BadSignature> {
        let header = |name| headers.get(name).map(str::trim).ok_or(BadSignature::Missing(name));
        let digest = |name, prefix, bytes| {
            (header(name)?.strip_prefix(prefix))
                .and_then(|digits| hex::decode(digits).ok())
                .filter(|digest| digest.len() == bytes)
                .ok_or(BadSignature::Malformed(name))
        };
        let proof = match provider {
            Provider::GitHub => {
                Proof::HmacSha256(digest(headers::GITHUB_SIGNATURE, GITHUB_PREFIX, 32)?)
            }
            Provider::Sentry => Proof::HmacSha256(digest(sentry_header(headers), "", 32)?),
            Provider::Vercel => Proof::HmacSha1(digest(headers::VERCEL_SIGNATURE, "", 20)?),
            Provider::Events => Proof::Standard(Signed::from_headers(headers, now)?),
            Provider::Alertmanager => match header(headers::AUTHORIZATION)?.split_once(' ') {
                Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                    Proof::TokenSha256(Sha256::digest(token.trim()).into())
                }
                _ => return Err(BadSignature::WrongToken),
            },
        };
        Ok(Self { provider, proof })
    }

    /// Compares in constant time. A correctly signed request always gets an envelope.
    pub fn verify(
        &self,
        secret: &SecretString,
        headers: &impl Headers,
        body: &[u8],
    ) -> Result<Envelope, BadSignature> {
        let holds = match &self.proof {
            Proof::HmacSha256(it) => mac::<Hmac<Sha256>>(secret, body).verify_slice(it).is_ok(),
            Proof::HmacSha1(it) => mac::<Hmac<Sha1>>(secret, body).verify_slice(it).is_ok(),
            Proof::Standard(signed) => signed.is_by(secret, body),
            Proof::TokenSha256(it) => {
                Sha256::digest(secret.expose_secret().trim())[..].ct_eq(it).into()
            }
        };
        match self.proof {
            _ if holds => Ok(Envelope::read(self.provider, headers, body)),
            Proof::TokenSha256(_) => Err(BadSignature::WrongToken),
            _ => Err(BadSignature::Mismatch),
        }
    }
}

/// The headers that the vendor would send with `body`, for the demo and for tests.
/// A source that has its event or its delivery ID in the body does not use that argument.
pub fn sign(
    provider: Provider,
    secret: &SecretString,
    event: &str,
    delivery_id: &str,
    body: &[u8],
) -> Vec<(&'static str, String)> {
    let mut headers = match provider {
        Provider::GitHub => vec![
            (
                headers::GITHUB_SIGNATURE,
                format!("{GITHUB_PREFIX}{}", hex_mac::<Hmac<Sha256>>(secret, body)),
            ),
            (headers::GITHUB_EVENT, event.to_owned()),
            (headers::GITHUB_DELIVERY, delivery_id.to_owned()),
        ],
        Provider::Sentry => vec![
            (headers::SENTRY_SIGNATURE, hex_mac::<Hmac<Sha256>>(secret, body)),
            (headers::SENTRY_RESOURCE, event.to_owned()),
            (headers::SENTRY_REQUEST, delivery_id.to_owned()),
        ],
        Provider::Vercel => vec![(headers::VERCEL_SIGNATURE, hex_mac::<Hmac<Sha1>>(secret, body))],
        Provider::Events => (SigningKey::new(secret).into_iter())
            .flat_map(|key| key.headers(delivery_id, SystemTime::now().into(), body))
            .collect(),
        Provider::Alertmanager => {
            vec![(headers::AUTHORIZATION, format!("Bearer {}", secret.expose_secret()))]
        }
    };
    headers.push(("content-type", "application/json".to_owned()));
    headers
}

/// Sentry's UI components, such as an alert action's settings, sign under another name.
fn sentry_header(headers: &impl Headers) -> &'static str {
    [headers::SENTRY_SIGNATURE, headers::SENTRY_APP_SIGNATURE]
        .into_iter()
        .find(|name| headers.get(name).is_some())
        .unwrap_or(headers::SENTRY_SIGNATURE)
}

fn mac<M: Mac + KeyInit>(secret: &SecretString, body: &[u8]) -> M {
    M::new_from_slice(secret.expose_secret().as_bytes())
        .expect("HMAC takes a key of any length")
        .chain_update(body)
}

fn hex_mac<M: Mac + KeyInit>(secret: &SecretString, body: &[u8]) -> String {
    hex::encode(mac::<M>(secret, body).finalize().into_bytes())
}
