//! GitHub's manifest flow: a page on loopback sends the browser to GitHub, which sends it back with a code.

use std::{
    net::Ipv4Addr,
    process::{Command, Stdio},
    sync::Arc,
    time::Duration,
};

use aws_lc_rs::constant_time::verify_slices_are_equal;
use axum::{
    Router,
    extract::{Query, State},
    http::StatusCode,
    response::Response,
    routing::get,
};
use serde::Deserialize;
use shadow_domain::{ErrorKind, Result, clock::SystemClock};
use shadow_github::{Profile, Registration};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    time::timeout,
};

use super::{manifest::Proposal, page, random_secret, say};
use crate::stack::{GITHUB_SECRET, Stack, WEBHOOK_SECRET};

pub const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
/// As long as GitHub gives the flow.
const PATIENCE: Duration = Duration::from_secs(3600);
/// For the last page to reach the browser.
const LAST_PAGE_TIME: Duration = Duration::from_secs(3);

struct Site {
    /// Known only to the terminal and the browser, so that no other page or user can plant an App of their own.
    state: String,
    proposal: Proposal,
    repos: Vec<String>,
    codes: mpsc::Sender<(String, oneshot::Sender<Response>)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Visit {
    state: String,
    code: String,
}

pub async fn new_app(stack: &Stack, organization: Option<&str>, port: u16, browser: Option<&str>) -> Result<()> {
    // GitHub hands over the key once, so first make sure that it can be stored.
    let held = stack.secret(GITHUB_SECRET).await?;
    stack.put_secret(GITHUB_SECRET, if held.is_empty() { "{}" } else { &held }).await?;

    let no_port =
        |error| ErrorKind::Input.because(format!("cannot listen on port {port}: {error}; try another --port"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(no_port)?;
    let address = listener.local_addr().map_err(no_port)?;
    let proposal = Proposal::new(stack, organization, &format!("http://{address}/created"))?;
    let (public, state, (codes, mut arrived)) = (proposal.public, random_secret()?, mpsc::channel(1));
    let url = format!("http://{address}/?state={state}");
    let site = Arc::new(Site { state, proposal, repos: stack.allowed_repos(), codes });
    let router = Router::new().route("/", get(start)).route("/created", get(created)).with_state(site);
    let (stop, stopped) = oneshot::channel::<()>();
    let server =
        tokio::spawn(axum::serve(listener, router).with_graceful_shutdown(async { drop(stopped.await) }).into_future());

    say(&format!("Open this page to create the GitHub App:\n\n  {url}\n"));
    if !browser.is_some_and(|browser| open(browser, &url)) {
        say(&format!("From another computer, first run there: ssh -N -L {}:{address} THIS_HOST", address.port()));
    }
    let late = || ErrorKind::Transient.because("no App was created within an hour");
    let (code, answer) = timeout(PATIENCE, arrived.recv()).await.ok().flatten().ok_or_else(late)?;
    drop(arrived);
    let stored = store(stack, &code).await;
    let _ = answer.send(match &stored {
        Ok(profile) => page::created(profile, &stack.allowed_repos(), &stack.command("doctor")),
        Err(error) => page::problem(StatusCode::BAD_GATEWAY, &error.message),
    });
    drop(stop);
    let _ = timeout(LAST_PAGE_TIME, server).await;

    let profile = stored?;
    say(&format!("Created the App {}, and stored its key and webhook secret.", profile.slug));
    if !public && !stack.owners().contains(&profile.owner.login.to_lowercase()) {
        let settings = profile.settings_url(stack.github_api_url()?);
        say(&format!(
            "It belongs to {}, so first transfer it or make it public: {settings}/advanced",
            profile.owner.login
        ));
    }
    say(&format!("Install it on {}: {}", stack.allowed_repos().join(", "), profile.install_url()));
    say(&format!("Then check everything with `{}`.", stack.command("doctor")));
    Ok(())
}

fn open(browser: &str, url: &str) -> bool {
    Command::new(browser).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().is_ok()
}

async fn store(stack: &Stack, code: &str) -> Result<Profile> {
    let setup = stack.command("setup");
    let keyless = |error: shadow_domain::Error| {
        error.kind.because(format!(
            "{error}. If GitHub lists the App, generate a private key there and run `{setup} --app-id ID --key < FILE.pem`"
        ))
    };
    let app = Registration::claim(stack.github_api_url()?, code, Arc::new(SystemClock)).await.map_err(keyless)?;
    stack.put_secret(GITHUB_SECRET, &app.credential.to_secret()).await.map_err(keyless)?;
    let unfinished = |why| ErrorKind::Transient.because(format!("{why}. The key is stored: run `{setup}` to finish"));
    let secret = app.webhook_secret.ok_or_else(|| unfinished("GitHub made no webhook secret".into()))?;
    stack.put_secret(WEBHOOK_SECRET, &secret).await.map_err(|error| unfinished(error.message))?;
    Ok(app.profile)
}

impl Site {
    fn admits(&self, visit: &Visit) -> bool {
        verify_slices_are_equal(visit.state.as_bytes(), self.state.as_bytes()).is_ok()
    }
}

fn stranger() -> Response {
    page::problem(
        StatusCode::FORBIDDEN,
        "This link is not from the set-up that is running. Open the one in the terminal.",
    )
}

async fn start(State(site): State<Arc<Site>>, Query(visit): Query<Visit>) -> Response {
    if site.admits(&visit) { page::start(&site.proposal, &site.repos, &site.state) } else { stranger() }
}

async fn created(State(site): State<Arc<Site>>, Query(visit): Query<Visit>) -> Response {
    if !site.admits(&visit) || visit.code.is_empty() {
        return stranger();
    }
    let (answer, page) = oneshot::channel();
    let _ = site.codes.send((visit.code, answer)).await;
    page.await.unwrap_or_else(|_| page::problem(StatusCode::CONFLICT, "This step has run already. See the terminal."))
}
