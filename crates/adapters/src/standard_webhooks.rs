//! The Standard Webhooks signature, for what we receive and for what we send.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use changegraph_domain::Time;
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;

use crate::BadSignature;
use crate::headers::{Headers, WEBHOOK_ID, WEBHOOK_SIGNATURE, WEBHOOK_TIMESTAMP};

const SECRET_PREFIX: &str = "whsec_";
const VERSION: &str = "v1,";
/// As in the reference libraries.
pub(crate) const TOLERANCE_SECONDS: u64 = 300;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "a secret that begins with `whsec_` must go on in base64. Make one with \
     `echo whsec_$(openssl rand -base64 32)`"
)]
pub struct BadSecret;

/// Signs with the decoded bytes of a `whsec_` secret, and with the text of any other.
pub struct SigningKey(Hmac<Sha256>);

impl SigningKey {
    pub fn new(secret: &SecretString) -> Result<Self, BadSecret> {
        match secret.expose_secret().strip_prefix(SECRET_PREFIX) {
            Some(encoded) => Self::decoded(encoded).ok_or(BadSecret),
            None => Ok(Self::of_bytes(secret.expose_secret().as_bytes())),
        }
    }

    /// The headers of one attempt, made at `now`. A retry keeps its `id`.
    pub fn headers(&self, id: &str, now: Time, body: &[u8]) -> [(&'static str, String); 3] {
        let timestamp = now.timestamp().to_string();
        let digest = BASE64.encode(self.mac(id, &timestamp, body).finalize().into_bytes());
        [
            (WEBHOOK_SIGNATURE, format!("{VERSION}{digest}")),
            (WEBHOOK_ID, id.to_owned()),
            (WEBHOOK_TIMESTAMP, timestamp),
        ]
    }

    fn of_bytes(key: &[u8]) -> Self {
        Self(Hmac::new_from_slice(key).expect("HMAC takes a key of any length"))
    }

    fn decoded(encoded: &str) -> Option<Self> {
        let key = BASE64.decode(encoded.trim().replace('-', "+").replace('_', "/")).ok()?;
        (!key.is_empty()).then(|| Self::of_bytes(&key))
    }

    fn mac(&self, id: &str, timestamp: &str, body: &[u8]) -> Hmac<Sha256> {
        self.0.clone().chain_update(format!("{id}.{timestamp}.")).chain_update(body)
    }
}

/// The three headers of a request that is recent enough.
#[derive(Debug, Clone)]
pub(crate) struct Signed {
    id: String,
    timestamp: String,
    /// A sender that is rotating its secret signs with each.
    pub(crate) digests: Vec<Vec<u8>>,
}

impl Signed {
    pub(crate) fn from_headers(headers: &impl Headers, now: Time) -> Result<Self, BadSignature> {
        let header = |name| {
            let value = headers.get(name).map(str::trim).filter(|value| !value.is_empty());
            value.ok_or(BadSignature::Missing(name))
        };
        let digests: Vec<_> = (header(WEBHOOK_SIGNATURE)?.split_whitespace())
            .filter_map(|signature| BASE64.decode(signature.strip_prefix(VERSION)?).ok())
            .collect();
        if digests.is_empty() {
            return Err(BadSignature::Malformed(WEBHOOK_SIGNATURE));
        }
        let (id, timestamp) = (header(WEBHOOK_ID)?, header(WEBHOOK_TIMESTAMP)?);
        match timestamp.parse::<i64>() {
            Ok(sent) if sent.abs_diff(now.timestamp()) <= TOLERANCE_SECONDS => {
                Ok(Self { id: id.to_owned(), timestamp: timestamp.to_owned(), digests })
            }
            _ => Err(BadSignature::Untimely),
        }
    }

    /// The HMACs that the sender may have used, fed with all that comes before the body.
    ///
    /// Given a secret with no prefix, a script signs with its text, while the reference libraries
    /// decode it as base64. Both prove that the sender has it.
    pub(crate) fn macs(&self, secret: &SecretString) -> impl Iterator<Item = Hmac<Sha256>> {
        let text = secret.expose_secret();
        let decoded = SigningKey::decoded(text).filter(|_| !text.starts_with(SECRET_PREFIX));
        let keys = SigningKey::new(secret).into_iter().chain(decoded);
        keys.map(|key| key.mac(&self.id, &self.timestamp, b""))
    }
}
