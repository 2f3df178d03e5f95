use changegraph_lockfiles::Installed;

/// A frame's path, its package's name, a lockfile's name for it, and a near miss.
#[track_caller]
fn check(cases: &[[&str; 4]]) {
    for &[path, name, same, other] in cases {
        let found = Installed::from_frame_path(path);
        let found =
            found.as_ref().map(|package| (package.name(), package.is(same), package.is(other)));
        assert_eq!(found, Some((name, true, false)), "{path}");
    }
}

#[test]
fn javascript() {
    check(&[
        ["node_modules/pg/lib/client.js", "pg", "pg", "pg-pool"],
        ["/app/node_modules/a/node_modules/@s/b/x.js", "@s/b", "@s/b", "a"],
        ["webpack://_N_E/../node_modules/zod/x.js?a1/b", "zod", "zod", "b"],
        ["app:///node_modules/.pnpm/@s+b@1.0.0_a@2/node_modules/@s/b/x.js", "@s/b", "@s/b", "a"],
        ["/app/.yarn/cache/pg-npm-8.0.0-ab-cd.zip/node_modules/pg/x.js", "pg", "pg", "npm"],
        ["node_modules/.prisma/client/index.js", "@prisma/client", "@prisma/client", "client"],
    ]);
}

#[test]
fn python() {
    check(&[
        ["/venv/lib/python3.12/site-packages/yaml/loader.py", "yaml", "PyYAML", "yamllint"],
        ["/usr/lib/python3/dist-packages/six.py", "six", "six", "py"],
        ["site-packages/PIL/Image.py", "PIL", "Pillow", "image"],
        ["site-packages/dateutil/tz.py", "dateutil", "python-dateutil", "tz"],
        ["site-packages/jwt/api.py", "jwt", "PyJWT", "flask-jwt"],
        ["site-packages/psycopg2/pool.py", "psycopg2", "psycopg2-binary", "psycopg"],
        ["site-packages/redis/client.py", "redis", "redis", "django-redis"],
        ["site-packages/sentry_sdk/hub.py", "sentry_sdk", "Sentry.SDK", "sentry"],
        ["site-packages/google/protobuf/x.py", "google.protobuf", "protobuf", "google-auth"],
        [
            "site-packages/google/cloud/pubsub_v1/x.py",
            "google.cloud.pubsub_v1",
            "google-cloud-pubsub",
            "google-cloud-storage",
        ],
    ]);
}

#[test]
fn ruby() {
    check(&[
        [
            "vendor/bundle/ruby/3.3.0/gems/aws-sdk-s3-1.2.0/lib/x.rb",
            "aws-sdk-s3",
            "aws-sdk-s3",
            "aws-sdk",
        ],
        ["/rvm/gems/ruby-3.3.0/gems/http-2-0.11.0-java/lib/x.rb", "http-2", "http-2", "http"],
        [
            "bundler/gems/rails-0a1b2c3d4e5f/activerecord/lib/x.rb",
            "activerecord",
            "rails",
            "actionpack",
        ],
    ]);
}

#[test]
fn go() {
    check(&[
        [
            "/home/a.b/go/pkg/mod/x.io/!azure/sdk@v1.2.0/x.go",
            "x.io/Azure/sdk",
            "x.io/Azure/sdk",
            "x.io/Azure",
        ],
        ["x.io/pgx/v5@v5.1.0/conn/x.go", "x.io/pgx/v5", "x.io/pgx/v4", "x.io/pgxpool"],
        ["gopkg.in/yaml.v3@v3.0.1/x.go", "gopkg.in/yaml.v3", "gopkg.in/yaml.v2", "gopkg.in/yaml2"],
        ["/app/vendor/x.io/pgx/v5/conn/x.go", "x.io/pgx/v5/conn", "x.io/pgx/v5", "x.io/pg"],
    ]);
}

#[test]
fn rust() {
    check(&[
        [
            "/root/.cargo/registry/src/index-0a1b/serde_json-1.0.1/src/de.rs",
            "serde_json",
            "serde-json",
            "serde",
        ],
        [
            "/usr/local/cargo/registry/src/index-0a1b/sha-1-0.9.0-rc.1/src/lib.rs",
            "sha-1",
            "sha-1",
            "sha",
        ],
        [
            ".cargo/git/checkouts/sqlx-0a1b2c3d4e5f6a7b/abc1234/sqlx-core/src/x.rs",
            "sqlx-core",
            "sqlx-core",
            "sqlx-mysql",
        ],
    ]);
}

#[test]
fn php() {
    check(&[
        [
            "/srv/vendor/monolog/monolog/src/Logger.php",
            "monolog/monolog",
            "Monolog/Monolog",
            "monolog",
        ],
        ["/srv/vendor/composer/../a/b/x.php", "a/b", "a/b", "composer/a"],
    ]);
}

#[test]
fn application_code_is_in_no_package() {
    for path in [
        "",
        "src/node_modules.ts",
        "node_modules",
        "node_modules/@scope",
        "node_modules/.bin/next",
        "site-packages/",
        "app/gems/ruby/price.rb",
        "src/vendor/orders/list/page.tsx",
        "internal/vendor/orders/x.go",
        "vendor/autoload.php",
        "resources/views/vendor/mail/html/x.blade.php",
        "registry/src/a/b/c.rs",
        "assets/logo@v2/x.js",
        "pkg/mod/x.go",
    ] {
        assert_eq!(Installed::from_frame_path(path), None, "{path}");
    }
}
