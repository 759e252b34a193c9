//! One line for each escalation: best effort, at most once, and its URL kept secret.

use std::{
    io::{self, Write},
    sync::Mutex,
    time::Duration,
};

use serde_json::json;
use shadow_domain::metrics::Metric;
use shadow_fake_github::Fault;
use shadow_fake_slack::SECRET_PATH;
use tracing_subscriber::filter::LevelFilter;

use super::desk::*;
use crate::rig::with;

async fn escalating() -> Desk {
    let desk = Desk::new().await;
    desk.proposes(with(action("escalate"), json!({"labels": ["bug"]})));
    desk
}

fn failures(desk: &Desk) -> f64 {
    desk.metrics.total(Metric::SlackDeliveryFailures)
}

#[tokio::test]
async fn the_line_has_the_title_as_plain_text_the_labels_the_reason_and_the_link() {
    let desk = escalating().await;
    desk.repo.define_label("bug", "");
    let number = desk.repo.new_issue("<!channel> & <https://evil.example|look>").labels(&["<!here>"]).open();
    let url = desk.event(number, "opened").await.dossier.subject.url;

    let line = format!(
        "&lt;!channel&gt; &amp; &lt;https://evil.example|look&gt; [&lt;!here&gt;, bug, needs-human]: \
         the code alone does not settle this (undecided). <{url}>"
    );
    assert_eq!(desk.slack.messages(), [line]);
    assert_eq!((desk.metrics.total(Metric::Escalations), failures(&desk)), (1.0, 0.0));
}

#[tokio::test]
async fn slack_is_off_until_the_secret_holds_a_url() {
    let mut desk = escalating().await;
    desk.environment.set("SLACK_WEBHOOK_URL", "");
    desk.asks().await;
    desk.environment.set("SHADOW_SLACK_SECRET_ID", "slack");
    desk.asks().await;
    desk.secrets.set("slack", r#"{"url": ""}"#);
    desk.asks().await;
    assert_eq!((desk.slack.attempts(), failures(&desk)), (0, 0.0));

    for secret in [json!({"url": desk.slack.url()}).to_string(), format!("{}\n", desk.slack.url())] {
        desk.secrets.set("slack", &secret);
        desk.assert_escalated(desk.asks().await, "undecided");
    }
}

#[tokio::test]
async fn retry_after_is_obeyed() {
    let desk = escalating().await;
    desk.slack.throttle(7);
    desk.assert_escalated(desk.asks().await, "undecided");
    assert!(desk.clock.slept.lock().unwrap().contains(&Duration::from_secs(7)));
    assert_eq!((desk.slack.attempts(), failures(&desk)), (2, 0.0));
}

#[tokio::test]
async fn waiting_is_bounded() {
    for (waits, slept) in [(&[7, 7, 7][..], 2), (&[3_600], 0)] {
        let desk = escalating().await;
        waits.iter().for_each(|seconds| desk.slack.throttle(*seconds));
        desk.asks().await;
        assert_eq!(desk.clock.slept.lock().unwrap().iter().filter(|wait| wait.as_secs() == waits[0]).count(), slept);
        assert_eq!((desk.slack.attempts(), failures(&desk)), (waits.len(), 1.0));
    }
}

#[tokio::test]
async fn a_stage_that_runs_again_does_not_send_again() {
    let desk = escalating().await;
    desk.github.fail(Fault::status(502).on("POST", "/comments").times(2));
    let number = desk.asks().await;
    desk.rerun(number).await;
    desk.assert_escalated(number, "undecided");
    assert!(desk.github.count("POST", "/labels") > 1, "act ran only once");
}

#[tokio::test]
async fn a_pull_requests_escalation_is_sent_once_too() {
    let mut desk = Desk::new().await;
    desk.environment.set("BOT_AGENT_PIPELINE", "off");
    let number = desk.buggy_pull();
    desk.pull_event(number, "opened").await;
    desk.rerun(number).await;

    let messages = desk.slack.messages();
    assert!(matches!(&messages[..], [line] if line.contains("pipeline_disabled") && line.ends_with("/pull/1>")));
    assert!(desk.stores("pipeline_disabled") && !desk.stores(SECRET_PATH));
}

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn a_failure_is_counted_and_not_retried_and_the_url_is_in_no_log_or_artifact() {
    tracing_subscriber::fmt().with_max_level(LevelFilter::INFO).with_writer(|| Log).init();
    let mut desk = escalating().await;
    [500, 404, 302].into_iter().for_each(|status| desk.slack.fail(status));
    let working = desk.slack.url().to_string();
    // The fake does not speak TLS, so that connection fails.
    let (broken, malformed) = (working.replace("http:", "https:"), working.replace("http://", ""));
    for url in [&working, &working, &working, &broken, &malformed] {
        desk.environment.set("SLACK_WEBHOOK_URL", url);
        assert_says(&desk.last_said(desk.asks().await), "needs to look");
    }

    assert_eq!((desk.slack.attempts(), failures(&desk)), (3, 5.0));
    let log = String::from_utf8_lossy(&LOG.lock().unwrap()).into_owned();
    assert!(log.matches("Slack did not get a message").count() >= 5);
    assert!(!log.contains(SECRET_PATH) && !desk.stores(SECRET_PATH));
}
