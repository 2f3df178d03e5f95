//! Sends the script from several clients at once, lets faults strike midway, and checks the outcome.

use std::collections::BTreeSet;
use std::sync::{Mutex, RwLock, mpsc};
use std::thread;

use changegraph_fixtures::Delivery;
use reqwest::Method;
use serde_json::json;

use super::script::{SCRIPT, filler, is_filler, packages};
use crate::harness::{Install, SECRET, Server, Session, Tenant, eventually, try_request};

const CLIENTS: usize = 8;

/// Notes each time that a delivery is committed as applied.
const AUDIT: &str = "
    CREATE TABLE public.applications (delivery bigint);
    CREATE FUNCTION public.audit() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
    AS 'BEGIN INSERT INTO public.applications VALUES (NEW.id); RETURN NULL; END';
    CREATE TRIGGER audit AFTER UPDATE OF state ON deliveries
    FOR EACH ROW WHEN (NEW.state = 'applied') EXECUTE FUNCTION public.audit()";

pub(super) struct Run<'a> {
    pub(super) tenant: Tenant<'a>,
    database_url: String,
    /// Where the clients send, in turn.
    servers: RwLock<Vec<String>>,
    /// None of these is ever sent again, so one that the service lost stays lost.
    acknowledged: Mutex<Vec<Delivery>>,
    unacknowledged: Mutex<Vec<Delivery>>,
}

impl<'a> Run<'a> {
    pub(super) fn new(install: &'a Install, server: &Server) -> Self {
        let run = Self {
            tenant: Tenant::add(install, server, "acme"),
            database_url: install.superuser_url(),
            servers: RwLock::new(vec![server.url.clone()]),
            acknowledged: Mutex::default(),
            unacknowledged: Mutex::default(),
        };
        run.sql(AUDIT);
        SCRIPT.set_up(&run.tenant);
        run
    }

    pub(super) fn aim_at(&self, servers: &[&Server]) {
        *self.servers.write().unwrap() = servers.iter().map(|it| it.url.clone()).collect();
    }

    /// Sends the whole script, in as many parts as there are `faults`.
    pub(super) fn under_load<T>(&self, faults: &[T], mut strike: impl FnMut(&T)) {
        let count = SCRIPT.deliveries.len();
        for (index, fault) in faults.iter().enumerate() {
            let [from, to] = [index, index + 1].map(|it| it * count / faults.len());
            self.send_around(&SCRIPT.deliveries[from..to], || strike(fault));
        }
    }

    pub(super) fn under_load_once(&self, strike: impl FnOnce()) {
        self.send_around(&SCRIPT.deliveries, strike);
    }

    /// Strikes once a third is acknowledged. The last quarter waits for the strike to return.
    pub(super) fn send_around(&self, deliveries: &[Delivery], strike: impl FnOnce()) {
        let (during, after) = deliveries.split_at(deliveries.len() * 3 / 4);
        self.send_while(during, deliveries.len() / 3, strike);
        self.send_while(after, 0, || {});
    }

    fn send_while(&self, deliveries: &[Delivery], head_start: usize, strike: impl FnOnce()) {
        let (queue, (progress, acknowledged)) = (&Mutex::new(deliveries.iter()), mpsc::channel());
        thread::scope(|scope| {
            for progress in vec![progress; CLIENTS] {
                scope.spawn(move || {
                    let next = || queue.lock().unwrap().next();
                    while let Some(delivery) = next() {
                        self.insist(delivery);
                        let _ = progress.send(());
                    }
                });
            }
            assert_eq!(acknowledged.iter().take(head_start).count(), head_start);
            strike();
        });
    }

    pub(super) fn insist(&self, delivery: &Delivery) {
        eventually("a delivery is acknowledged", || self.post(delivery).filter(|&it| it != 503));
    }

    /// Sends one more delivery. If it is not acknowledged, it is sent again before the check.
    pub(super) fn probe(&self) -> Option<u16> {
        let delivery = filler();
        let status = self.post(&delivery);
        if status.is_none_or(|status| status == 503) {
            self.unacknowledged.lock().unwrap().push(delivery);
        }
        status
    }

    /// `None` when there was no answer.
    fn post(&self, delivery: &Delivery) -> Option<u16> {
        let server = {
            let mut servers = self.servers.write().unwrap();
            let server = servers.pop()?;
            servers.insert(0, server.clone());
            server
        };
        let url = server + self.tenant.webhook_path(delivery.provider);
        let answer = try_request(Method::POST, &url, &signed(delivery), &delivery.body).ok()?;
        match answer.status {
            200 | 202 => self.note_acknowledged(delivery),
            503 => {}
            status => panic!("a delivery got {status}: {}", answer.text),
        }
        Some(answer.status)
    }

    pub(super) fn note_acknowledged(&self, delivery: &Delivery) {
        self.acknowledged.lock().unwrap().push(delivery.clone());
    }

    pub(super) fn session(&self) -> Session {
        let mut session = Session::open(&self.database_url).unwrap();
        session.sql("SET search_path = changegraph").unwrap();
        session
    }

    #[track_caller]
    pub(super) fn sql(&self, statements: &str) -> Vec<String> {
        self.session().sql(statements).unwrap()
    }

    /// Returns once a worker is stuck halfway through a batch, where it stays while the session lasts.
    pub(super) fn stall_a_batch(&self) -> Session {
        self.stall("pull_requests IN SHARE MODE", || self.insist(&filler()))
    }

    /// As [`Self::stall_a_batch`], with a ranking that is about to be saved.
    pub(super) fn stall_a_ranking(&self) -> Session {
        let rank_again = || self.insist(&SCRIPT.repeated_push());
        self.stall("analyses IN SHARE MODE", rank_again)
    }

    /// `lock` is a table and a mode, and `prompt` makes the service run into it.
    pub(super) fn stall(&self, lock: &str, prompt: impl FnOnce()) -> Session {
        let table = lock.split(' ').next().unwrap();
        let mut session = self.session();
        session.sql(&format!("BEGIN; LOCK {lock}")).unwrap();
        prompt();
        let waiting = format!(
            "SELECT pid::text FROM pg_locks WHERE NOT granted AND relation = '{table}'::regclass
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        );
        eventually("the service waits for the lock", || session.sql(&waiting).unwrap().pop());
        session
    }

    /// Spares a test the wait for a dead worker's leases to run out.
    pub(super) fn expire_leases(&self) {
        self.sql("UPDATE jobs SET leased_until = now() WHERE lease IS NOT NULL");
    }

    #[track_caller]
    pub(super) fn assert_as_quiet(&mut self) {
        self.assert_as_quiet_but_for(&[]);
    }

    /// It waits for no more than `pending` to reach 0, which promises that the ranks are current.
    #[track_caller]
    pub(super) fn assert_as_quiet_but_for(&mut self, dead_letters: &[&Delivery]) {
        std::mem::take(self.unacknowledged.get_mut().unwrap())
            .iter()
            .for_each(|it| self.insist(it));
        self.tenant.url.clone_from(&self.servers.get_mut().unwrap()[0]);
        let status = eventually("nothing is pending", || {
            let answer = Some(self.tenant.get("status")).filter(|it| it.status != 503)?;
            Some(answer.json()).filter(|status| status["pending"] == 0)
        });
        assert_eq!(status["failing_jobs"], json!([]));
        assert_eq!(packages(&self.tenant), SCRIPT.packages);

        let acknowledged = self.acknowledged.lock().unwrap();
        assert_eq!(status["deliveries"], acknowledged.len());
        assert_eq!(status["dead_letters"], dead_letters.len());
        let own = "tenant_id = (SELECT tenant_id FROM tenants WHERE slug = 'acme')";
        let not_once = self.sql(&format!(
            "SELECT claim FROM deliveries d WHERE {own}
            AND (SELECT count(*) FROM public.applications WHERE delivery = d.id) <> 1 ORDER BY id"
        ));
        assert_eq!(not_once, Vec::from_iter(dead_letters.iter().map(|it| it.id.as_str())));

        let titles =
            self.sql(&format!("SELECT title FROM pull_requests WHERE {own} AND number >= 100"));
        let fillers = acknowledged.iter().filter(|it| is_filler(it) && !not_once.contains(&it.id));
        assert_eq!(BTreeSet::from_iter(&titles), fillers.map(|it| &it.id).collect());
    }
}

pub(super) fn signed(
    Delivery { provider, event, id, body }: &Delivery,
) -> Vec<(&'static str, String)> {
    changegraph_sources::sign(*provider, &SECRET.into(), event, id, body)
}
