//! One line to Slack for each escalation: best effort, and at most once. The URL is a secret, and appears in no log.

use std::time::Duration;

use reqwest::{Client, StatusCode, header::RETRY_AFTER, redirect::Policy};
use serde_json::{Value, json};
use shadow_domain::{Result, metrics::Metric};

use crate::{Act, post::Poster};

const ATTEMPTS: u32 = 3;
const LONGEST_WAIT_SECONDS: u64 = 30;

impl Poster<'_> {
    pub async fn slack(&self, key: &str, text: &str) -> Result<()> {
        let (act, run) = (self.act, self.run);
        let sent = match act.slack_url().await {
            Ok(None) => return Ok(()),
            Ok(Some(url)) => {
                // Recorded first: a message lost in a crash is better than one sent twice.
                let record = format!("act#slack#{}#{}#{key}", run.repo.key(), run.item.key());
                if !act.store.write(&record, 0, &run.execution, Some(self.voice.settings.operator.retention())).await? {
                    return Ok(());
                }
                act.send(&url, text).await
            }
            Err(error) => Err(error.message),
        };
        if let Err(why) = sent {
            tracing::warn!(why, "Slack did not get an escalation");
            if let Some(metrics) = &act.metrics {
                metrics.record(&run.repo, self.voice.subject.kind, &[(Metric::SlackDeliveryFailures, 1.0)]).await;
            }
        }
        Ok(())
    }
}

impl Act {
    async fn slack_url(&self) -> Result<Option<String>> {
        let (None, Some((name, secrets))) = (
            self.environment.get("SLACK_WEBHOOK_URL"),
            self.environment.get("SHADOW_SLACK_SECRET_ID").zip(self.secrets.as_ref()),
        ) else {
            return Ok(self.environment.get("SLACK_WEBHOOK_URL").map(String::from));
        };
        let secret = secrets.get(name).await?.unwrap_or_default();
        let url =
            serde_json::from_str::<Value>(&secret).map_or(Some(secret), |json| json["url"].as_str().map(String::from));
        Ok(url.map(|url| url.trim().to_string()).filter(|url| !url.is_empty()))
    }

    /// Only a 429 is tried again: after any other failure the message may have arrived.
    async fn send(&self, url: &str, text: &str) -> Result<(), String> {
        let hidden = |error: reqwest::Error| error.without_url().to_string();
        let client =
            Client::builder().redirect(Policy::none()).timeout(Duration::from_secs(10)).build().map_err(hidden)?;
        // Outside a verbatim block, Slack makes a link of any address in a title.
        let section = json!({"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": true}});
        let message = json!({"text": text, "blocks": [section], "unfurl_links": false});
        let mut attempt = 0;
        loop {
            attempt += 1;
            let response = client.post(url).json(&message).send().await.map_err(hidden)?;
            let wait =
                response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok()).unwrap_or(1);
            match response.status() {
                status if status.is_success() => return Ok(()),
                StatusCode::TOO_MANY_REQUESTS if wait <= LONGEST_WAIT_SECONDS && attempt < ATTEMPTS => {
                    self.store.clock.sleep(Duration::from_secs(wait)).await
                }
                status => return Err(format!("Slack answered {status}")),
            }
        }
    }
}
