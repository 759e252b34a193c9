//! A strict, stateful GitHub over HTTP, backed by real git repositories.
//!
//! ```text
//! let github = FakeGitHub::start().await;
//! let repo = github.add_repo("acme/widgets");
//! repo.write("main", [("src/lib.rs", "fn one() {}\n")]);
//! repo.write("topic", [("src/lib.rs", "fn two() {}\n")]);
//! let number = repo.pull("topic").author("alice").open();
//! let delivery = repo.pull_event(number, "opened");      // .body, .headers(secret)
//! github.fail(Fault::status(502).on("POST", "/reviews").after_write());
//! assert_eq!(repo.reviews(number).len(), 1);
//! ```
//!
//! Users are logins. One that ends in `[bot]` is an App, and [`GHOST`] is a deleted account.
//! With `SHADOW_TEST_CONTRACTS` set, every exchange is checked against GitHub's published schemas.
//! A breach, a PUT, a DELETE or an unknown route fails the test when the [`FakeGitHub`] is dropped.

#![recursion_limit = "256"]

mod api;
mod auth;
mod contract;
mod diff;
mod fault;
mod git;
mod registration;
mod render;
mod repo;
mod server;
mod state;

use std::{
    net::TcpListener,
    path::Path,
    sync::{Arc, Mutex},
};

pub use auth::{ACTIONS_BOT, APP_ID, BOT, TOKEN_USER};
pub use fault::{Fault, Request};
pub use registration::Registration;
pub use repo::{Delivery, NewIssue, NewPull, Repo};
use serde_json::json;
pub use state::{Annotation, CheckRun, Comment, GHOST, Issue, Reaction, Review, ReviewComment, Status};
use tokio::sync::oneshot;

use crate::{
    git::Git,
    server::{Shared, lock},
    state::{RepoState, World},
};

pub struct FakeGitHub {
    shared: Arc<Shared>,
    _stop: oneshot::Sender<()>,
}

impl FakeGitHub {
    /// Serves from a thread of its own, so a test may block on a child process that calls it.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let url = format!("http://{}", listener.local_addr().expect("a bound address"));
        let shared = Arc::new(Shared {
            world: Mutex::new(World::new(url)),
            interceptors: Mutex::default(),
            turns: tokio::sync::Semaphore::new(8),
        });
        Self { _stop: server::spawn(listener, shared.clone()), shared }
    }

    pub fn api_url(&self) -> String {
        lock(&self.shared.world).url.clone()
    }

    /// The same service, laid out as GitHub Enterprise Server is.
    pub fn enterprise_url(&self) -> String {
        format!("{}/api/v3", self.api_url())
    }

    /// The credential of the App, whose comments are by [`BOT`].
    pub fn app_secret_json(&self) -> String {
        json!({"app_id": APP_ID, "private_key": auth::KEY.pem}).to_string()
    }

    pub fn token_secret_json(&self) -> String {
        json!({"token": self.token()}).to_string()
    }

    /// The personal token of [`TOKEN_USER`].
    pub fn token(&self) -> String {
        auth::personal_token()
    }

    /// A workflow's token: it acts as [`ACTIONS_BOT`] and may not ask who it is.
    pub fn actions_token(&self) -> String {
        auth::actions_token()
    }

    /// An empty repository whose default branch is `main`, with the App installed.
    pub fn add_repo(&self, name: &str) -> Repo {
        self.add(name, Git::empty())
    }

    /// A repository that shares every object of the clone at `source`. Its only branch, `main`, is that clone's HEAD.
    pub fn add_repo_from(&self, name: &str, source: impl AsRef<Path>) -> Repo {
        self.add(name, Git::sharing(source.as_ref()))
    }

    fn add(&self, name: &str, git: Git) -> Repo {
        let mut world = lock(&self.shared.world);
        let state = RepoState::new(world.repos.len() as u64 + 1, name, &world.url, git);
        world.repos.push(state);
        Repo::new(self.shared.clone(), world.repos.len() - 1)
    }

    /// Sets one of the App's permissions to `read` or `write`.
    pub fn grant(&self, permission: &str, level: &str) {
        lock(&self.shared.world).grant.insert(permission.into(), level.into());
    }

    /// Takes a permission, such as `checks`, from the App and from the tokens that it holds.
    pub fn revoke(&self, permission: &str) {
        lock(&self.shared.world).grant.remove(permission);
    }

    /// Ends every installation token issued so far.
    pub fn expire_tokens(&self) {
        lock(&self.shared.world).tokens.clear();
    }

    /// Applies `fault` to the next requests that it matches.
    pub fn fail(&self, fault: Fault) {
        self.intercept(fault.into_interceptor());
    }

    /// Shows every request to `decide` before it is served. The filter and count of a returned fault are ignored.
    pub fn intercept(&self, decide: impl FnMut(&Request) -> Option<Fault> + Send + 'static) {
        lock(&self.shared.interceptors).push(Box::new(decide));
    }

    /// Runs `hook` once, just before the next matching request is served. It may use a [`Repo`].
    pub fn before(&self, method: &str, fragment: &str, hook: impl FnOnce() + Send + 'static) {
        let (method, fragment, mut hook) = (method.to_owned(), fragment.to_owned(), Some(hook));
        self.intercept(move |request| {
            if let Some(hook) = hook.take_if(|_| request.matches(&method, &fragment)) {
                hook();
            }
            None
        });
    }

    /// Removes every fault, interceptor and hook.
    pub fn heal(&self) {
        lock(&self.shared.interceptors).clear();
    }

    /// Every request answered so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.shared.world).log.clone()
    }

    /// How many requests had this method (or `*`) and a path that holds `fragment`.
    pub fn count(&self, method: &str, fragment: &str) -> usize {
        lock(&self.shared.world).log.iter().filter(|request| request.matches(method, fragment)).count()
    }

    /// How many writes took effect. Issuing a token is not one.
    pub fn writes(&self) -> usize {
        lock(&self.shared.world).log.iter().filter(|request| request.wrote).count()
    }

    /// Takes the breaches seen so far, which then no longer fail the test.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.shared.world).violations)
    }

    pub fn verify(&self) {
        let violations = self.take_violations();
        assert!(violations.is_empty(), "GitHub's contract was broken:\n{}", violations.join("\n"));
    }
}

impl Drop for FakeGitHub {
    fn drop(&mut self) {
        // Hooks hold repositories, which would keep their own folders alive.
        self.heal();
        if std::thread::panicking() {
            self.take_violations().iter().for_each(|violation| eprintln!("GitHub's contract was broken: {violation}"));
        } else {
            self.verify();
        }
    }
}
