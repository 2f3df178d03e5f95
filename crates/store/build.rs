fn main() {
    println!("cargo::rerun-if-changed=../../migrations");
    println!("cargo::rerun-if-env-changed=SQLX_OFFLINE_DIR");
    // `DATABASE_URL` selects the service's database, and must not make a build connect to it.
    // Only `scripts/refresh-sql` checks the queries against a live one.
    let is_refreshing = std::env::var_os("SQLX_OFFLINE_DIR").is_some();
    println!("cargo::rustc-env=SQLX_OFFLINE={}", !is_refreshing);
}
