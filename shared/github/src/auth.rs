//! From a credential to a token for one repository, and to the login that it acts as.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use octocrab::{EncodingKey, auth::create_jwt};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;
use shadow_domain::{ErrorKind, Repo, Result, Tolerate};
use tokio::sync::{Mutex, OnceCell};

use crate::{
    Credential,
    transport::{Request, Transport},
    wire,
};

/// GitHub's tokens last an hour.
const TOKEN_SECONDS: i64 = 45 * 60;
const ACTIONS_ACTOR: &str = "github-actions[bot]";
const ONLY_READ: [&str; 3] = ["contents", "metadata", "statuses"];
const ALSO_WRITTEN: [&str; 3] = ["checks", "issues", "pull_requests"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
}

#[derive(Deserialize)]
struct Installation {
    id: u64,
    app_slug: String,
    permissions: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Issued {
    token: String,
}

struct Cached {
    token: String,
    until: i64,
}

/// What an App signs its own calls with.
pub fn jwt(app_id: u64, private_key: &str) -> Result<String> {
    EncodingKey::from_rsa_pem(private_key.as_bytes())
        .and_then(|key| create_jwt(app_id.into(), &key))
        .map_err(|_| ErrorKind::Operator.because("the GitHub App's private_key is not an RSA key in PEM form"))
}

pub struct Identity {
    pub transport: Arc<Transport>,
    pub credential: Credential,
    actor: OnceCell<String>,
    tokens: Mutex<HashMap<(String, Access), Cached>>,
}

impl Identity {
    pub fn new(transport: Arc<Transport>, credential: Credential, actor: Option<String>) -> Self {
        Self { transport, credential, actor: OnceCell::new_with(actor), tokens: Mutex::default() }
    }

    pub fn app_id(&self) -> Option<u64> {
        match self.credential {
            Credential::App { app_id, .. } => Some(app_id),
            Credential::Token(_) => None,
        }
    }

    pub async fn token(&self, repo: &Repo, access: Access) -> Result<String> {
        let (app_id, private_key) = match &self.credential {
            Credential::Token(token) => return Ok(token.clone()),
            Credential::App { app_id, private_key } => (*app_id, private_key),
        };
        // Held while a token is issued, so that concurrent calls share one.
        let mut tokens = self.tokens.lock().await;
        let (key, now) = ((repo.key(), access), self.transport.clock.now());
        if let Some(cached) = tokens.get(&key).filter(|cached| now < cached.until) {
            return Ok(cached.token.clone());
        }
        let jwt = jwt(app_id, private_key)?;
        let token = self.issue(&jwt, repo, access).await.map_err(|error| match error.kind {
            ErrorKind::Transient => error,
            ErrorKind::NotFound => ErrorKind::Operator.because(format!("the GitHub App is not installed on {repo}")),
            _ => ErrorKind::Operator.because(format!("App {app_id} got no token for {repo}: {error}")),
        })?;
        tokens.insert(key, Cached { token: token.clone(), until: now + TOKEN_SECONDS });
        Ok(token)
    }

    pub async fn forget(&self, token: &str) {
        self.tokens.lock().await.retain(|_, cached| cached.token != token);
    }

    /// An App's is known from its installation, so only a plain token has to ask.
    pub async fn actor(&self, repo: &Repo, access: Access) -> Result<String> {
        let token = self.token(repo, access).await?;
        let ask = || async {
            let user = self.fetch::<wire::User>(Request::get("/user"), &token).await.tolerate(&[ErrorKind::Forbidden]);
            user.map(|user| user.map_or(ACTIONS_ACTOR.into(), |user| user.login))
        };
        self.actor.get_or_try_init(ask).await.cloned()
    }

    async fn issue(&self, jwt: &str, repo: &Repo, access: Access) -> Result<String> {
        let installation: Installation = self.fetch(Request::get(format!("/repos/{repo}/installation")), jwt).await?;
        self.actor.get_or_init(|| async { format!("{}[bot]", installation.app_slug) }).await;
        // Asking for one permission that is not granted would refuse the whole token.
        let narrowed = |name: &'static str| {
            let granted = installation.permissions.get(name)?;
            let write = access == Access::Write && granted == "write" && ALSO_WRITTEN.contains(&name);
            Some((name, if write { "write" } else { "read" }))
        };
        let mut permissions: BTreeMap<_, _> = ONLY_READ.into_iter().chain(ALSO_WRITTEN).filter_map(narrowed).collect();
        // An empty list would mean the whole grant.
        permissions.insert("metadata", "read");
        let path = format!("/app/installations/{}/access_tokens", installation.id);
        let request = Request::ask(path, json!({"repositories": [repo.name()], "permissions": permissions}));
        Ok(self.fetch::<Issued>(request, jwt).await?.token)
    }

    async fn fetch<T: DeserializeOwned>(&self, request: Request, token: &str) -> Result<T> {
        self.transport.call(request, token).await?.json()
    }
}
