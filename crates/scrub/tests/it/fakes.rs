//! Fake secrets, assembled at run time so that scanners do not flag the repository.

fn cycle(alphabet: &str, len: usize) -> String {
    alphabet.chars().cycle().take(len).collect()
}

pub(crate) fn mixed(len: usize) -> String {
    cycle("q7Zk2Xw9Rb4Tn", len)
}

pub(crate) fn hex(len: usize) -> String {
    cycle("3fa91c07be5d2", len)
}

pub(crate) fn jwt() -> String {
    format!("eyJ{}.eyJ{}.{}-_x", mixed(17), mixed(60), mixed(40))
}

/// The lines of a private key, with its header and footer.
pub(crate) fn pem() -> Vec<String> {
    let armour = |edge: &str| format!("-----{edge} RSA {} KEY-----", "PRIVATE");
    let full = format!("{}+/{}", mixed(30), mixed(32));
    vec![armour("BEGIN"), full.clone(), full.clone(), full, mixed(6) + "==", armour("END")]
}

/// Tokens that are secret wherever they stand, each with the rule that names it.
pub(crate) fn tokens() -> Vec<(&'static str, String)> {
    let upper = |len| mixed(len).to_uppercase();
    [
        ("age-key", "AGE-SECRET-KEY-1", upper(58)),
        ("anthropic-key", "sk-ant-api03-", mixed(95)),
        ("atlassian-token", "ATATT", mixed(180)),
        ("aws-key-id", "AKIA", upper(16)),
        ("aws-key-id", "ASIA", upper(16)),
        ("azure-client-secret", "abc8Q~", mixed(34)),
        ("changegraph-token", "cg_", mixed(40) + "-_-"),
        ("changegraph-token", "cg_", "a".repeat(43)),
        ("databricks-token", "dapi", hex(32)),
        ("digitalocean-token", "dop_v1_", hex(64)),
        ("docker-token", "dckr_pat_", mixed(27)),
        ("doppler-token", "dp.st.prd.", mixed(43)),
        ("encoded-pem", "LS0tLS1CRUdJTi", mixed(200)),
        ("fireworks-key", "fw_", mixed(24)),
        ("github-token", "ghp_", mixed(36)),
        ("github-token", "gho_", mixed(16)),
        ("github-token", "ghs_", mixed(36)),
        ("github-token", "ghs_12345_", jwt()),
        ("github-token", "github_pat_", mixed(22) + "_" + &mixed(59)),
        ("gitlab-token", "glpat-", mixed(27) + ".01." + &mixed(9)),
        ("google-key", "AIza", mixed(35)),
        ("google-oauth", "ya29.", mixed(120)),
        ("google-oauth", "GOCSPX-", mixed(28)),
        ("grafana-token", "glsa_", mixed(32) + "_" + &hex(8)),
        ("groq-key", "gsk_", mixed(52)),
        ("hugging-face-token", "hf_", mixed(34)),
        ("jwt", "", jwt()),
        ("linear-key", "lin_api_", mixed(40)),
        ("mailchimp-key", "", hex(32) + "-us14"),
        ("netlify-token", "nfp_", mixed(36)),
        ("new-relic-key", "NRAK-", upper(27)),
        ("notion-token", "ntn_", mixed(46)),
        ("npm-token", "npm_", mixed(36)),
        ("openai-key", "sk-", mixed(48)),
        ("openai-key", "sk-proj-", mixed(70) + "_-" + &mixed(70)),
        ("planetscale-token", "pscale_pw_", mixed(43)),
        ("posthog-key", "phx_", mixed(43)),
        ("pypi-token", "pypi-Ag", mixed(150)),
        ("replicate-token", "r8_", mixed(37)),
        ("rubygems-key", "rubygems_", hex(48)),
        ("sendgrid-key", "SG.", mixed(22) + "." + &mixed(43)),
        ("sentry-token", "sntrys_", format!("eyJ{}==_{}+/", mixed(90), mixed(41))),
        ("sentry-token", "sntryu_", hex(64)),
        ("shopify-token", "shpat_", hex(32)),
        ("slack-token", "xoxb-", format!("1234-5678-{}", mixed(24))),
        ("stripe-key", "sk_live_", mixed(24)),
        ("stripe-key", "rk_test_", mixed(99)),
        ("supabase-key", "sb_secret_", mixed(31)),
        ("telegram-token", "123456789:AA", mixed(33)),
        ("twilio-key", "SK", hex(32)),
        ("vault-token", "hvs.", mixed(90)),
        ("vercel-token", "vcp_", mixed(56)),
        ("webhook-secret", "whsec_", mixed(32)),
        ("xai-key", "xai-", mixed(80)),
    ]
    .into_iter()
    .map(|(rule, prefix, body)| (rule, format!("{prefix}{body}")))
    .collect()
}
