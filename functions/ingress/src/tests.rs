use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use shadow_domain::{
    ErrorKind, EventText, Item, Request, Result, Trigger,
    memory_store::MemoryStore,
    store::{Executions, Secrets},
};

use crate::{Ingress, Response};

const KEY: &str = "shared with GitHub";

struct Hook(Result<Option<String>>);

#[async_trait]
impl Secrets for Hook {
    async fn get(&self, _: &str) -> Result<Option<String>> {
        self.0.clone()
    }
}

#[derive(Default)]
struct Started(Mutex<BTreeMap<String, Request>>);

#[async_trait]
impl Executions for Started {
    async fn start(&self, name: &str, input: String) -> Result<()> {
        assert!(name.len() <= 80 && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)), "{name}");
        let request = Request::parse(&serde_json::from_str(&input).unwrap())?;
        self.0.lock().unwrap().entry(name.into()).or_insert(request);
        Ok(())
    }
}

struct Door {
    ingress: Ingress,
    store: Arc<MemoryStore>,
    started: Arc<Started>,
}

impl Door {
    fn new() -> Self {
        let (store, started) = (Arc::<MemoryStore>::default(), Arc::<Started>::default());
        let ingress = Ingress {
            secrets: Arc::new(Hook(Ok(Some(KEY.into())))),
            blobs: store.clone(),
            executions: started.clone(),
            secret_name: "hook".into(),
            allowed: vec!["ACME/*".into(), "other/two".into()],
        };
        Self { ingress, store, started }
    }

    async fn send(&self, kind: &str, body: &str) -> Response {
        self.send_with(kind, &sign(KEY, body), body).await
    }

    async fn send_with(&self, kind: &str, signature: &str, body: &str) -> Response {
        self.ingress.receive(&[("x-github-EVENT", kind), ("X-HUB-signature-256", signature)], body.as_bytes()).await
    }

    fn requests(&self) -> Vec<Request> {
        self.started.0.lock().unwrap().values().cloned().collect()
    }

    fn text(&self, request: &Request) -> EventText {
        let key = EventText::key(&request.repo, request.event.as_ref().unwrap());
        serde_json::from_slice(&self.store.blobs()[&key]).unwrap()
    }
}

fn sign(key: &str, body: &str) -> String {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap().chain_update(body);
    format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
}

/// A payload that serves every kind of event, with `fields` laid over it.
fn payload(action: &str, fields: Value) -> String {
    let mut payload = json!({
        "action": action,
        "repository": {"full_name": "acme/shop"},
        "sender": {"login": "author", "type": "User"},
        "pull_request": {"number": 7, "title": "Ship 🚀 a+b & c", "body": null, "head": {"sha": "abc", "repo": null}},
        "issue": {"number": 7, "title": "Crash", "body": "On start"},
        "label": {"name": "review"},
    });
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    payload.to_string()
}

fn opened() -> String {
    payload("opened", json!({}))
}

#[tokio::test]
async fn each_event_becomes_its_trigger_or_nothing() {
    let head = || "abc".to_string();
    let ready = Some(Trigger::PullReady { head: head() });
    let retitled = Some(Trigger::PullRetitled { head: head() });
    let labeled = Some(Trigger::PullLabeled { head: head(), label: "review".into() });
    let bot = json!({"login": "helper[bot]", "type": "Bot"});
    let comment = |body: &str| json!({"comment": {"id": 5, "body": body, "user": null}});
    let on_pull = |body: &str| json!({"comment": {"id": 5, "body": body}, "issue": {"number": 7, "title": "", "pull_request": {}}});
    let from_bot = json!({"comment": {"id": 5, "body": "/shadow review", "user": bot, "in_reply_to_id": 4}});
    let reply = json!({"comment": {"id": 5, "body": "Not so", "in_reply_to_id": 4}});
    let check = |id: Option<&str>| json!({"check_run": {"external_id": id, "pull_requests": []}});
    let suite = |pulls: &[(u64, u64)]| {
        let pulls = pulls.iter().map(|(number, repo)| json!({"number": number, "base": {"repo": {"id": repo}}}));
        json!({"check_suite": {"pull_requests": pulls.collect::<Value>()}, "repository": {"full_name": "acme/shop", "id": 1}})
    };
    let line = "pull_request_review_comment";
    let cases = [
        ("pull_request", "opened", json!({}), ready.clone()),
        ("pull_request", "opened", json!({"sender": bot}), ready.clone()),
        ("pull_request", "reopened", json!({}), ready.clone()),
        ("pull_request", "ready_for_review", json!({}), ready.clone()),
        ("pull_request", "edited", json!({"changes": {"base": {"ref": {"from": "old"}}}}), ready),
        ("pull_request", "edited", json!({"changes": {"title": {"from": "Old"}}}), retitled),
        ("pull_request", "edited", json!({"changes": {"body": {"from": "Old"}}}), None),
        ("pull_request", "synchronize", json!({}), Some(Trigger::PullPushed { head: head() })),
        ("pull_request", "labeled", json!({}), labeled.clone()),
        ("pull_request", "unlabeled", json!({}), labeled),
        ("pull_request", "labeled", json!({"sender": bot}), None),
        ("pull_request", "closed", json!({}), Some(Trigger::PullClosed)),
        ("pull_request", "assigned", json!({}), None),
        ("check_run", "rerequested", check(Some("shadow:7:run")), Some(Trigger::CheckRerun)),
        ("check_run", "completed", check(Some("shadow:7:run")), None),
        ("check_run", "rerequested", check(Some("shadow:-:run")), None),
        ("check_run", "rerequested", check(Some("build:7:run")), None),
        ("check_run", "rerequested", check(None), None),
        ("check_suite", "rerequested", suite(&[(90, 2), (7, 1)]), Some(Trigger::CheckRerun)),
        ("check_suite", "rerequested", suite(&[(90, 2)]), None),
        ("check_suite", "rerequested", suite(&[]), None),
        ("check_suite", "requested", suite(&[(7, 1)]), None),
        ("issue_comment", "created", comment("Still broken"), Some(Trigger::Comment { id: 5 })),
        ("issue_comment", "edited", comment("Still broken"), None),
        ("issue_comment", "created", from_bot.clone(), None),
        ("issue_comment", "created", on_pull("Thanks, and/or bye"), None),
        ("issue_comment", "created", on_pull("Thanks\r\n/shadow review"), Some(Trigger::Comment { id: 5 })),
        (line, "created", comment("A nit"), None),
        (line, "created", comment("/shadow why?"), Some(Trigger::ReviewComment { id: 5 })),
        (line, "created", reply, Some(Trigger::ReviewComment { id: 5 })),
        (line, "created", from_bot, None),
        ("issues", "opened", json!({}), Some(Trigger::IssueOpened)),
        ("issues", "reopened", json!({}), Some(Trigger::IssueReopened)),
        ("issues", "closed", json!({}), None),
        ("ping", "", json!({"repository": null}), None),
    ];
    for (kind, action, fields, trigger) in cases {
        let (door, body) = (Door::new(), payload(action, fields));
        assert_eq!(door.send(kind, &body).await.status, if trigger.is_some() { 202 } else { 200 }, "{kind} {body}");
        let started: Vec<_> = door.requests().into_iter().map(|request| (request.item(), request.trigger)).collect();
        assert_eq!(started, Vec::from_iter(trigger.map(|trigger| (Item::Number(7), trigger))), "{kind} {body}");
    }
}

#[tokio::test]
async fn a_merge_queue_of_any_name_gets_a_legal_execution() {
    let door = Door::new();
    let fields = json!({
        "repository": {"full_name": format!("acme/{}", "a.b".repeat(33))},
        "merge_group": {"head_ref": "refs/heads/gh-readonly-queue/fix/#12+é/pr-7", "head_sha": "abc"},
    });

    door.send("merge_group", &payload("destroyed", fields.clone())).await;
    door.send("merge_group", &payload("checks_requested", fields)).await;

    let [request] = &door.requests()[..] else { panic!("one execution") };
    assert_eq!(request.item(), Item::Branch("gh-readonly-queue/fix/#12+é/pr-7".into()));
    assert_eq!(request.trigger, Trigger::MergeQueue { head: "abc".into() });
}

#[tokio::test]
async fn a_bad_signature_gets_401_and_leaves_nothing() {
    let (door, body) = (Door::new(), opened());
    let good = sign(KEY, &body);
    let altered = sign(KEY, &format!("{body} "));
    for signature in ["", "sha256=", "sha256=zz", &good[7..], &good[..39], &sign("other", &body), &altered] {
        assert_eq!(door.send_with("pull_request", signature, &body).await.status, 401, "{signature}");
    }
    assert!(door.requests().is_empty() && door.store.blobs().is_empty());
}

#[tokio::test]
async fn without_its_secret_ingress_refuses_everything() {
    let outage = ErrorKind::Transient.because("private detail");
    for (secret, status) in [(Ok(None), 401), (Ok(Some(String::new())), 401), (Err(outage), 503)] {
        let mut door = Door::new();
        door.ingress.secrets = Arc::new(Hook(secret));
        let response = door.send_with("pull_request", &sign("", &opened()), &opened()).await;
        assert_eq!((response.status, door.requests().len()), (status, 0));
        assert!(!response.body.contains("private detail"));
    }
}

#[tokio::test]
async fn only_listed_repositories_are_served() {
    for (repo, status) in [("acme/any", 202), ("Other/Two", 202), ("other/three", 200), ("acme-evil/shop", 200)] {
        let door = Door::new();
        let response = door.send("issues", &payload("opened", json!({"repository": {"full_name": repo}}))).await;
        let kept = usize::from(status == 202);
        assert_eq!((response.status, door.requests().len(), door.store.blobs().len()), (status, kept, kept), "{repo}");
    }
    let mut door = Door::new();
    door.ingress.allowed.clear();
    assert_eq!(door.send("pull_request", &opened()).await.status, 200);
}

#[tokio::test]
async fn a_redelivery_names_the_same_execution_and_a_new_event_another() {
    let door = Door::new();
    let first = door.send("pull_request", &opened()).await;

    assert!(first.body.starts_with("shop-7-"), "{first:?}");
    assert_eq!(door.send("pull_request", &opened()).await, first);
    assert_ne!(door.send("pull_request", &payload("reopened", json!({}))).await, first);
}

#[tokio::test]
async fn json_and_forms_verify_as_text_and_as_base64() {
    let form = form_urlencoded::Serializer::new(String::new()).append_pair("payload", &opened()).finish();
    for (body, encoded) in [(opened(), false), (opened(), true), (form.clone(), false), (form, true)] {
        let door = Door::new();
        let request = json!({
            "httpMethod": "POST",
            "requestContext": {"httpMethod": "POST"},
            "headers": {"X-GitHub-Event": "pull_request", "X-Hub-Signature-256": sign(KEY, &body)},
            "isBase64Encoded": encoded,
            "body": if encoded { BASE64_STANDARD.encode(&body) } else { body },
        });
        assert_eq!(door.ingress.proxy(serde_json::from_value(request).unwrap()).await.status_code, 202);
        let text = door.text(&door.requests()[0]);
        assert_eq!((text.title.as_str(), text.body.as_deref()), ("Ship 🚀 a+b & c", Some("")));
    }
}

#[tokio::test]
async fn what_people_wrote_is_stored_redacted_and_stays_out_of_the_execution() {
    let door = Door::new();
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let words = format!("Use {token} here");
    let fields = json!({"issue": {"number": 7, "title": words, "body": words}, "comment": {"id": 5, "body": words}});

    door.send("issue_comment", &payload("created", fields)).await;

    let request = &door.requests()[0];
    let text = door.text(request);
    for part in [text.title, text.body.unwrap(), text.comment.unwrap()] {
        assert!(part.starts_with("Use ") && !part.contains(&token), "{part}");
    }
    assert_eq!(request.sender.as_deref(), Some("author"));
    assert!(!shadow_domain::to_json(request).contains("Use "));
}

#[tokio::test]
async fn a_signed_payload_that_cannot_be_read_gets_400() {
    let door = Door::new();
    for body in ["", "payload=", "{", "[]", &payload("opened", json!({"repository": {"full_name": "acme/../x"}}))] {
        assert_eq!(door.send("pull_request", body).await.status, 400, "{body}");
    }
    assert!(door.requests().is_empty());
}

#[tokio::test]
#[ignore = "needs @octokit/webhooks-examples: run tests/run"]
async fn every_published_example_is_read() {
    let contracts = std::env::var("SHADOW_TEST_CONTRACTS").expect("SHADOW_TEST_CONTRACTS");
    let index = std::fs::read(format!("{contracts}/node_modules/@octokit/webhooks-examples/api.github.com/index.json"));
    let kinds: Vec<Value> = serde_json::from_slice(&index.unwrap()).unwrap();
    let mut taken = BTreeSet::new();
    for kind in &kinds {
        let name = kind["name"].as_str().unwrap();
        for example in kind["examples"].as_array().unwrap() {
            let mut door = Door::new();
            door.ingress.allowed = Vec::from_iter(example["repository"]["full_name"].as_str().map(String::from));
            let label = format!("{name}.{}", example["action"].as_str().unwrap_or_default());
            let response = door.send(name, &example.to_string()).await;
            assert!(matches!(response.status, 200 | 202), "{label}: {response:?}");
            taken.extend(door.requests().iter().map(|_| label.clone()));
        }
    }
    let pull = ["closed", "labeled", "opened", "ready_for_review", "reopened", "synchronize", "unlabeled"];
    let others = [
        "check_suite.rerequested",
        "issue_comment.created",
        "issues.opened",
        "issues.reopened",
        "merge_group.checks_requested",
    ];
    let expected = pull.map(|action| format!("pull_request.{action}")).into_iter().chain(others.map(String::from));
    assert_eq!(taken, expected.collect());
}
