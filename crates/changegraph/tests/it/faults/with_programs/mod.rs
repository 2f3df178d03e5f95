#[cfg(target_os = "linux")]
mod disks;
mod pgbouncer;
