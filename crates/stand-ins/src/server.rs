//! The server around a vendor's state.

use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, Response, Uri};
use tokio::sync::oneshot;

use crate::{Answer, Request};

/// What a vendor holds, and how it answers from that.
pub trait Vendor: Default + Send + 'static {
    fn answer(&mut self, request: &Request) -> Answer;
}

/// A server that no request should reach.
#[derive(Default)]
pub struct Bystander;

impl Vendor for Bystander {
    fn answer(&mut self, _: &Request) -> Answer {
        Answer::json(200, &serde_json::json!([]))
    }
}

#[derive(Debug, Clone)]
pub enum Fault {
    /// This, in place of the true answer.
    Answer(Answer),
    /// The true answer, with this header.
    Header(&'static str, String),
    /// No answer until [`StandIn::behave`].
    Stall,
}

/// Runs on a thread of its own, so it serves blocking tests and async ones alike.
pub struct StandIn<V> {
    url: String,
    shared: Arc<Shared<V>>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

#[derive(Default)]
struct Shared<V> {
    vendor: Mutex<V>,
    requests: Mutex<Vec<Request>>,
    interference: Mutex<Vec<Interference>>,
}

struct Interference {
    matching: String,
    times: usize,
    fault: Fault,
}

impl<V: Vendor> StandIn<V> {
    pub fn start() -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let shared = Arc::<Shared<V>>::default();
        let router = Router::new().fallback(handle).with_state(Arc::clone(&shared));
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(async {
                let listener = tokio::net::TcpListener::from_std(socket).unwrap();
                tokio::select! {
                    served = axum::serve(listener, router) => served.unwrap(),
                    _ = stopped => {}
                }
            });
        });
        Self { url, shared, running: Some((stop, thread)) }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// No request is answered while this is held.
    pub fn state(&self) -> MutexGuard<'_, V> {
        self.shared.vendor.lock().unwrap()
    }

    /// Those so far whose path or query has `matching` in it.
    pub fn requests(&self, matching: &str) -> Vec<Request> {
        let requests = self.shared.requests.lock().unwrap();
        requests.iter().filter(|request| matches(request, matching)).cloned().collect()
    }

    /// Spoils the next `times` requests whose path or query has `matching` in it.
    pub fn interfere(&self, matching: &str, times: usize, fault: Fault) {
        let interference = Interference { matching: matching.to_owned(), times, fault };
        self.shared.interference.lock().unwrap().push(interference);
    }

    /// Ends all interference.
    pub fn behave(&self) {
        self.shared.interference.lock().unwrap().clear();
    }
}

impl<V> Drop for StandIn<V> {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            let _ = stop.send(());
            let _ = thread.join();
        }
    }
}

async fn handle<V: Vendor>(
    State(shared): State<Arc<Shared<V>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response<Body> {
    let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let request = Request {
        method: method.to_string(),
        path: uri.path().to_owned(),
        query: query.into_owned().collect(),
        headers,
        body: body.into(),
    };
    shared.requests.lock().unwrap().push(request.clone());
    let truth = || shared.vendor.lock().unwrap().answer(&request);
    let answer = match shared.fault_for(&request) {
        None => truth(),
        Some(Fault::Answer(answer)) => answer,
        Some(Fault::Header(name, value)) => truth().with(name, value),
        Some(Fault::Stall) => {
            while !shared.interference.lock().unwrap().is_empty() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            truth()
        }
    };
    let response = Response::builder().status(answer.status);
    let response =
        (answer.headers.into_iter()).fold(response, |it, (name, value)| it.header(name, value));
    response.body(answer.body.into()).unwrap()
}

impl<V> Shared<V> {
    fn fault_for(&self, request: &Request) -> Option<Fault> {
        let mut all = self.interference.lock().unwrap();
        let found = all.iter_mut().find(|it| it.times > 0 && matches(request, &it.matching))?;
        found.times -= 1;
        Some(found.fault.clone())
    }
}

fn matches(request: &Request, text: &str) -> bool {
    request.path.contains(text)
        || request.query.iter().any(|(name, value)| format!("{name}={value}").contains(text))
}
