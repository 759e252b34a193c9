//! The real SDK against a loopback server that gives canned answers.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex,
        atomic::{AtomicI64, Ordering},
    },
    time::{Duration, Instant},
};

use async_trait::async_trait;
use aws_config::{BehaviorVersion, Region, SdkConfig, retry::RetryConfig};
use aws_sdk_s3::config::{Credentials, SharedCredentialsProvider};
use axum::http::StatusCode;
use serde_json::{Value, json};
use shadow_domain::{
    ErrorKind,
    store::{Blobs, Clock, Executions, Secrets, Table},
};

use crate::{
    blobs::Bucket,
    executions::StateMachine,
    lambda,
    secrets::{Cached, SecretsManager},
    table::DynamoTable,
};

type Bodies = Arc<Mutex<Vec<String>>>;

/// Gives the answers in turn, and keeps each request's body.
async fn service(answers: Vec<(u16, String)>) -> (SdkConfig, Bodies) {
    let (answers, bodies) = (Arc::new(Mutex::new(VecDeque::from(answers))), Bodies::default());
    let seen = bodies.clone();
    let router = axum::Router::new().fallback(async move |body: String| {
        seen.lock().unwrap().push(body);
        let (status, body) = answers.lock().unwrap().pop_front().expect("an answer for every request");
        (StatusCode::from_u16(status).unwrap(), body)
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let config = SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .endpoint_url(format!("http://{}", listener.local_addr().unwrap()))
        .region(Region::new("us-east-1"))
        .credentials_provider(SharedCredentialsProvider::new(Credentials::new("test", "test", None, None, "test")))
        .retry_config(RetryConfig::standard().with_max_attempts(2).with_max_backoff(Duration::from_millis(1)))
        .build();
    tokio::spawn(axum::serve(listener, router).into_future());
    (config, bodies)
}

fn refusal(status: u16, code: &str) -> (u16, String) {
    (status, json!({"__type": code, "message": "the service's words"}).to_string())
}

fn success(body: Value) -> (u16, String) {
    (200, body.to_string())
}

async fn table(answers: Vec<(u16, String)>) -> (DynamoTable, Bodies) {
    let (config, bodies) = service(answers).await;
    (DynamoTable { client: aws_sdk_dynamodb::Client::new(&config), name: "table".into() }, bodies)
}

#[tokio::test]
async fn a_resent_put_accepts_its_own_write_and_no_other() {
    let lost = refusal(500, "InternalServerError");
    let (table, bodies) = table(vec![lost, success(json!({})), refusal(400, "ConditionalCheckFailedException")]).await;

    assert_eq!(table.put("act#a", 3, "same".into(), Some(99)).await, Ok(true));
    assert_eq!(table.put("act#a", 3, "same".into(), Some(99)).await, Ok(false));

    let sent: Vec<Value> = bodies.lock().unwrap().iter().map(|body| serde_json::from_str(body).unwrap()).collect();
    let accepted = |attempt: usize| &sent[attempt]["ExpressionAttributeValues"][":writer"];
    assert_eq!(sent[1]["ConditionExpression"], "#version = :seen OR #writer = :writer");
    assert_eq!(accepted(1), &sent[0]["Item"]["writer"]);
    assert_ne!(accepted(2), &sent[0]["Item"]["writer"]);
    assert_eq!((&sent[0]["Item"]["version"]["N"], &sent[0]["Item"]["expires"]["N"]), (&json!("4"), &json!("99")));
}

#[tokio::test]
async fn errors_keep_their_cause_and_say_whether_to_retry() {
    for (status, code, kind) in [
        (400, "ProvisionedThroughputExceededException", ErrorKind::Transient),
        (400, "ThrottlingException", ErrorKind::Transient),
        (503, "ServiceUnavailable", ErrorKind::Transient),
        (400, "AccessDeniedException", ErrorKind::Operator),
        (400, "ResourceNotFoundException", ErrorKind::Operator),
    ] {
        let (table, _) = table(vec![refusal(status, code); 10]).await;
        let expected = kind.because(format!("could not read the record act#a: {code}: the service's words"));
        assert_eq!(table.get("act#a").await, Err(expected));
    }
}

#[tokio::test]
async fn a_missing_object_is_none_and_a_forbidden_one_is_an_error() {
    let answer = |status, code| (status, format!("<Error><Code>{code}</Code></Error>"));
    let (config, _) = service(vec![answer(404, "NoSuchKey"), answer(403, "AccessDenied")]).await;
    let bucket = Bucket { client: aws_sdk_s3::Client::new(&config), name: "bucket".into() };

    assert_eq!(bucket.get("critic/a").await, Ok(None));
    assert_eq!(bucket.get("critic/a").await.unwrap_err().kind, ErrorKind::Operator);
}

#[tokio::test]
async fn starting_an_execution_again_succeeds() {
    let (config, _) = service(vec![refusal(400, "ExecutionAlreadyExists"), refusal(400, "InvalidName")]).await;
    let machine = StateMachine { client: aws_sdk_sfn::Client::new(&config), arn: "arn".into() };

    assert_eq!(machine.start("a", "{}".into()).await, Ok(()));
    assert_eq!(machine.start("a b", "{}".into()).await.unwrap_err().kind, ErrorKind::Operator);
}

#[derive(Default)]
struct HandClock(AtomicI64);

#[async_trait]
impl Clock for HandClock {
    fn now(&self) -> i64 {
        self.0.load(Ordering::Relaxed)
    }

    async fn sleep(&self, duration: Duration) {
        self.0.fetch_add(duration.as_secs() as i64, Ordering::Relaxed);
    }
}

#[tokio::test]
async fn a_rotated_secret_is_read_within_a_minute() {
    let value = |text| success(json!({"SecretString": text}));
    let answers = vec![value("old"), value("new"), value(" "), refusal(400, "ResourceNotFoundException")];
    let (config, _) = service(answers).await;
    let clock = Arc::new(HandClock::default());
    let secrets = Cached::new(SecretsManager { client: aws_sdk_secretsmanager::Client::new(&config) }, clock.clone());

    for (seconds, expected) in [(0, "old"), (59, "old"), (1, "new")] {
        clock.sleep(Duration::from_secs(seconds)).await;
        assert_eq!(secrets.get("hook").await, Ok(Some(expected.into())));
    }
    assert_eq!(secrets.get("blank").await, Ok(None));
    assert_eq!(secrets.get("absent").await, Ok(None));
}

#[tokio::test]
async fn a_failure_reaches_the_state_machine_under_its_kind() {
    let handler = |_: u32, _| async { Err::<(), _>(ErrorKind::Busy.because("held")) };

    let busy = lambda::invoke(&handler, json!(1), Instant::now()).await.unwrap_err();
    let mistyped = lambda::invoke(&handler, json!("one"), Instant::now()).await.unwrap_err();

    assert_eq!((busy.error_type.as_str(), busy.error_message.as_str()), ("Shadow.Busy", "held"));
    assert_eq!(mistyped.error_type, "Shadow.Input");
}

#[test]
fn logs_find_the_execution_in_every_stage_input() {
    assert_eq!(lambda::execution(&json!({"execution": "a"})), Some("a"));
    assert_eq!(lambda::execution(&json!({"dossier": {"run": {"execution": "b"}}})), Some("b"));
}
