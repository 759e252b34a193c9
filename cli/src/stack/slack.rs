//! The Slack secret: `{"url": URL, "repositories": {"owner/name" or "owner/*": URL}}`.

use std::{collections::BTreeMap, time::Duration};

use reqwest::{Client, StatusCode, Url, header::CONTENT_TYPE, redirect::Policy};
use serde::{Deserialize, Serialize};
use shadow_domain::{ErrorKind, Result, text::clip};

use super::{SLACK_SECRET, Stack};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SlackHooks {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub repositories: BTreeMap<String, String>,
}

impl SlackHooks {
    pub async fn of(stack: &Stack) -> Result<Self> {
        let secret = stack.secret(SLACK_SECRET).await?;
        if !secret.trim_start().starts_with('{') {
            return Ok(Self { url: secret.trim().into(), ..Self::default() });
        }
        // The parser's message could quote a URL.
        serde_json::from_str(&secret).map_err(|_| {
            ErrorKind::Operator.because(r#"the Slack secret is not JSON like {"url": "…", "repositories": {…}}"#)
        })
    }
}

/// Posts nothing: Slack finds the webhook first, and then refuses a body that is no message.
pub async fn probe(url: &str) -> Result<()> {
    let is_private =
        |url: &Url| url.scheme() == "https" || (url.scheme(), url.host_str()) == ("http", Some("127.0.0.1"));
    let url = Url::parse(url).ok().filter(is_private);
    let url = url.ok_or_else(|| ErrorKind::Input.because("a Slack webhook is one URL that starts with https://"))?;
    let unreachable =
        |error: reqwest::Error| ErrorKind::Transient.because(format!("Slack did not answer: {}", error.without_url()));
    let client = Client::builder().redirect(Policy::none()).timeout(Duration::from_secs(10)).build();
    let request = client.map_err(unreachable)?.post(url).header(CONTENT_TYPE, "application/json").body("{");
    let answer = request.send().await.map_err(unreachable)?;
    let (status, reason) = (answer.status(), answer.text().await.map_err(unreachable)?);
    if status == StatusCode::BAD_REQUEST && matches!(reason.trim(), "invalid_payload" | "no_text") {
        return Ok(());
    }
    // Slack's reasons are single words. Another server's page might repeat the URL.
    let is_word = reason.trim().bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let reason = if is_word { clip(reason.trim(), 60) } else { String::new() };
    Err(ErrorKind::Input.because(format!("this is no live incoming webhook: it answered {status} {reason}").trim_end()))
}
