use serde_json::{Value, json};

use crate::harness::{Install, eventually};

#[test]
fn health_exits_with_0_only_while_the_server_is_ready() {
    let install = Install::new();
    let server = install.serve();
    let address = server.url.trim_start_matches("http://").to_owned();
    let ask = || {
        let output = install.run(&["health", &address, "--json"], b"");
        (output.status.code().unwrap(), serde_json::from_slice::<Value>(&output.stdout).unwrap())
    };
    let wait_for = |expected: &str| {
        let (status, answer) = eventually(expected, || {
            Some(ask()).filter(|(_, answer)| answer.to_string().contains(expected))
        });
        (status, answer["ready"].clone())
    };
    assert_eq!(wait_for(r#"{"ready":true}"#), (0, json!(true)));

    let database = install.database_name();
    install.cluster_sql(&format!("ALTER DATABASE {database} ALLOW_CONNECTIONS false"));
    install.cluster_sql(&format!("SELECT pg_terminate_backend(pid, 60000)::text FROM pg_stat_activity WHERE datname = '{database}'"));
    assert_eq!(wait_for("it answered 503"), (1, json!(false)));

    drop(server);
    assert_eq!(wait_for("Connection refused"), (1, json!(false)));
}

#[test]
fn health_refuses_what_is_not_an_address() {
    let install = Install::with_private_postgres();
    for address in ["http://127.0.0.1:8080", "8080", ":8080", "localhost:http"] {
        let message = install.failure(&["health", address]);
        assert!(message.contains("expected HOST:PORT"), "{message}");
    }
}
