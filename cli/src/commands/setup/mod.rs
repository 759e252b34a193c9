//! Connects a deployed stack to GitHub and Slack. Secrets arrive on standard input, never as arguments.

mod manifest;
mod page;
mod register;
mod secrets;

use clap::{ArgGroup, Args};
use shadow_domain::{
    ErrorKind, Result,
    clock::{DAY_SECONDS, SystemClock},
    settings::Environment,
    store::Clock,
    text::{count, printable},
};
use shadow_github::{App, Credential, EVENTS};

use crate::{
    output::print,
    stack::{Stack, StackName, WEBHOOK_SECRET},
};

/// Connect a deployed stack to GitHub. Safe to run again: it then mends the connection
#[derive(Args)]
#[command(group(ArgGroup::new("task")))]
pub struct Setup {
    #[command(flatten)]
    stack: StackName,
    /// The organization that will own the App [default: the page asks]
    #[arg(long, value_name = "NAME", help_heading = "A new App")]
    org: Option<String>,
    /// Print the page's address instead of opening it, as over SSH
    #[arg(long, help_heading = "A new App")]
    no_browser: bool,
    /// The page's port on 127.0.0.1 [default: a free one]
    #[arg(long, help_heading = "A new App")]
    port: Option<u16>,
    /// Make a new App although the stack has a credential
    #[arg(long, group = "task", help_heading = "A new App")]
    new_app: bool,
    /// Use a personal token, read from standard input, and plain webhooks
    #[arg(long, group = "task", help_heading = "Secrets")]
    token: bool,
    /// Store the App's new private key, read from standard input
    #[arg(long, group = "task", help_heading = "Secrets")]
    key: bool,
    /// With --key: connect an App that already exists
    #[arg(long, value_name = "ID", requires = "key", help_heading = "Secrets")]
    app_id: Option<u64>,
    /// Replace the webhook secret, in the stack and in the App
    #[arg(long, group = "task", help_heading = "Secrets")]
    rotate_webhook_secret: bool,
    /// Print only the webhook secret, for a plain webhook's form
    #[arg(long, group = "task", help_heading = "Secrets")]
    print_webhook_secret: bool,
    /// Store a Slack incoming webhook, read from standard input
    #[arg(long, group = "task", help_heading = "Slack")]
    slack: bool,
    /// Forget a Slack webhook
    #[arg(long, group = "task", help_heading = "Slack")]
    no_slack: bool,
    /// Only for owner/name or owner/*
    #[arg(long = "for", value_name = "REPOS", value_parser = secrets::pattern, help_heading = "Slack")]
    repos: Option<String>,
}

impl Setup {
    pub async fn run(self, environment: Environment) -> Result<u8> {
        if self.repos.is_some() && !self.slack && !self.no_slack {
            return Err(ErrorKind::Input.because("--for goes with --slack or --no-slack"));
        }
        let stack = self.stack.open().await?;
        match self {
            Self { token: true, .. } => secrets::store_token(&stack).await?,
            Self { key: true, app_id, .. } => secrets::store_key(&stack, app_id).await?,
            Self { rotate_webhook_secret: true, .. } => secrets::rotate_webhook_secret(&stack).await?,
            Self { print_webhook_secret: true, .. } => print(&stack.secret(WEBHOOK_SECRET).await?),
            Self { slack: true, repos, .. } => secrets::store_slack(&stack, repos).await?,
            Self { no_slack: true, repos, .. } => secrets::forget_slack(&stack, repos).await?,
            Self { new_app: false, .. } if let Some(credential) = stack.credential().await? => {
                mend(&stack, credential).await?
            }
            Self { org, no_browser, port, .. } => {
                let opens = !no_browser && environment.get("SSH_CONNECTION").is_none();
                let browser = opens.then(|| environment.get("BROWSER").unwrap_or(register::OPENER));
                register::new_app(&stack, org.as_deref(), port.unwrap_or(0), browser).await?
            }
        }
        Ok(0)
    }
}

fn say(text: &str) {
    print(&printable(text));
}

async fn mend(stack: &Stack, credential: Credential) -> Result<()> {
    let github = stack.github(credential)?;
    let refused = |error: shadow_domain::Error| match error.kind {
        ErrorKind::Transient => error,
        kind => kind.because(format!("{error}. Replace the stored credential with --key, --token or --new-app")),
    };
    let Some(app) = github.app().await? else {
        let login = github.token_owner().await.map_err(refused)?.unwrap_or_default();
        say(&format!("The stack already uses a token of {login}. To move to an App, add --new-app."));
        return explain_webhook(stack);
    };
    say(&format!("The stack already uses the App {}.", app.profile().await.map_err(refused)?.slug));
    connect(stack, &app).await
}

/// Gives the App the stack's address and secret, and leads to the install page if that is still to do.
async fn connect(stack: &Stack, app: &App) -> Result<()> {
    let url = stack.output("WebhookUrl")?;
    if let Some(former) = app.webhook_url().await?.filter(|former| former != url) {
        say(&format!("Moving its webhook here from {former}."));
    }
    app.set_webhook(url, &stack.secret(WEBHOOK_SECRET).await?).await?;
    say("Its webhook has the stack's address and secret.");
    redeliver_refused(app).await?;
    let missing = stack.uninstalled(app, &app.installations().await?).await?;
    if !missing.is_empty() {
        say(&format!("Install it on {}: {}", missing.join(", "), app.profile().await?.install_url()));
    }
    say(&format!("Check everything with `{}`.", stack.command("doctor")));
    Ok(())
}

/// Of the last day, what was signed with a secret that the stack did not hold.
async fn redeliver_refused(app: &App) -> Result<()> {
    let sent = app.redeliver(SystemClock.now() - DAY_SECONDS, |status| status == 401).await?;
    if sent > 0 {
        say(&format!("Asked again for {} whose signature was refused.", count(sent, "event")));
    }
    Ok(())
}

fn explain_webhook(stack: &Stack) -> Result<()> {
    // GitHub sends the other two only to Apps.
    let events: Vec<_> = EVENTS.into_iter().filter(|event| !matches!(*event, "check_run" | "merge_group")).collect();
    say(&format!(
        "Each of {} needs a webhook, in the repository's or the organization's settings:\n  \
         Payload URL   {}\n  Content type  application/json\n  Secret        what `{} --print-webhook-secret` prints\n  \
         Events        {}",
        stack.allowed_repos().join(", "),
        stack.output("WebhookUrl")?,
        stack.command("setup"),
        events.join(", "),
    ));
    Ok(())
}

/// 256 random bits, in hexadecimal.
fn random_secret() -> Result<String> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| ErrorKind::Operator.because("the system gave no random bytes"))?;
    Ok(hex::encode(bytes))
}
