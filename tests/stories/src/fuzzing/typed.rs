//! What people type, and GitHub's patches of it.

use shadow::remote::ItemUrl;
use shadow_domain::{
    diff::patch_hunks,
    markdown::fenced,
    settings::{Environment, Settings, SettingsFile},
};
use shadow_preflight::command::Command;

use super::*;

const COMMENT: &[&str] = &[
    "/shadow", "/Shadow", "/shadow ", " ", "\n", "\n\n", "\r\n", "\r", "\t", "review", "full", "dismiss", "forget",
    "pause", "> ", "```", "`", "- ", "<pre>", "</pre>", "<!--", "-->", "[a]: b", ":", "?", "é", "ſ", "\\", "&#47;",
];
const PATCH: &[&str] = &["@@ -", "@@ -1,2 +", " +", " @@", ",", "\n", "0", "7", "4294967295", "-", "+", " "];
const URL: &[&str] = &[
    "https://github.com/",
    "https://github.com/a/b/pull/",
    "acme/widgets",
    "/pull/",
    "/issues/",
    "/",
    "..",
    "12",
    "0",
    "+",
    "?",
    "#",
    "%2f",
    "@",
    " ",
];
const YAML: &[&str] = &[
    "review:",
    "bot:",
    "caps:",
    "models:",
    "\n",
    "\n  ",
    " ",
    "name: ",
    "per_run: ",
    "ignore: ",
    "min_confidence: ",
    "max_inline: ",
    "settle_seconds: ",
    "lenses: ",
    "[",
    "]",
    "{",
    "}",
    "&a ",
    "*a",
    "<<: ",
    "!!str ",
    "-1",
    "1e999",
    ".nan",
    ".inf",
    "99999999999999999999",
    "\"\"",
    "é",
    "~",
    "**/[",
    "---",
];

/// Whatever the file says, a run has settings, and can spend no more than the operator allows.
fn assert_usable(text: &[u8]) {
    let environment = Environment::from_iter([("AWS_REGION", "us-east-1")]);
    let operators = Settings::load(&environment, None).unwrap().settings;
    let (loaded, _) = Settings::load_or_fall_back(&environment, Some(&SettingsFile::new(".shadow.yml", text))).unwrap();
    let Settings { caps, bot, review, operator, .. } = &loaded.settings;
    assert!((0.0..=operators.caps.per_run).contains(&caps.per_run), "{caps:?}");
    assert!((0.0..=operators.caps.per_day).contains(&caps.per_day), "{caps:?}");
    assert!(!bot.name.is_empty() && bot.name.is_ascii() && (1..=10).contains(&review.min_confidence));
    assert_eq!(*operator, operators.operator);
    // Later stages get them from the dossier.
    serde_json::from_str::<Settings>(&shadow_domain::to_json(&loaded.settings)).unwrap();
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_command_starts_a_line_and_is_never_quoted_or_code(text in jumble(COMMENT)) {
        let lines = || text.split(['\n', '\r']);
        if Command::parse("shadow", &text).is_some() {
            prop_assert!(lines().any(|line| line.trim_start().to_ascii_lowercase().starts_with("/shadow")));
        }
        let quoted: String = lines().map(|line| format!("> {line}\n")).collect();
        prop_assert_eq!(Command::parse("shadow", &quoted), None);
        prop_assert_eq!(Command::parse("shadow", &fenced("", &text)), None);
        prop_assert_eq!(Command::parse("shadow", &format!("/shadow pause\n\n{text}")), Some(Command::Pause));
    }

    #[test]
    fn only_a_hunks_header_declares_a_hunk(text in jumble(PATCH), start: u16, count: u8) {
        prop_assert!(patch_hunks(&text).iter().all(|hunk| hunk.new.start <= hunk.new.end));
        let added: String = text.lines().map(|line| format!("+{line}\n")).collect();
        let hunks = patch_hunks(&format!("@@ -1 +{start},{count} @@ {}\n{added}", text.replace('\n', " ")));
        let declared = u32::from(start)..u32::from(start) + u32::from(count);
        prop_assert_eq!(hunks.into_iter().map(|hunk| hunk.new).collect::<Vec<_>>(), [declared]);
    }

    #[test]
    fn a_url_names_one_item_of_one_repository(text in jumble(URL), start in select(&URL[..2])) {
        if let Ok(ItemUrl { repo, number, .. }) = format!("{start}{text}").parse() {
            let is_named = format!("{start}{text}").contains(&format!("/{repo}/"));
            prop_assert!(number > 0 && is_named);
            prop_assert!(repo.name() != ".." && !repo.name().contains(['/', '%', '?', '#']));
        }
    }

    #[test]
    fn any_settings_file_leaves_usable_settings(text in jumble(YAML), section in select(&YAML[..4])) {
        assert_usable(format!("{section}\n  {text}").as_bytes());
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_damaged_settings_file_leaves_usable_settings(damage in damage()) {
        let example = include_str!("../../../../docs/examples/shadow.yml");
        let bare: Vec<&str> = example.lines().filter_map(|line| line.split('#').next()).collect();
        assert_usable(&damaged(bare.join("\n").as_bytes(), damage));
    }
}
