//! GitHub behind the domain's traits, as an App or with a plain token.

mod app;
mod auth;
mod credential;
mod deliveries;
mod read;
mod session;
mod transport;
mod wire;
mod write;

use std::sync::Arc;

pub use app::{Account, App, EVENTS, Installation, PERMISSIONS, Profile, Registration, apps_url, web_url};
use async_trait::async_trait;
pub use credential::Credential;
pub use deliveries::Delivery;
use shadow_domain::{
    ErrorKind, Repo, Result,
    github::{Connector, Reader, Writer},
    settings::Environment,
    store::{Clock, Secrets},
};
use tokio::sync::{Mutex, OnceCell};

use crate::{
    auth::{Access, Identity},
    session::Session,
    transport::{Request, Transport},
};

pub const PUBLIC_API_URL: &str = "https://api.github.com";

enum Source {
    Given(Credential),
    Secret { secrets: Arc<dyn Secrets>, name: String },
}

/// Keep one for the life of the process: it holds connections, tokens and the actor's name.
pub struct GitHub {
    api_url: String,
    source: Source,
    clock: Arc<dyn Clock>,
    actor: Option<String>,
    transport: OnceCell<Arc<Transport>>,
    identity: Mutex<Option<Arc<Identity>>>,
}

impl GitHub {
    /// `api_url` is `https://api.github.com`, or `https://HOST/api/v3` for GitHub Enterprise Server.
    pub fn new(api_url: &str, credential: Credential, clock: Arc<dyn Clock>) -> Self {
        Self::with_source(api_url, Source::Given(credential), clock)
    }

    /// Reads the secret each time it connects, so one that is filled in or rotated needs no new deployment.
    pub fn from_secret(
        api_url: &str,
        secrets: Arc<dyn Secrets>,
        secret_name: impl Into<String>,
        clock: Arc<dyn Clock>,
    ) -> Self {
        Self::with_source(api_url, Source::Secret { secrets, name: secret_name.into() }, clock)
    }

    /// As the stack sets it up: `SHADOW_GITHUB_SECRET_ID`, `SHADOW_GITHUB_API_URL`, and optionally `BOT_GITHUB_ACTOR`.
    pub fn deployed(environment: &Environment, secrets: Arc<dyn Secrets>, clock: Arc<dyn Clock>) -> Result<Self> {
        let required =
            |name| environment.get(name).ok_or_else(|| ErrorKind::Operator.because(format!("{name} is not set")));
        let (secret_name, api_url) = (required("SHADOW_GITHUB_SECRET_ID")?, required("SHADOW_GITHUB_API_URL")?);
        let actor = environment.get("BOT_GITHUB_ACTOR").map(String::from);
        Ok(Self::from_secret(api_url, secrets, secret_name, clock).with_actor(actor))
    }

    /// Names the login that Shadow's comments carry, in place of asking GitHub.
    pub fn with_actor(self, actor: Option<String>) -> Self {
        Self { actor: actor.filter(|actor| !actor.is_empty()), ..self }
    }

    /// `None` for a token, and for a secret that has not been filled in.
    pub async fn app(&self) -> Result<Option<App>> {
        let Some(Credential::App { app_id, private_key }) = self.credential().await? else { return Ok(None) };
        Ok(Some(App { transport: self.transport().await?.clone(), id: app_id, private_key }))
    }

    /// Asks GitHub to send again the App's deliveries since that time whose every attempt met a 5xx or a time-out,
    /// and returns how many it will send: at most 50, and none that has had three attempts. Without an App, none.
    pub async fn redeliver_failed(&self, since: i64) -> Result<usize> {
        match self.app().await? {
            Some(app) => app.redeliver(since, |status| matches!(status, 0 | 408 | 500..)).await,
            None => Ok(0),
        }
    }

    /// The login of a personal token's account. `None` for an App.
    pub async fn token_owner(&self) -> Result<Option<String>> {
        let Some(Credential::Token(token)) = self.credential().await? else { return Ok(None) };
        let answer = self.transport().await?.call(Request::get("/user"), &token).await?;
        Ok(Some(answer.json::<wire::User>()?.login))
    }

    fn with_source(api_url: &str, source: Source, clock: Arc<dyn Clock>) -> Self {
        let (transport, identity) = (OnceCell::new(), Mutex::default());
        Self { api_url: api_url.into(), source, clock, actor: None, transport, identity }
    }

    async fn credential(&self) -> Result<Option<Credential>> {
        match &self.source {
            Source::Given(credential) => Ok(Some(credential.clone())),
            Source::Secret { secrets, name } => Credential::parse_if_set(&secrets.get(name).await?.unwrap_or_default())
                .map_err(|error| error.kind.because(format!("{name}: {error}"))),
        }
    }

    async fn transport(&self) -> Result<&Arc<Transport>> {
        let build = || async { Transport::new(&self.api_url, self.clock.clone()).map(Arc::new) };
        self.transport.get_or_try_init(build).await
    }

    async fn connect(&self, repo: &Repo, access: Access) -> Result<Arc<Session>> {
        let name = if let Source::Secret { name, .. } = &self.source { name.as_str() } else { "" };
        let unset = || ErrorKind::Operator.because(format!("{name}: it holds no credential yet; run `shadow setup`"));
        let (credential, transport) = (self.credential().await?.ok_or_else(unset)?, self.transport().await?);
        let identity = {
            let mut known = self.identity.lock().await;
            known.take_if(|known| known.credential != credential);
            let new = || Arc::new(Identity::new(transport.clone(), credential, self.actor.clone()));
            known.get_or_insert_with(new).clone()
        };
        // A wrong key or a missing installation shows here, where no caller takes it for a missing file.
        identity.token(repo, access).await?;
        Ok(Arc::new(Session::new(identity, repo.clone(), access)))
    }
}

#[async_trait]
impl Connector for GitHub {
    async fn reader(&self, repo: &Repo) -> Result<Arc<dyn Reader>> {
        Ok(self.connect(repo, Access::Read).await?)
    }

    async fn writer(&self, repo: &Repo) -> Result<Arc<dyn Writer>> {
        Ok(self.connect(repo, Access::Write).await?)
    }
}
