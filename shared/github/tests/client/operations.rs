//! Calls as the App itself.

use shadow_fake_github::Fault;
use shadow_github::{apps_url, web_url};

use super::*;

#[tokio::test]
async fn only_what_always_failed_for_a_passing_reason_is_redelivered() {
    let rig = Rig::new().await;
    rig.fake.record_delivery("before the window", 503, START - 1);
    let attempts = [
        ("before the window", 503),
        ("outage", 503),
        ("time-out", 0),
        ("wrong secret", 401),
        ("arrived", 202),
        ("arrived later", 500),
        ("arrived later", 202),
        ("refused later", 500),
        ("refused later", 400),
    ];
    attempts.iter().for_each(|(guid, status)| rig.fake.record_delivery(guid, *status, START));

    assert_eq!(rig.app().redeliver_failed(START).await, Ok(2));
    assert_eq!(rig.app().redeliver_failed(START).await, Ok(0));
    assert_eq!(rig.fake.app().redelivered, ["outage", "time-out"]);
}

#[tokio::test]
async fn of_a_check_suite_only_a_re_run_is_redelivered() {
    let rig = Rig::new().await;
    for event in ["check_suite.requested", "check_suite.rerequested", "check_suite.completed"] {
        rig.fake.record_delivery_of(event, event, 503, START);
    }

    assert_eq!(rig.app().redeliver_failed(START).await, Ok(1));
    assert_eq!(rig.fake.app().redelivered, ["check_suite.rerequested"]);
}

#[tokio::test]
async fn a_delivery_gets_three_attempts_and_a_call_asks_for_fifty() {
    let rig = Rig::new().await;
    rig.fake.edit_app(|app| app.redelivery_status = 502);
    (0..110).for_each(|number| rig.fake.record_delivery(&number.to_string(), 503, START));

    let mut asked = Vec::new();
    for _ in 0..6 {
        asked.push(rig.app().redeliver_failed(START).await.unwrap());
    }

    assert_eq!(asked, [50, 50, 50, 50, 10, 10]);
    assert_eq!(rig.app().redeliver_failed(START).await, Ok(0));
    assert_eq!(rig.fake.app().redelivered.iter().filter(|guid| *guid == "0").count(), 2);
}

#[tokio::test]
async fn a_refused_redelivery_does_not_stop_the_rest() {
    let rig = Rig::new().await;
    ["gone", "kept"].iter().for_each(|guid| rig.fake.record_delivery(guid, 503, START));
    rig.fake.fail(Fault::status(422).on("POST", "/attempts"));

    assert_eq!(rig.app().redeliver_failed(START).await, Ok(1));
    assert_eq!(rig.fake.app().redelivered, ["kept"]);
}

#[tokio::test]
async fn without_an_app_nothing_is_redelivered() {
    struct Holding(String);
    #[async_trait]
    impl shadow_domain::store::Secrets for Holding {
        async fn get(&self, _: &str) -> Result<Option<String>> {
            Ok(Some(self.0.clone()))
        }
    }
    let rig = Rig::new().await;
    let holding = |secret| GitHub::from_secret(&rig.fake.api_url(), Arc::new(Holding(secret)), "s", rig.clock.clone());

    assert_eq!(holding("{}".into()).redeliver_failed(START).await, Ok(0));
    assert_eq!(holding(rig.fake.token_secret_json()).redeliver_failed(START).await, Ok(0));
    assert_eq!(kind(holding(r#"{"app_id": 1}"#.into()).redeliver_failed(START).await), ErrorKind::Operator);
    assert!(rig.fake.requests().is_empty());
}

#[test]
fn pages_lie_beside_each_kind_of_api() {
    assert_eq!(web_url("https://api.github.com"), "https://github.com");
    assert_eq!(web_url("https://api.acme.ghe.com/"), "https://acme.ghe.com");
    assert_eq!(
        apps_url("https://api.acme.example/api/v3", Some("a/b"), "new"),
        "https://api.acme.example/organizations/a%2Fb/settings/apps/new"
    );
}
