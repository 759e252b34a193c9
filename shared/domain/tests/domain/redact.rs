use proptest::prelude::*;
use shadow_domain::redact::{redact, secrets};

/// In every sample, where the secret part starts.
const TELLTALE: &str = "ZQ7LM2XV";

fn noise(length: usize) -> String {
    "ZQ7LM2XV9RT4".chars().cycle().take(length).collect()
}

fn private_key(header: &str, gap: &str) -> String {
    let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE KEY-----"));
    [begin + header, noise(64), noise(64), noise(12) + "==", end].join(gap)
}

fn samples() -> Vec<(&'static str, String)> {
    let prefixed = [
        ("AWS access key", "AKIA", 16),
        ("AWS secret key", "aws_secret_access_key          = ", 40),
        ("AWS secret key", r#"\"SecretAccessKey\": \""#, 40),
        ("GitHub token", "ghp_", 36),
        ("GitHub token", "github_pat_", 82),
        ("GitLab token", "glpat-", 20),
        ("Anthropic key", "sk-ant-api03-", 90),
        ("OpenAI key", "sk-proj-", 60),
        ("Slack token", "xoxb-1-", 24),
        ("Slack webhook", "https://hooks.slack.com/services/", 40),
        ("Stripe key", "sk_live_", 24),
        ("Azure key", "AccountKey=", 86),
        ("Azure client secret", "abc8Q~", 34),
        ("Google API key", "AIza", 35),
        ("npm token", "npm_", 36),
    ];
    let mut samples: Vec<_> =
        prefixed.map(|(kind, prefix, length)| (kind, format!("{prefix}{}", noise(length)))).into();
    samples.push(("Azure key", format!("{}JQQJ99{}", noise(52), noise(26))));
    samples.push(("JWT", format!("eyJ{0}.eyJ{0}.{0}", noise(20))));
    let gaps = ["\n", "\r\n", "\\n", " ", "\\n\" +\n  \"", "\\n\" .\n  \"", "\n// ", "\n# ", "\n-"];
    samples.extend(gaps.map(|gap| ("private key", private_key("", gap))));
    samples.push(("private key", private_key("\\nProc-Type: 4,ENCRYPTED\\nDEK-Info: AES-128-CBC,00\\n", "\\n")));
    samples
}

#[test]
fn every_kind_is_masked_wherever_it_stands() {
    for (kind, secret) in samples() {
        for (before, after) in [("", ""), ("key = '", "'"), ("é ", " é"), ("log\\n", "\\n"), ("?key%3D", "&")] {
            let text = format!("{before}{secret}{after}");
            assert_eq!(secrets(&text).iter().map(|secret| secret.kind).collect::<Vec<_>>(), [kind], "{text}");
            let masked = redact(&text);
            assert!(!masked.contains(TELLTALE) && masked.starts_with(before) && masked.ends_with(after), "{masked}");
        }
    }
}

#[test]
fn ordinary_code_is_left_alone() {
    let parser = format!("if line == \"-----BEGIN {} KEY-----\" {{ parse(rest) }}", "PRIVATE");
    for text in ["task-0123456789abcdef0123456789abcdef", "aws_secret_access_key = os.environ['KEY']", &parser] {
        assert_eq!(redact(text), text);
    }
}

/// Quadratic work on any of these would not end.
#[test]
fn long_runs_of_near_misses_and_of_hits_end() {
    let header = format!("-----BEGIN {} KEY-----", "PRIVATE");
    let units =
        ["eyJaaaaaaaa-", "sk-", "AKIA", &header, &format!("{header}Comment:"), &format!("{header}{} ", noise(32))];
    for unit in units {
        assert!(!redact(&unit.repeat(300_000 / unit.len())).contains(TELLTALE));
    }
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn lines_keep_their_numbers_and_a_second_pass_changes_nothing(
        parts in prop::collection::vec((prop::sample::select(samples()), ";[a-z \n\"é]{0,9} "), 0..6),
    ) {
        let text: String = parts.into_iter().map(|((_, secret), between)| secret + &between).collect();
        let once = redact(&text);
        prop_assert!(!once.contains(TELLTALE));
        prop_assert_eq!(once.lines().count(), text.lines().count());
        prop_assert_eq!(redact(&once), &*once);
    }
}
