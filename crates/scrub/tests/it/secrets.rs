//! What must go, and how much of the text around it stays.

use changegraph_scrub::scrub;

use crate::fakes::{hex, mixed, pem, tokens};

/// Puts `secret` at the `§` of each template and expects the marker of `rule` there, and only there.
#[track_caller]
fn check(rule: &str, secret: &str, templates: &[&str]) {
    let wrong: Vec<_> = templates
        .iter()
        .map(|template| (template, scrub(&template.replace('§', secret)).into_owned()))
        .filter(|(template, got)| *got != template.replace('§', &format!("[redacted:{rule}]")))
        .collect();
    assert!(wrong.is_empty(), "{rule}, {secret}: {wrong:#?}");
}

#[test]
fn vendor_tokens_in_any_surroundings() {
    let templates = [
        "§",
        "Rotate § today.",
        "failed with §.",
        "§ §",
        "('§')",
        "é§é",
        r"first\n§\nthird",
        "q%3D§%26",
        "\x1b[31m§\x1b[0m",
        "TOKEN=§",
        r#"{"api_key":"§"}"#,
        "Authorization: Bearer §",
        "https://example.com/?token=§&page=2",
        "[redacted:§]",
    ];
    for (rule, token) in tokens() {
        check(rule, &token, &templates);
    }
}

#[test]
fn keys_known_by_their_place() {
    check(
        "aws-secret-key",
        &(mixed(38) + "/+"),
        &["aws_secret_access_key = §", r#""SecretAccessKey": "§""#],
    );
    check(
        "azure-key",
        &(mixed(86) + "=="),
        &["AccountName=shop;AccountKey=§;EndpointSuffix=example"],
    );
    check("sentry-dsn", &hex(32), &["https://§@o1.ingest.sentry.example/42"]);
    check(
        "slack-webhook",
        &format!("T01/B02/{}", mixed(24)),
        &["POST https://hooks.slack.com/services/§ 404"],
    );
    check("discord-webhook", &mixed(68), &["https://discord.com/api/webhooks/123/§"]);
    check("vercel-deploy-hook", &mixed(10), &["/v1/integrations/deploy/prj_abc123/§"]);

    let pair = format!("AKIA{},{}", mixed(16).to_uppercase(), mixed(40));
    assert_eq!(scrub(&pair), "[redacted:aws-key-id],[redacted:aws-secret-key]");
}

#[test]
fn private_keys_whole_or_cut() {
    let pem = pem();
    let encrypted = [&pem[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", "", &pem[1]];
    for separator in ["\n", "\r\n", r"\n", r"\\n", " ", "\n+", "\\n\" +\n  \""] {
        for lines in [&pem[..], &pem[..3], &pem[2..]] {
            check("private-key", &lines.join(separator), &["§", "bad key: § (code 7)"]);
        }
    }
    check("private-key", &encrypted.join("\n"), &["§"]);
    check("private-key", &format!("{}\nMIIE", pem[0]), &["§"]);
    check("private-key", &format!("{}\nabc\ndef\n{}", pem[0], pem[5]), &["§ and §"]);
}

#[test]
fn credentials_in_urls() {
    let templates = [
        "postgres://app:§@db.internal:5432/shop",
        "redis://:§@cache:6379",
        "amqp://app:§@broker",
        "https://ada@example.com:§@example.com/node_modules/@scope/x",
        "https://ada:§@example.com/?to=bob@example.org",
        "connect('mysql://root:§@localhost') failed",
        r"https:\/\/ada:§@example.com\/x",
        "postgres://app:§@[::1]/shop",
    ];
    for password in
        ["hunter2", "swordfish", "p@ss", "p@ss/w#r?d", "a:b", "12345", "pä%40ss!", "/x9+k="]
    {
        check("url-credentials", password, &templates);
    }
    check("url-credentials", &hex(40), &["https://§@example.com/a/b.git", "https://§@example.com"]);
    check("url-credentials", &(hex(40) + ":x-oauth-basic"), &["https://§@example.com/a"]);
    check("url-credentials", "hunter2", &["app:§@tcp(db:3306)/shop", "curl -u ada:§ example.com"]);
}

#[test]
fn query_parameters() {
    check("query-parameter", "abc", &["/login?user=ada&password=§&next=/", "/cb#access_token=§"]);
    check(
        "query-parameter",
        &mixed(20),
        &["/maps?key=§", "/blob?sv=1&amp;sig=§", "/cb?code=§&state=1", "/f?X-Amz-Signature=§"],
    );
}

#[test]
fn headers() {
    let templates = [
        "Authorization: Bearer §",
        "{'authorization': 'Token §', 'accept': '*/*'}",
        "sent bearer §.",
        r#"headers.set("Proxy-Authorization", "Basic §")"#,
    ];
    check("authorization", &mixed(12), &templates);
    check("authorization", "YWRhOmh1bnRlcjI=", &["got Basic § instead"]);
    check("authorization", r#"username="ada", response="6629fae4""#, &["Authorization: Digest §"]);
    check("cookie", "sid=abc123; theme=dark", &["Cookie: §\nHost: x", r#"{"set-cookie": ["§"]}"#]);
}

#[test]
fn assignments_of_any_value() {
    let templates = [
        "DB_PASSWORD=§",
        "export PGPASSWORD=§ && psql",
        "login failed: password=§ user=ada",
        "Server=db;Pwd=§;Database=shop",
        "db:\n  password: §\n  port: 5432",
        "  POSTGRES_PASSWORD: §",
        r#"{"client_secret": "§", "id": 1}"#,
        r#"{\"password\":\"§\"}"#,
        "const apiKey = '§';",
        "const password: string = `§`",
        r#"const SECRET: &str = "§";"#,
        r#"secret := "§""#,
        "'password' => '§',",
        r#"os.environ["API_KEY"] = "§""#,
        "SECRET_KEY = b'§'",
        "process.env.JWT_SECRET || '§'",
        "if (password === '§') {",
        "password: \"§",
        "--password=§",
        "psql --password § --host db",
        "<password>§</password>",
        "secret: >-\n  §\nport: 1",
        r#"log("failed for password='§'")"#,
        r#"don't use password='§'"#,
    ];
    for value in
        ["hunter2", "swordfish", "Tr0ub4dor&3", "p@ssw0rd!", "correct-horse-battery", "123456"]
    {
        check("assignment", value, &templates);
    }
    check("assignment", r#"correct \"horse\" battery"#, &[r#"passphrase = "§";"#]);
    for value in
        ["Pa$$word", "Summer(2024", "my.pass123", "!Secret99", "changeMe", "$2b$10$abcdefgh"]
    {
        check("assignment", value, &["DB_PASSWORD=§", "password=§ user=ada", "password: '§'"]);
    }
}

#[test]
fn assignments_of_opaque_values() {
    let templates = [
        "token = §",
        "Invalid token: §",
        "VERCEL_TOKEN=§",
        "deploy --token § now",
        "x-api-key: §",
        "Authorization: §",
        "SENTRY_KEY=§",
        "secret_key_base: §",
        "API_KEY_PROD=§",
        "_authToken=§",
        "const token =\n  '§';",
        "headers.set('x-api-key', '§')",
        "connect(password=§, port=1)",
        "Incorrect API key provided: §.",
        "Invalid API key: §",
        "request failed for token §",
        "user.setPassword(\"§\")",
        "rotate the password to § tonight",
        "the secret is '§'",
    ];
    let uuid = "123e4567-e89b-42d3-a456-426614174000".to_owned();
    for value in [mixed(24), mixed(300), "qZkXwRbTnYpLmVcDsAeF".to_owned()] {
        check("assignment", &value, &templates);
    }
    for value in [hex(40), uuid] {
        check("assignment", &value, &templates[..13]);
    }
}

#[test]
fn nul_becomes_the_replacement_character() {
    assert_eq!(scrub("a\0b"), "a\u{FFFD}b");
}
