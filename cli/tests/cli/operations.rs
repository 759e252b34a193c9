//! What needs no stack: the offline doctor, the schema, and the commands' first refusals.

use std::{fs, path::Path};

use serde_json::{Value, json};
use shadow_domain::settings::{Environment, Settings, SettingsFile};

use crate::rig::Project;

fn published(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(path)).unwrap()
}

fn schema() -> jsonschema::Validator {
    jsonschema::validator_for(&Project::empty().shadow("schema").json()).unwrap()
}

/// The path of every key that holds a value, not a section.
fn keys(section: &Value, path: &[String]) -> Vec<Vec<String>> {
    match section.as_object().filter(|keys| !keys.is_empty()) {
        Some(entries) => {
            entries.iter().flat_map(|(key, value)| keys(value, &[path, std::slice::from_ref(key)].concat())).collect()
        }
        None => vec![path.into()],
    }
}

fn every_setting() -> Vec<Vec<String>> {
    keys(&json!(Settings::default()), &[]).into_iter().filter(|path| path[0] != "operator").collect()
}

#[test]
fn the_published_schema_is_current() {
    let current = Project::empty().shadow("schema").stdout == published("shadow.schema.json");
    assert!(current, "run: cargo run -- schema > docs/shadow.schema.json");
}

#[test]
fn the_schema_and_the_loader_agree_on_every_keys_type() {
    let values = json!([
        null, true, 0, 1, 5, 2.5, -3, "yes", " Off ", "7", "2.5", "maybe", "HIGH", "low", "Escalate", "spam", "security",
        [], ["spam"], ["security", 3], [["nested"]], {}, {"security": "text"}, {"security": ["a", 1]}, {"security": {}},
    ]);
    let (schema, mut disagreements) = (schema(), Vec::new());
    let unknown = [&["operator", "verify"][..], &["bot", "nmae"], &["bot"], &["review", "only"]];
    for path in every_setting().into_iter().chain(unknown.map(|path| path.iter().map(|key| key.to_string()).collect()))
    {
        for value in values.as_array().unwrap() {
            let document = path.iter().rev().fold(value.clone(), |value, key| json!({ key: value }));
            let file = SettingsFile::new(".shadow.yml", document.to_string().as_bytes());
            let notices = Settings::load(&Environment::default(), Some(&file)).unwrap().notices;
            // A notice with no line corrects a value of the right type, which the schema may or may not refuse.
            let mistyped = notices.iter().any(|notice| notice.starts_with(".shadow.yml:"));
            if (notices.is_empty() || mistyped) && schema.is_valid(&document) == mistyped {
                disagreements.push(format!("{document}: {notices:?}"));
            }
        }
    }
    assert!(disagreements.is_empty(), "{disagreements:#?}");
}

#[test]
fn the_example_shows_every_key_and_loads_with_no_notice() {
    let (project, example) = (Project::empty(), published("examples/shadow.yml"));
    project.write(".shadow.yml", &example);

    let run = project.shadow("doctor --offline");

    assert!(run.code == 0 && run.stdout.contains("(.shadow.yml)") && run.stdout.contains("0 warnings"), "{run:#?}");
    let document: Value = serde_saphyr::from_str(&example).unwrap();
    assert!(schema().is_valid(&document));
    let missing =
        every_setting().into_iter().filter(|path| document.pointer(&format!("/{}", path.join("/"))).is_none());
    assert_eq!(missing.collect::<Vec<_>>(), Vec::<Vec<String>>::new());
}

#[test]
fn the_offline_doctor_warns_of_a_slip_and_fails_on_a_file_that_cannot_be_used() {
    let mut project = Project::new();
    project.variables.push(("PR_CRITIC_PROMPT", "Doubt everything.".into()));
    let clean = project.shadow("doctor --offline");
    assert!(clean.code == 0 && clean.stdout.contains("pr-critic from env:PR_CRITIC_PROMPT"), "{clean:#?}");
    assert_eq!(clean.stdout.matches(" from file:prompts/").count(), 8);
    project.variables.push(("PR_INVESTIGATOR_PROMPT", "Hunt.".into()));
    let inherited = project.shadow("doctor --offline");
    assert!(inherited.stdout.contains("pr-investigator-push from env:PR_INVESTIGATOR_PROMPT"), "{inherited:#?}");

    project.write(".shadow.yaml", "bot:\n  max_replys: 3\n");
    let slip = project.shadow("doctor --offline --repo shop");
    assert!(
        slip.code == 0 && slip.stdout.contains(".shadow.yaml:2") && slip.stdout.contains("max_replies"),
        "{slip:#?}"
    );

    project.commit(".shadow.yml", "bot: [unclosed\n");
    project.git("clone -q --bare . ../bare.git");
    for repo in [".", "../bare.git"] {
        let broken = project.shadow(&format!("doctor --offline --repo {repo}"));
        assert!(broken.code == 2 && broken.stdout.contains("cannot be parsed"), "{broken:#?}");
    }
    assert_eq!(project.shadow("doctor --offline --repo absent").code, 2);
}

#[test]
fn a_missing_region_or_credential_says_what_to_set() {
    let mut project = Project::empty();
    let unused = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    project.variables.push(("AWS_ENDPOINT_URL", format!("http://{}", unused.local_addr().unwrap())));
    let run = project.shadow("pause");
    assert!(run.code == 2 && run.stderr.contains("set AWS_REGION"), "{run:#?}");

    project.variables.push(("AWS_REGION", "eu-west-1".into()));
    let run = project.shadow("doctor");
    assert!(run.code == 3 && run.stdout.contains("no AWS credentials: set AWS_PROFILE"), "{run:#?}");
    for usage in ["--token --key", "--app-id 1", "--for acme/shop", "--slack --for acme"] {
        let run = project.shadow(&format!("setup {usage}"));
        assert!(run.code == 2 && !run.stderr.contains("AWS"), "{run:#?}");
    }
}

#[test]
fn the_forecast_follows_the_months_pace() {
    let (february_2027, day) = (1_801_440_000_i64, 86_400);
    let after = |seconds: i64| shadow::stack::spending::forecast(10.0, february_2027 + seconds);
    assert_eq!([after(0), after(60), after(7 * day), after(14 * day)], [280.0, 280.0, 40.0, 20.0]);
    assert!(after(28 * day - 1) < 10.001);
}
