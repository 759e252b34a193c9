//! The App itself: how it is registered, what it may do, where it is installed and where its events go.

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;
use serde_json::json;
use shadow_domain::{ErrorKind, Repo, Result, Tolerate, store::Clock};

use crate::{
    Credential,
    auth::jwt,
    session::encode,
    transport::{Request, Response, Transport, pages},
};

/// The least that Shadow works with. Nothing here can change code.
pub const PERMISSIONS: [(&str, &str); 7] = [
    ("checks", "write"),
    ("contents", "read"),
    ("issues", "write"),
    ("merge_queues", "read"),
    ("metadata", "read"),
    ("pull_requests", "write"),
    ("statuses", "read"),
];

pub const EVENTS: [&str; 6] =
    ["check_run", "issue_comment", "issues", "merge_group", "pull_request", "pull_request_review_comment"];

/// Where the pages of the GitHub with this API are.
pub fn web_url(api_url: &str) -> String {
    let api_url = api_url.trim_end_matches('/');
    api_url.strip_suffix("/api/v3").map_or_else(|| api_url.replacen("://api.", "://", 1), String::from)
}

/// A user or an organization. An enterprise has neither field.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Account {
    pub login: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Profile {
    pub id: u64,
    pub slug: String,
    pub owner: Account,
    html_url: String,
    pub permissions: BTreeMap<String, String>,
    pub events: Vec<String>,
}

impl Profile {
    pub fn install_url(&self) -> String {
        format!("{}/installations/new", self.html_url)
    }

    pub fn settings_url(&self, api_url: &str) -> String {
        let organization = (self.owner.kind == "Organization").then_some(self.owner.login.as_str());
        apps_url(api_url, organization, &self.slug)
    }
}

/// A page among an organization's Apps, or else the signed-in user's: an App's slug, or `new`.
pub fn apps_url(api_url: &str, organization: Option<&str>, page: &str) -> String {
    let owner = organization.map(|name| format!("/organizations/{}", encode(name))).unwrap_or_default();
    format!("{}{owner}/settings/apps/{}", web_url(api_url), encode(page))
}

#[derive(Debug, Clone, Deserialize)]
pub struct Installation {
    account: Option<Account>,
    /// Those that its owner has accepted, which may lag behind the App's.
    pub permissions: BTreeMap<String, String>,
    pub suspended_at: Option<String>,
}

impl Installation {
    pub fn is_on(&self, owner: &str) -> bool {
        self.account.as_ref().is_some_and(|account| account.login.eq_ignore_ascii_case(owner))
    }
}

/// What GitHub tells once, when an App is made from a manifest.
pub struct Registration {
    pub profile: Profile,
    pub credential: Credential,
    pub webhook_secret: Option<String>,
}

impl Registration {
    /// Trades the code that GitHub's page returned. A code works once, within an hour.
    pub async fn claim(api_url: &str, code: &str, clock: Arc<dyn Clock>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Keys {
            pem: String,
            webhook_secret: Option<String>,
        }
        let code = encode(code);
        let request = Request::post(format!("/app-manifests/{code}/conversions"), json!({}));
        let answer = Transport::new(api_url, clock)?.call(request, "").await;
        // Until it is used, the code is as good as the key.
        let answer = answer.map_err(|error| error.kind.because(error.message.replace(&format!("/{code}/"), "/…/")))?;
        let (profile, Keys { pem, webhook_secret }): (Profile, _) = (answer.json()?, answer.json()?);
        Ok(Self { credential: Credential::App { app_id: profile.id, private_key: pem }, profile, webhook_secret })
    }
}

pub struct App {
    pub(crate) transport: Arc<Transport>,
    pub(crate) id: u64,
    pub(crate) private_key: String,
}

impl App {
    pub async fn profile(&self) -> Result<Profile> {
        self.send(Request::get("/app")).await?.json()
    }

    pub async fn installations(&self) -> Result<Vec<Installation>> {
        let pages: Vec<Vec<_>> = pages("/app/installations", |request| self.send(request)).await?;
        Ok(pages.into_iter().flatten().collect())
    }

    pub async fn is_installed_on(&self, repo: &Repo) -> Result<bool> {
        let found = self.send(Request::get(format!("/repos/{repo}/installation"))).await;
        Ok(found.tolerate(&[ErrorKind::NotFound])?.is_some())
    }

    /// `None` when the App's webhook is switched off.
    pub async fn webhook_url(&self) -> Result<Option<String>> {
        let config = self.send(Request::get("/app/hook/config")).await.tolerate(&[ErrorKind::NotFound])?;
        let config: Option<serde_json::Value> = config.map(|config| config.json()).transpose()?;
        Ok(config.and_then(|config| config["url"].as_str().map(String::from)))
    }

    pub async fn set_webhook(&self, url: &str, secret: &str) -> Result<()> {
        let config = json!({"url": url, "secret": secret, "content_type": "json", "insecure_ssl": "0"});
        self.send(Request::patch("/app/hook/config", config)).await.map(drop)
    }

    pub(crate) async fn send(&self, request: Request) -> Result<Response> {
        self.transport.call(request, &jwt(self.id, &self.private_key)?).await
    }
}
