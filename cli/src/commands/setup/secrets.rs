//! Storing and rotating secrets. A new one is tried before it replaces the old.

use std::{
    io::{IsTerminal, Read},
    time::Duration,
};

use shadow_domain::{ErrorKind, Repo, Result, text::decode, to_json};
use shadow_github::Credential;

use super::{connect, explain_webhook, random_secret, redeliver_refused, say};
use crate::stack::{
    GITHUB_SECRET, SLACK_SECRET, Stack, WEBHOOK_SECRET,
    slack::{self, SlackHooks},
};

/// The functions keep a secret for a minute.
const CACHE_TIME: Duration = Duration::from_secs(65);
/// What Secrets Manager holds.
const MAX_BYTES: u64 = 64 * 1024;

pub async fn store_token(stack: &Stack) -> Result<()> {
    let credential = Credential::Token(read_secret("token")?);
    let login = stack.github(credential.clone())?.token_owner().await.map_err(not_stored)?.unwrap_or_default();
    stack.put_secret(GITHUB_SECRET, &credential.to_secret()).await?;
    say(&format!("Stored the token. Shadow will post as {login}."));
    explain_webhook(stack)
}

pub async fn store_key(stack: &Stack, app_id: Option<u64>) -> Result<()> {
    let id = match app_id {
        Some(id) => id,
        None if let Some(Credential::App { app_id, .. }) = stack.credential().await? => app_id,
        None => return Err(ErrorKind::Input.because("the stack has no App yet: name one with --app-id")),
    };
    if std::io::stdin().is_terminal() {
        return Err(ErrorKind::Input.because("give the key's file on standard input: --key < FILE.pem"));
    }
    let credential = Credential::App { app_id: id, private_key: read_secret("private key")? };
    let app = stack.github(credential.clone())?.app().await?.expect("the credential is an App's");
    let profile = app.profile().await.map_err(not_stored)?;
    stack.put_secret(GITHUB_SECRET, &credential.to_secret()).await?;
    say(&format!("Stored the key of the App {}. You can delete its file.", profile.slug));
    if app_id.is_some() {
        return connect(stack, &app).await;
    }
    say(&format!("In a minute, delete the old key: {}", profile.settings_url(stack.github_api_url()?)));
    Ok(())
}

pub async fn rotate_webhook_secret(stack: &Stack) -> Result<()> {
    let app = match stack.credential().await? {
        Some(credential) => stack.github(credential)?.app().await?,
        None => None,
    };
    if let Some(app) = &app {
        app.profile().await.map_err(not_stored)?;
    }
    let secret = random_secret()?;
    stack.put_secret(WEBHOOK_SECRET, &secret).await?;
    let Some(app) = app else {
        say("Stored a new webhook secret. Deliveries are refused until each webhook has it.");
        return explain_webhook(stack);
    };
    app.set_webhook(stack.output("WebhookUrl")?, &secret).await.map_err(|error| {
        error.kind.because(format!("{error}. GitHub still has the old secret: run `{}`", stack.command("setup")))
    })?;
    say("The stack and the App have a new webhook secret. Waiting a minute, to recover what is refused meanwhile.");
    tokio::time::sleep(CACHE_TIME).await;
    redeliver_refused(&app).await
}

pub async fn store_slack(stack: &Stack, repos: Option<String>) -> Result<()> {
    let (mut hooks, url) = (SlackHooks::of(stack).await?, read_secret("Slack webhook URL")?);
    slack::probe(&url).await.map_err(not_stored)?;
    match &repos {
        Some(repos) => drop(hooks.repositories.insert(repos.clone(), url)),
        None => hooks.url = url,
    }
    stack.put_secret(SLACK_SECRET, &to_json(&hooks)).await?;
    say(&format!("Stored the Slack webhook for {}.", repos.as_deref().unwrap_or("the stack")));
    Ok(())
}

pub async fn forget_slack(stack: &Stack, repos: Option<String>) -> Result<()> {
    let mut hooks = SlackHooks::of(stack).await?;
    match &repos {
        Some(repos) => hooks.repositories.retain(|known, _| !known.eq_ignore_ascii_case(repos)),
        None => hooks.url.clear(),
    }
    stack.put_secret(SLACK_SECRET, &to_json(&hooks)).await?;
    say(&format!("There is no Slack webhook for {} now.", repos.as_deref().unwrap_or("the stack")));
    Ok(())
}

/// `owner/name` or `owner/*`, in lower case.
pub fn pattern(text: &str) -> Result<String, String> {
    let example = text.strip_suffix("/*").map_or(text.into(), |owner| format!("{owner}/any"));
    example.parse::<Repo>().map(|_| text.to_lowercase()).map_err(|_| "expected owner/name or owner/*".into())
}

/// From a pipe, or typed with no echo.
fn read_secret(what: &str) -> Result<String> {
    let text = if std::io::stdin().is_terminal() {
        eprint!("Paste the {what} (it will not show): ");
        console::Term::stderr().read_secure_line()
    } else {
        let mut bytes = Vec::new();
        std::io::stdin().take(MAX_BYTES).read_to_end(&mut bytes).map(|_| decode(&bytes).replace("\r\n", "\n"))
    };
    match text.map_err(|error| ErrorKind::Input.because(format!("standard input: {error}")))?.trim() {
        "" => Err(ErrorKind::Input.because(format!("standard input held no {what}"))),
        secret => Ok(secret.into()),
    }
}

fn not_stored(error: shadow_domain::Error) -> shadow_domain::Error {
    error.kind.because(format!("nothing was changed: {error}"))
}
