//! Styles, scripts and the icon, embedded in the binary.

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use rust_embed::Embed;

use crate::refusal::{Answer, Refusal};

#[derive(Embed)]
#[folder = "assets"]
struct Assets;

/// The URL changes with the content, so a browser may keep it for ever.
pub(crate) fn url(name: &str) -> String {
    let version = Assets::get(name).map(|file| hex::encode(&file.metadata.sha256_hash()[..6]));
    format!("/assets/{name}?v={}", version.unwrap_or_default())
}

pub(crate) async fn serve(Path(name): Path<String>) -> Answer {
    let file = Assets::get(&name).ok_or_else(|| Refusal::not_found("file"))?;
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    let caching = "public, max-age=31536000, immutable";
    Ok(([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, caching)], file.data)
        .into_response())
}
