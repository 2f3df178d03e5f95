//! The network between the service and its Postgres.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use sqlx::postgres::PgConnectOptions;

use crate::harness::Install;

pub(super) struct Proxy {
    pub(super) database_url: String,
    address: SocketAddr,
    wires: Arc<Mutex<Vec<Arc<Wire>>>>,
}

struct Wire {
    client: TcpStream,
    server: UnixStream,
    is_silent: AtomicBool,
}

impl Proxy {
    pub(super) fn before(install: &Install) -> Self {
        let options: PgConnectOptions = install.database_url().parse().unwrap();
        let socket = options.get_socket().unwrap().join(".s.PGSQL.5432");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, wires) = (listener.local_addr().unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let known = Arc::downgrade(&wires);
        thread::spawn(move || {
            while let (Ok((client, _)), Some(wires)) = (listener.accept(), known.upgrade()) {
                client.set_nodelay(true).unwrap();
                let server = UnixStream::connect(&socket).unwrap();
                let wire = Arc::new(Wire { client, server, is_silent: false.into() });
                let [there, back] = [(); 2].map(|()| Arc::clone(&wire));
                wires.lock().unwrap().push(wire);
                thread::spawn(move || there.carry(&there.client, &there.server));
                thread::spawn(move || back.carry(&back.server, &back.client));
            }
        });
        let database = install.database_name();
        let database_url = format!("postgres://postgres@{address}/{database}?sslmode=disable");
        Self { database_url, address, wires }
    }

    /// The connections that are open stay so, and carry nothing more. New ones work.
    pub(super) fn silence(&self) {
        self.wires.lock().unwrap().iter().for_each(|it| it.is_silent.store(true, Ordering::SeqCst));
    }

    pub(super) fn cut(&self) {
        self.wires.lock().unwrap().drain(..).for_each(|wire| wire.cut());
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.cut();
        // The listener's thread ends at its next connection.
        self.wires = Arc::default();
        let _ = TcpStream::connect(self.address);
    }
}

impl Wire {
    fn carry(&self, mut from: impl Read, mut to: impl Write) {
        let mut buffer = [0; 16 << 10];
        loop {
            let count = from.read(&mut buffer).unwrap_or(0);
            if self.is_silent.load(Ordering::SeqCst) {
                return;
            }
            if count == 0 || to.write_all(&buffer[..count]).is_err() {
                return self.cut();
            }
        }
    }

    fn cut(&self) {
        let _ = self.client.shutdown(Shutdown::Both);
        let _ = self.server.shutdown(Shutdown::Both);
    }
}
