use shadow_domain::{
    ErrorKind, Result,
    finding::Severity,
    settings::{Environment, Loaded, PathPatterns, Settings, SettingsFile},
};

const PLAIN: &str =
    "bot:\n  name: argus\n  dry_run: true\n  max_replies: 5\nreview:\n  block_on: high\n  ignore:\n    - größe/\n";

fn load(bytes: impl AsRef<[u8]>, variables: &[(&str, &str)]) -> Result<Loaded> {
    let environment: Environment = variables.iter().copied().collect();
    Settings::load(&environment, Some(&SettingsFile::new(".shadow.yml", bytes.as_ref())))
}

#[test]
fn every_way_to_save_or_spell_a_file_gives_the_same_settings() {
    let expected = load(PLAIN, &[]).unwrap().settings;
    assert_eq!((expected.bot.max_replies, expected.review.block_on), (5, Some(Severity::High)));
    let marked = format!("\u{feff}{PLAIN}");
    let texts = [
        marked.clone(),
        PLAIN.replace('\n', "\r\n"),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace('\n', "  # why\n\n"),
        PLAIN.replace("  ", "    "),
        PLAIN.trim_end().into(),
        format!("%YAML 1.2\n---\n{PLAIN}...\n"),
        format!("{PLAIN}models:\nissues: ~\n"),
        PLAIN.replace("true", "Yes").replace('5', "'5'").replace("high", "HIGH").replace("\n    - ", " "),
        r#"{"bot": {"name": "argus", "dry_run": true, "max_replies": 5}, "review": {"block_on": "high", "ignore": ["größe/"]}}"#.into(),
    ];
    let wide = [u16::to_le_bytes, u16::to_be_bytes].map(|order| marked.encode_utf16().flat_map(order).collect());
    for bytes in texts.map(String::into_bytes).into_iter().chain(wide) {
        let shown = String::from_utf8_lossy(&bytes);
        let loaded = load(&bytes, &[]).unwrap_or_else(|error| panic!("{shown}: {error}"));
        assert_eq!((&loaded.settings, loaded.notices), (&expected, vec![]), "{shown}");
    }
}

#[test]
fn an_empty_file_means_the_defaults() {
    for text in ["", "\n", "# nothing yet\n", "---\n"] {
        assert_eq!(load(text, &[]).unwrap().settings, Settings::load(&Environment::default(), None).unwrap().settings);
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_refused() {
    let deep = format!("bot: {}{}", "[".repeat(5_000), "]".repeat(5_000));
    let large = "# padding\n".repeat(30_000);
    for text in ["bot: [", "bot:\n\tname: x", "- a list", "bot: {}\nbot: {}", "bot: {}\n---\nreview: {}", &deep, &large]
    {
        let error = load(text, &[]).err().unwrap_or_else(|| panic!("{text:.40} was accepted"));
        assert!(error.kind == ErrorKind::Input && error.message.starts_with(".shadow.yml"), "{error}");
    }
}

#[test]
fn a_mistake_costs_only_its_own_key_and_gets_a_notice() {
    let defaults = load("", &[]).unwrap().settings;
    for (text, notice) in [
        ("bot:\n\n  max_replys: 1", ".shadow.yml:3: `bot.max_replys` is no setting; did you mean `max_replies`?"),
        ("bot:\n  max_replies: many", ".shadow.yml:2: `bot.max_replies` is ignored"),
        ("dry_run: true", "did you mean `bot.dry_run`?"),
        ("review: {dry_run: true}", "did you mean `bot.dry_run`?"),
        ("bot: 3", "`bot` is ignored"),
        ("operator: {verify: false}", "`operator` is no setting"),
        ("bot: {name: 'a-->b'}", "`bot.name` takes"),
        ("codebase: {src_dir: [/etc, ../up]}", "outside the repository"),
        ("review: {min_confidence: 11}", "goes from 1 to 10"),
        ("review: {lenses: [securty]}", "`securty` is not one of"),
        ("review: {ignore: ['[']}", "not a path pattern"),
        ("review: {instructions: {'[': Look closely.}}", "not a path pattern"),
        ("review: {lens_models: {securty: some-model}}", "`securty` is not one of"),
    ] {
        let loaded = load(text, &[]).unwrap();
        assert!(loaded.notices.first().is_some_and(|first| first.contains(notice)), "{text}: {:?}", loaded.notices);
        assert_eq!(loaded.settings, defaults, "{text}");
    }
}

#[test]
fn the_environment_beats_the_file_which_beats_the_operators_defaults() {
    let variables =
        [("SHADOW_DEFAULTS", "bot: {name: base, language: de}"), ("BOT_MAX_REPLIES", "500"), ("DRY_RUN", "")];
    let Loaded { settings: Settings { bot, .. }, notices } = load(PLAIN, &variables).unwrap();
    assert_eq!((bot.name.as_str(), bot.language.as_str(), bot.max_replies, bot.dry_run), ("argus", "de", 100, true));
    assert_eq!(notices, ["`bot.max_replies` is at most 100; using 100."]);
    assert_eq!(load(PLAIN, &[("BOT_MAX_REPLIES", "-1")]).unwrap().settings.bot.max_replies, 2);
    assert_eq!(load("", &[("DRY_RUN", "ture")]).err().map(|error| error.kind), Some(ErrorKind::Operator));
}

#[test]
fn models_follow_each_other_and_the_region() {
    let models = load("models: {investigator: big, reporter: small}", &[]).unwrap().settings.models;
    assert_eq!((models.critic.as_str(), models.issue.as_str()), ("big", "small"));
    for (region, prefix) in [("us-west-2", "us."), ("eu-west-1", "eu."), ("ap-south-1", "global.")] {
        assert!(load("", &[("AWS_REGION", region)]).unwrap().settings.models.critic.starts_with(prefix));
    }
}

#[test]
fn patterns_read_as_in_gitignore() {
    for (pattern, hit, miss) in [
        ("*.md", "a/b.md", "a/b.mdx"),
        ("docs/", "a/docs/b.py", "docs.py"),
        ("/docs", "docs/b.py", "a/docs/b.py"),
        ("./src/*.py", "src/a.py", "src/deep/a.py"),
    ] {
        let patterns = PathPatterns::new(&[pattern]);
        assert!(patterns.matches(hit) && !patterns.matches(miss), "{pattern}");
    }
}
