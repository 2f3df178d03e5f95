//! A client that only writes prepared bytes, since it shares the cores with what it measures.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

pub(crate) const CLIENTS: usize = 32;

pub(crate) struct Request(pub(crate) Vec<u8>);

impl Request {
    pub(crate) fn new(method: &str, path: &str, headers: &[(&str, String)], body: &[u8]) -> Self {
        let mut head = format!("{method} {path} HTTP/1.1\r\nhost: localhost\r\n");
        head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        head += &format!("content-length: {}\r\n\r\n", body.len());
        Self([head.as_bytes(), body].concat())
    }
}

pub(crate) struct Client(BufReader<TcpStream>);

impl Client {
    pub(crate) async fn connect(address: &str) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// The body of an answer that must have this status.
    pub(crate) async fn send(&mut self, request: &Request, status: &str) -> Result<Vec<u8>> {
        self.0.write_all(&request.0).await?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            ensure!(self.0.read_line(&mut head).await? > 0, "the server hung up");
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.context("an answer has no length")?.parse()?];
        self.0.read_exact(&mut body).await?;
        let is_expected = head.split(' ').nth(1) == Some(status);
        ensure!(is_expected, "{head}{}", String::from_utf8_lossy(&body));
        Ok(body)
    }
}

/// Posts deliveries from [`CLIENTS`] connections, and returns how long each waited for its 202.
pub(crate) async fn deliver(
    address: &str,
    requests: impl Iterator<Item = Request> + Send + 'static,
) -> Result<Vec<Duration>> {
    let requests = Arc::new(Mutex::new(requests));
    let mut clients = JoinSet::new();
    for _ in 0..CLIENTS {
        let (mut client, requests) = (Client::connect(address).await?, Arc::clone(&requests));
        let next = move || requests.lock().ok()?.next();
        clients.spawn(async move {
            let mut waits = Vec::new();
            while let Some(request) = next() {
                let sent = Instant::now();
                client.send(&request, "202").await?;
                waits.push(sent.elapsed());
            }
            anyhow::Ok(waits)
        });
    }
    Ok(clients.join_all().await.into_iter().collect::<Result<Vec<_>>>()?.concat())
}
