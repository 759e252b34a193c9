use serde_json::{Value, json};
use shadow_domain::{settings::Environment, store::Secrets};
use shadow_fake_github::{ACTIONS_BOT, BOT, TOKEN_USER};

use super::*;

struct OneSecret(Mutex<Option<String>>);

#[async_trait]
impl Secrets for OneSecret {
    async fn get(&self, _: &str) -> Result<Option<String>> {
        Ok(self.0.lock().unwrap().clone())
    }
}

fn token_requests(rig: &Rig) -> Vec<Value> {
    let requests = rig.fake.requests().into_iter();
    requests.filter(|request| request.matches("POST", "/access_tokens")).map(|request| request.body).collect()
}

#[test]
fn a_secret_holds_an_app_or_a_token_and_is_never_printed() {
    let app = Credential::App { app_id: 12, private_key: "hidden\nkey".into() };
    assert_eq!(Credential::parse(r#"{"app_id": 12, "private_key": "hidden\nkey"}"#).unwrap(), app);
    assert_eq!(Credential::parse(r#"{"app_id": "12", "private_key": "hidden\\nkey"}"#).unwrap(), app);
    let token = Credential::parse(r#"{"token": "hidden\n"}"#).unwrap();
    assert_eq!(token, Credential::Token("hidden".into()));
    assert_eq!(format!("{app:?} {token:?}"), "App(12) Token");
    for bad in ["", "{}", "hidden", "[]", r#"{"token": ""}"#, r#"{"app_id": "hidden", "private_key": "hidden"}"#] {
        let error = Credential::parse(bad).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Operator);
        assert!(error.message.contains(r#""private_key" (the App's PEM file), or only "token""#), "{error}");
        assert!(!error.message.contains("hidden"), "{error}");
    }
}

#[tokio::test]
async fn tokens_are_narrowed_to_one_repository_and_never_write_contents() {
    let rig = Rig::new().await;
    rig.fake.grant("contents", "write");
    rig.fake.grant("administration", "write");
    rig.app().reader(&widgets()).await.unwrap();
    rig.app().writer(&widgets()).await.unwrap();
    let asked = |level| {
        json!({"repositories": ["widgets"], "permissions": {
            "contents": "read", "metadata": "read", "statuses": "read",
            "checks": level, "issues": level, "pull_requests": level,
        }})
    };
    assert_eq!(token_requests(&rig), [asked("read"), asked("write")]);
}

#[tokio::test]
async fn a_warm_connector_asks_for_nothing_until_its_token_is_old_or_dead() {
    let rig = Rig::new().await;
    let github = rig.app();
    for _ in 0..2 {
        assert_eq!(github.writer(&widgets()).await.unwrap().actor().await.unwrap(), BOT);
    }
    assert_eq!(rig.fake.requests().len(), 2);

    let client = github.writer(&widgets()).await.unwrap();
    rig.clock.sleep(Duration::from_secs(50 * 60)).await;
    client.pull(1).await.unwrap();
    assert_eq!(token_requests(&rig).len(), 2);

    rig.fake.expire_tokens();
    client.comment(1, "Hello").await.unwrap();
    assert_eq!((token_requests(&rig).len(), rig.repo.comments(1).len()), (3, 1));
}

#[tokio::test]
async fn each_owner_has_its_own_installation() {
    let rig = Rig::new().await;
    let other = rig.fake.add_repo("globex/widgets");
    other.open_issue("bob", "Elsewhere", "");
    other.make_private();
    let github = rig.app();
    assert!(github.reader(&widgets()).await.unwrap().issue(1).await.unwrap().is_pull);
    let reader = github.reader(&"Globex/Widgets".parse().unwrap()).await.unwrap();
    assert_eq!(reader.issue(1).await.unwrap().title, "Elsewhere");
    assert!(reader.repository().await.unwrap().private);
}

#[tokio::test]
async fn a_missing_permission_fails_only_the_call_that_needs_it() {
    let rig = Rig::new().await;
    rig.fake.revoke("checks");
    rig.repo.add_check("topic", "unseen", Some("success"));
    rig.repo.add_status("topic", "seen", "success");
    let client = rig.client().await;
    assert_eq!(kind(client.write_check(None, "run", &rig.check(None)).await), ErrorKind::Forbidden);
    assert_eq!(client.ci(&rig.head).await.unwrap().iter().map(|check| &check.name).collect::<Vec<_>>(), ["seen"]);
    client.review(1, &rig.head, "Review", &[on_line(None, 5)]).await.unwrap();
}

#[tokio::test]
async fn mistakes_in_the_set_up_are_the_operators() {
    let rig = Rig::new().await;
    let Credential::App { app_id, private_key } = Credential::parse(&rig.fake.app_secret_json()).unwrap() else {
        panic!("an App")
    };
    rig.repo.uninstall_app();
    for (github, words) in [
        (rig.app(), "not installed on acme/widgets"),
        (rig.connector(Credential::App { app_id: 1, private_key }), "401"),
        (rig.connector(Credential::App { app_id, private_key: "junk".into() }), "not an RSA key"),
        (GitHub::new("no address", Credential::Token("t".into()), rig.clock.clone()), "not a GitHub API address"),
    ] {
        let error = github.reader(&widgets()).await.err().unwrap();
        assert!(error.kind == ErrorKind::Operator && error.message.contains(words), "{error:?}");
    }
    for token in ["wrong", "two\nlines"] {
        assert_eq!(kind(rig.token_client(token.into()).await.pull(1).await), ErrorKind::Operator);
    }
}

#[tokio::test]
async fn a_secret_that_is_filled_in_or_changed_is_picked_up() {
    let rig = Rig::new().await;
    let secret = Arc::new(OneSecret(Mutex::new(None)));
    let mut environment = Environment::from_iter([("SHADOW_GITHUB_API_URL", rig.fake.api_url())]);
    assert_eq!(kind(GitHub::deployed(&environment, secret.clone(), rig.clock.clone())), ErrorKind::Operator);
    environment.set("SHADOW_GITHUB_SECRET_ID", "shadow/github");
    let github = GitHub::deployed(&environment, secret.clone(), rig.clock.clone()).unwrap();
    assert!(github.reader(&widgets()).await.err().unwrap().message.starts_with("shadow/github: "));
    for (json, actor) in [(rig.fake.app_secret_json(), BOT), (rig.fake.token_secret_json(), TOKEN_USER)] {
        *secret.0.lock().unwrap() = Some(json);
        assert_eq!(github.reader(&widgets()).await.unwrap().actor().await.unwrap(), actor);
    }
}

#[tokio::test]
async fn a_workflows_token_acts_as_the_actions_bot_unless_an_actor_is_named() {
    let rig = Rig::new().await;
    assert_eq!(rig.token_client(rig.fake.actions_token()).await.actor().await.unwrap(), ACTIONS_BOT);
    let named = rig.connector(Credential::Token(rig.fake.actions_token())).with_actor(Some("mine[bot]".into()));
    assert_eq!(named.reader(&widgets()).await.unwrap().actor().await.unwrap(), "mine[bot]");
    assert_eq!(rig.fake.count("GET", "/user"), 1);
}

#[tokio::test]
async fn enterprise_server_has_its_own_paths() {
    let rig = Rig::new().await;
    let credential = Credential::parse(&rig.fake.app_secret_json()).unwrap();
    let github = GitHub::new(&format!("{}/", rig.fake.enterprise_url()), credential, rig.clock.clone());
    let reader = github.reader(&widgets()).await.unwrap();
    reader.pull(1).await.unwrap();
    reader.resolved_threads(1).await.unwrap();
    let paths: Vec<_> = rig.fake.requests().into_iter().skip(2).map(|request| request.path).collect();
    assert_eq!(paths, ["/api/v3/repos/acme/widgets/pulls/1", "/api/graphql"]);
}
