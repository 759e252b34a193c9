use std::mem::ManuallyDrop;

use serde_json::{Value, json};
use shadow_domain::{clock::SystemClock, store::Clock};
use shadow_fake_github::{APP_ID, Fault, TOKEN_USER};
use shadow_fake_slack::{FakeSlack, SECRET_PATH};

use super::assert_says;
use crate::{Said, Stack};

const CREATE: &str = "Create GitHub App";

async fn json_secret(stack: &Stack, output: &str) -> Value {
    serde_json::from_str(&stack.secret(output).await).unwrap()
}

async fn given(stack: &Stack, arguments: &str, input: &str) -> Said {
    stack.start_shadow(arguments, input).await.end().await
}

fn text(page: &Value) -> &str {
    page["text"].as_str().unwrap()
}

pub async fn the_browser_makes_an_app(stack: &Stack) {
    let mut setup = stack.start_shadow("setup --no-browser", "").await;
    let url = setup.url().await;
    let (origin, state) = url.split_once("/?state=").unwrap();
    for stranger in ["/", "/?state=wrong", "/created?code=1", "/created?code=1&state=wrong"] {
        let answer = stack.emulator.http.get(format!("{origin}{stranger}")).send().await.unwrap();
        assert_eq!(answer.status(), 403, "{stranger}");
        assert!(!answer.text().await.unwrap().contains(state));
    }
    assert_eq!(stack.github.count("POST", "/conversions"), 0);

    let pages = stack.browse(&url, &["in the organization acme", CREATE, "Install the App"]).await;
    let said = setup.end().await;

    let install = format!("{}/apps/shadow/installations/new", stack.github.api_url());
    assert_says(text(&pages[0]), "It will be private");
    assert_eq!(pages[3]["url"], install);
    said.expect(0, &["ssh -N -L", "Created the App shadow", &install]);
    let (app, credential) = (stack.github.app(), json_secret(stack, "GitHubSecretName").await);
    let [manifest] = &app.registered[..] else { panic!("one App, not {:?}", app.registered) };
    let least = json!({
        "checks": "write", "issues": "write", "pull_requests": "write",
        "contents": "read", "merge_queues": "read", "metadata": "read", "statuses": "read",
    });
    assert_eq!((&manifest["default_permissions"], &manifest["public"], &*app.owner), (&least, &json!(false), "acme"));
    assert_eq!(app.webhook_url.as_deref(), Some(stack.output("WebhookUrl")));
    assert_eq!(app.webhook_secret, Some(stack.secret("WebhookSecretName").await));
    assert_eq!(credential["app_id"], APP_ID);
    let shown = Said { code: 0, text: format!("{}{pages:?}", said.text) };
    shown.hides(&app.webhook_secret.unwrap());
    shown.hides(credential["private_key"].as_str().unwrap().lines().nth(2).unwrap());
}

pub async fn a_second_run_mends(stack: &Stack) {
    let before = (stack.secret("GitHubSecretName").await, stack.secret("WebhookSecretName").await);
    stack.github.edit_app(|app| app.webhook_secret = Some("typed by hand".into()));
    stack.github.edit_app(|app| app.webhook_url = Some("https://old.example/webhook".into()));
    stack.github.record_delivery("refused", 401, SystemClock.now());

    let said = stack.shadow("setup --no-browser").await;

    said.expect(0, &["already uses the App shadow", "from https://old.example", "Install it on acme/*"]);
    said.hides(&before.1);
    let app = stack.github.app();
    assert_eq!((app.registered.len(), app.redelivered), (1, vec!["refused".to_string()]));
    assert_eq!(
        (app.webhook_url.as_deref(), app.webhook_secret.as_ref()),
        (Some(stack.output("WebhookUrl")), Some(&before.1))
    );
    assert!((stack.secret("GitHubSecretName").await, stack.secret("WebhookSecretName").await) == before);
}

pub async fn slack_is_set_without_a_message(stack: &Stack) {
    // The probe is no message on purpose, which dropping the fake would count as a fault. The doctor needs it later.
    let slack = ManuallyDrop::new(FakeSlack::start().await);
    let url = slack.url();
    for (arguments, input) in [("setup --slack", format!("{url}\n")), ("setup --slack --for Acme/*", url.into())] {
        let said = given(stack, arguments, &input).await;
        said.expect(0, &["Stored the Slack webhook"]);
        said.hides(SECRET_PATH);
    }
    let dead = given(stack, "setup --slack", &format!("{url}-revoked")).await;
    dead.expect(2, &["nothing was changed", "404"]);
    dead.hides(SECRET_PATH);
    given(stack, "setup --slack", "#reviews").await.expect(2, &["starts with https://"]);
    assert_eq!(json_secret(stack, "SlackSecretName").await, json!({"url": url, "repositories": {"acme/*": url}}));

    stack.shadow("setup --no-slack").await.expect(0, &[]);

    assert_eq!(json_secret(stack, "SlackSecretName").await, json!({"repositories": {"acme/*": url}}));
    assert_eq!((slack.attempts(), slack.messages().len()), (2, 0));
}

pub async fn a_key_is_tried_before_it_is_stored(stack: &Stack) {
    let key = async || json_secret(stack, "GitHubSecretName").await["private_key"].as_str().unwrap().trim().to_owned();
    let (old, new) = (key().await, stack.github.replace_key());
    stack.shadow("doctor").await.expect(3, &["401", "shadow setup --key"]);

    given(stack, "setup --key", &new.replace('\n', "\r\n")).await.expect(0, &["delete the old key"]);

    given(stack, "setup --key", &old).await.expect(2, &["nothing was changed", "401"]);
    given(stack, "setup --key", "a note").await.expect(2, &["nothing was changed", "PEM"]);
    given(stack, "setup --key", "").await.expect(2, &["held no private key"]);
    assert!(key().await == new.trim());
}

pub async fn a_token_needs_a_plain_webhook(stack: &Stack) {
    let (token, secret) = (stack.github.token(), stack.secret("WebhookSecretName").await);

    let said = given(stack, "setup --token", &format!("{token}\n")).await;

    said.expect(0, &[TOKEN_USER, stack.output("WebhookUrl"), "--print-webhook-secret"]);
    said.hides(&token);
    said.hides(&secret);
    given(stack, "setup --token", "mistyped").await.expect(2, &["nothing was changed"]);
    stack.shadow("setup --no-browser").await.expect(0, &["already uses a token"]);
    assert_eq!(json_secret(stack, "GitHubSecretName").await, json!({"token": token}));
    assert!(stack.shadow("setup --print-webhook-secret").await.text == format!("{secret}\n"));
}

pub async fn a_failed_registration_changes_nothing(stack: &Stack) {
    let before = stack.secret("GitHubSecretName").await;
    stack.github.fail(Fault::status(502).on("POST", "/conversions"));
    let mut setup = stack.start_shadow("setup --new-app --no-browser", "").await;

    let pages = stack.browse(&setup.url().await, &["in my own account", CREATE]).await;

    let said = setup.end().await;
    said.expect(3, &["502", "--app-id ID --key"]);
    said.hides(pages[2]["url"].as_str().unwrap().split(['=', '&']).nth(1).unwrap());
    assert_says(text(&pages[2]), "That did not work");
    assert!(stack.secret("GitHubSecretName").await == before);
}

pub async fn several_owners_get_a_public_app(stack: &Stack) {
    let mut setup = stack.start_shadow("setup --new-app --org acme --no-browser", "").await;

    let pages = stack.browse(&setup.url().await, &["in the organization acme", CREATE]).await;

    setup.end().await.expect(0, &["Install it on acme/*, globex/shop"]);
    assert_says(text(&pages[0]), "It will be public");
    assert_eq!(stack.github.app().registered[0]["public"], true);
    let paths: Vec<_> = stack.github.requests().into_iter().map(|request| request.path).collect();
    assert!(paths.contains(&"/organizations/acme/settings/apps/new".into()));
    assert!(paths.last().unwrap().starts_with("/api/v3/app-manifests/"), "{paths:?}");
}

pub async fn a_new_webhook_secret_reaches_both_sides(stack: &Stack) {
    let (old, repo) = (stack.secret("WebhookSecretName").await, stack.github.add_repo("stranger/shop"));
    let event = repo.issue_event(repo.open_issue("alice", "Hello", "Anyone there?"), "opened");
    assert_eq!(stack.post(&event, &old).await.0, 200);
    stack.github.record_delivery("meanwhile", 401, SystemClock.now());

    let said = stack.shadow("setup --rotate-webhook-secret").await;

    let new = stack.secret("WebhookSecretName").await;
    said.expect(0, &["Asked again for 1 event"]);
    said.hides(&new);
    assert_eq!(stack.github.app().webhook_secret.as_ref(), Some(&new));
    assert_eq!((stack.post(&event, &old).await.0, stack.post(&event, &new).await.0), (401, 200));
}
