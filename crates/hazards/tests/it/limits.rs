use crate::hazards;

fn edited(path: &str, text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old));
    hazards(&[(path, text, &text.replacen(old, new, 1))]).join("; ")
}

const POD: &str = "resources:\n  limits:\n    memory: 1Gi\nport: 8080\n";

#[test]
fn a_lowered_limit_has_its_line_and_both_values() {
    let two = format!("{POD}---\n{}", POD.replace("1Gi", "256Mi"));
    for (path, text, old, new, expected) in [
        ("k8s/api.yaml", POD, "1Gi", "256Mi", "3 Lowers resources.limits.memory from 1Gi to 256Mi"),
        (
            "k8s/all.yaml",
            &two,
            "1Gi",
            "256Mi",
            "3 Lowers resources.limits.memory from 1Gi to 256Mi",
        ),
        (
            ".env.production",
            "A=1\nDB_POOL_SIZE=20",
            "20",
            "2",
            "2 Lowers DB_POOL_SIZE from 20 to 2",
        ),
        (
            "nginx.conf",
            "http {\n  proxy_read_timeout 60s;\n}",
            "60s",
            "5s",
            "2 Lowers http.proxy_read_timeout from 60s to 5s",
        ),
        (
            "main.tf",
            "variable \"timeout\" {\n  default = 30\n}",
            "30",
            "3",
            "2 Lowers variable.timeout.default from 30 to 3",
        ),
        (
            "Dockerfile",
            "ENV JAVA_OPTS=-Xmx2g",
            "2g",
            "512m",
            "1 Lowers ENV.JAVA_OPTS from 2g to 512m",
        ),
        (
            "vercel.json",
            "{\n  \"maxDuration\": 60\n}",
            "60",
            "10",
            "2 Lowers maxDuration from 60 to 10",
        ),
        ("Dockerfile", "CMD serve --port 80 --timeout 60", "60", "6", "1 Lowers CMD from 60 to 6"),
        ("shop/settings.py", "TIMEOUT = 30", "30", "3", "1 Lowers TIMEOUT from 30 to 3"),
        ("app.yaml", "POOL_PASSWORD: 98765", "98765", "12345", "1 Lowers POOL_PASSWORD"),
    ] {
        assert_eq!(edited(path, text, old, new), expected);
    }
}

#[test]
fn other_numbers_and_other_stages_are_no_hazard() {
    for (path, old, new) in [
        ("k8s/api.yaml", "1Gi", "2048Mi"),
        ("k8s/api.yaml", "8080", "80"),
        ("k8s/values-staging.yaml", "1Gi", "256Mi"),
        (".github/workflows/ci.yml", "1Gi", "256Mi"),
        ("tests/pod.yaml", "1Gi", "256Mi"),
    ] {
        assert_eq!(edited(path, POD, old, new), "", "{path}");
    }
}

#[test]
fn a_unit_that_is_unclear_or_another_stages_section_is_no_hazard() {
    assert_eq!(edited("Dockerfile", "CMD serve --port 8080 --timeout 60", "8080", "80"), "");
    assert_eq!(edited("app.yaml", "timeout: 60", "60", "5m"), "");
    assert_eq!(edited("config/database.yml", "test:\n  pool: 20", "20", "5"), "");
}

#[test]
fn a_limit_is_followed_into_a_renamed_file() {
    let smaller = POD.replace("1Gi", "256Mi");
    let files = [("k8s/api.yaml", "", &*smaller), ("k8s/pod.yaml", POD, "")];
    assert_eq!(hazards(&files), ["3 Lowers resources.limits.memory from 1Gi to 256Mi"]);
}

#[test]
fn two_limits_on_one_line_are_two_hazards() {
    let (before, after) = ("limits: {memory: 1Gi, cpu: 2}", "limits: {memory: 256Mi, cpu: 1}");
    assert_eq!(hazards(&[("k8s/api.yaml", before, after)]).len(), 2);
}
