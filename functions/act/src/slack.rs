//! One line to Slack for each escalation: best effort, and at most once. The URL is a secret, and appears in no log.

use std::time::Duration;

use reqwest::{Client, StatusCode, header::RETRY_AFTER, redirect::Policy};
use serde_json::{Value, json};
use shadow_domain::{Repo, Result, metrics::Metric, stages::Run};

use crate::{Act, post::Poster};

const ATTEMPTS: u32 = 3;
const LONGEST_WAIT_SECONDS: u64 = 30;
const REMEMBERED: Duration = Duration::from_secs(90 * 86_400);

impl Poster<'_> {
    pub async fn slack(&self, key: &str, text: &str) -> Result<()> {
        let Run { repo, item, .. } = self.run;
        if !self.act.send_once(Some(repo), &format!("{}#{}#{key}", repo.key(), item.key()), text).await? {
            self.act.count(repo, self.voice.subject.kind, &[(Metric::SlackDeliveryFailures, 1.0)]).await;
        }
        Ok(())
    }
}

impl Act {
    /// An alarm tells the operator too, so a failure here is only logged.
    pub(crate) async fn alert_operator(&self, key: &str, text: &str) -> Result<()> {
        self.send_once(None, &format!("operator#{key}"), text).await.map(drop)
    }

    /// False when Slack is set up and did not get the message.
    async fn send_once(&self, repo: Option<&Repo>, key: &str, text: &str) -> Result<bool> {
        let sent = match self.slack_url(repo).await {
            Ok(None) => Ok(()),
            // Recorded first: a message lost in a crash is better than one sent twice.
            Ok(Some(url)) if self.store.write(&format!("act#slack#{key}"), 0, &true, Some(REMEMBERED)).await? => {
                self.send(&url, text).await
            }
            Ok(Some(_)) => Ok(()),
            Err(error) => Err(error.message),
        };
        Ok(sent.inspect_err(|why| tracing::warn!(why, "Slack did not get a message")).is_ok())
    }

    /// The secret is a bare URL, or `{"url": …, "repositories": {"owner/name" or "owner/*": …}}`.
    async fn slack_url(&self, repo: Option<&Repo>) -> Result<Option<String>> {
        let secret = match (
            self.environment.get("SLACK_WEBHOOK_URL"),
            self.environment.get("SHADOW_SLACK_SECRET_ID").zip(self.secrets.as_ref()),
        ) {
            (None, Some((name, secrets))) => secrets.get(name).await?.unwrap_or_default(),
            (url, _) => url.unwrap_or_default().into(),
        };
        let Ok(json) = serde_json::from_str::<Value>(&secret) else { return Ok(present(&secret)) };
        let matching = json["repositories"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(pattern, _)| repo.is_some_and(|repo| repo.matches(pattern)));
        let own = matching.min_by_key(|(pattern, _)| pattern.ends_with('*')).map(|(_, url)| url);
        Ok(own.unwrap_or(&json["url"]).as_str().and_then(present))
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

fn present(url: &str) -> Option<String> {
    Some(url.trim().to_string()).filter(|url| !url.is_empty())
}
