//! The App that GitHub is asked to make, and who may own it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use shadow_domain::Result;
use shadow_github::{EVENTS, PERMISSIONS, apps_url, web_url};

use crate::stack::Stack;

const MAX_NAME_CHARS: usize = 34;

pub struct Proposal {
    pub manifest: Value,
    /// Only a public App can be installed on an account other than its owner.
    pub public: bool,
    /// Each choice of owner: a button's words, and GitHub's page for it.
    pub owners: Vec<(String, String)>,
}

impl Proposal {
    pub fn new(stack: &Stack, organization: Option<&str>, redirect_url: &str) -> Result<Self> {
        let (api_url, served) = (stack.github_api_url()?, stack.owners());
        let first = served.first().map_or("", String::as_str);
        let accounts: BTreeSet<_> = served.iter().cloned().chain(organization.map(str::to_lowercase)).collect();
        let public = accounts.len() > 1;
        let in_organization =
            |name| (format!("Create it in the organization {name}"), apps_url(api_url, Some(name), "new"));
        let in_own_account = |words: String| (words, apps_url(api_url, None, "new"));
        let owners = match organization {
            Some(name) => vec![in_organization(name)],
            None if public => vec![in_own_account("Create it in my own account".into())],
            None => vec![in_organization(first), in_own_account(format!("{first} is my own account"))],
        };
        // Names are unique across GitHub, whose page lets the user change this one.
        let name: String =
            format!("{}-{}", stack.name, organization.unwrap_or(first)).chars().take(MAX_NAME_CHARS).collect();
        let manifest = json!({
            "name": name.trim_end_matches('-'),
            "description": "Code review that posts only what survived an attempt to disprove it.",
            "url": format!("{}/{}", web_url(api_url), organization.unwrap_or(first)),
            "hook_attributes": {"url": stack.output("WebhookUrl")?, "active": true},
            "redirect_url": redirect_url,
            "public": public,
            "default_permissions": BTreeMap::from(PERMISSIONS),
            "default_events": EVENTS,
        });
        Ok(Self { manifest, public, owners })
    }
}
