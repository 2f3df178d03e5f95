//! Each vendor's HMAC, always over the raw bytes: JSON that is parsed and written again differs.

use changegraph_domain::Provider;
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha1::Sha1;
use sha2::Sha256;

use crate::Envelope;
use crate::headers::{self, Headers};

const GITHUB_PREFIX: &str = "sha256=";

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BadSignature {
    #[error("the {0} header is missing")]
    Missing(&'static str),
    #[error("the {0} header does not have the form of a signature")]
    Malformed(&'static str),
    #[error("the signature does not match the body and the connection's secret")]
    Mismatch,
}

/// A signature of the right form, not yet verified. It comes from the headers alone, so that an
/// unsigned request is refused before its body is read.
#[derive(Debug, Clone)]
pub struct Signature {
    provider: Provider,
    digest: Vec<u8>,
}

impl Signature {
    pub fn from_headers(provider: Provider, headers: &impl Headers) -> Result<Self, BadSignature> {
        let (name, prefix, digest_bytes) = match provider {
            Provider::GitHub => (headers::GITHUB_SIGNATURE, GITHUB_PREFIX, 32),
            Provider::Sentry => (sentry_header(headers), "", 32),
            Provider::Vercel => (headers::VERCEL_SIGNATURE, "", 20),
        };
        let value = headers.get(name).ok_or(BadSignature::Missing(name))?;
        let digest = value
            .trim()
            .strip_prefix(prefix)
            .and_then(|digits| hex::decode(digits).ok())
            .filter(|digest| digest.len() == digest_bytes)
            .ok_or(BadSignature::Malformed(name))?;
        Ok(Self { provider, digest })
    }

    /// Compares in constant time. A correctly signed request always gets an envelope.
    pub fn verify(
        &self,
        secret: &SecretString,
        headers: &impl Headers,
        body: &[u8],
    ) -> Result<Envelope, BadSignature> {
        match self.provider {
            Provider::GitHub | Provider::Sentry => {
                mac::<Hmac<Sha256>>(secret, body).verify_slice(&self.digest)
            }
            Provider::Vercel => mac::<Hmac<Sha1>>(secret, body).verify_slice(&self.digest),
        }
        .map_err(|_| BadSignature::Mismatch)?;
        Ok(Envelope::read(self.provider, headers, body))
    }
}

/// The headers that the vendor would send with `body`, for the demo and for tests.
/// Vercel has its event and its delivery ID in the body, so it uses neither argument.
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
