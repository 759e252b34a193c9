//! A pull request or an issue on GitHub, from a laptop or a CI job.

use std::{str::FromStr, sync::Arc};

use shadow_act::Act;
use shadow_domain::{
    ErrorKind, Item, Repo, Request, Result, Trigger, github::Connector, settings::Environment, store::Store,
};
use shadow_github::{Credential, GitHub, PUBLIC_API_URL};
use shadow_preflight::Preflight;

use crate::{model::Model, pipeline::Ends};

#[derive(Debug, Clone, PartialEq)]
pub struct ItemUrl {
    /// Scheme and host.
    origin: String,
    pub repo: Repo,
    pub number: u64,
}

impl FromStr for ItemUrl {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        let parts: Vec<&str> = url.split(['?', '#']).next().unwrap_or_default().split('/').collect();
        match parts[..] {
            [scheme @ ("https:" | "http:"), "", host, owner, name, "pull" | "issues", number, ..] => Ok(Self {
                origin: format!("{scheme}//{}", host.trim_start_matches("www.")),
                repo: format!("{owner}/{name}").parse()?,
                number: number
                    .parse()
                    .ok()
                    .filter(|number| *number > 0)
                    .ok_or_else(|| format!("{number:?} is not a number from 1 up"))?,
            }),
            _ => Err("expected a URL such as https://github.com/owner/name/pull/12".into()),
        }
    }
}

impl ItemUrl {
    /// The token goes to github.com, or to the API that the environment names, never to a host that is only in a URL.
    pub fn github(&self, environment: &Environment, store: &Store) -> Result<Arc<dyn Connector>> {
        let token = environment.get("GITHUB_TOKEN").or(environment.get("GH_TOKEN"));
        let token = token.ok_or_else(|| {
            ErrorKind::Input.because("reading from GitHub needs GITHUB_TOKEN; try GITHUB_TOKEN=$(gh auth token)")
        })?;
        let api =
            environment.get("SHADOW_GITHUB_API_URL").or(environment.get("GITHUB_API_URL")).unwrap_or(PUBLIC_API_URL);
        if api == PUBLIC_API_URL && self.origin != "https://github.com" {
            return Err(ErrorKind::Input
                .because(format!("for GitHub Enterprise Server, set GITHUB_API_URL={}/api/v3", self.origin)));
        }
        let github = GitHub::new(api, Credential::Token(token.into()), store.clock.clone());
        Ok(Arc::new(github.with_actor(environment.get("BOT_GITHUB_ACTOR").map(String::from))))
    }

    pub fn request(&self, model: &Model, trigger: Trigger) -> Request {
        let mut request = Request::new(self.repo.clone(), Item::Number(self.number), trigger);
        request.model = model.id.clone();
        request
    }

    pub fn ends(&self, github: Arc<dyn Connector>, store: &Store, environment: &Environment, model: &Model) -> Ends {
        let mut environment = environment.clone();
        environment.set("SHADOW_ALLOWED_REPOS", &self.repo.to_string());
        let with_model = model.provider.is_some();
        Ends {
            preflight: Preflight {
                knowledge: None,
                store: store.clone(),
                github: github.clone(),
                secrets: None,
                environment: environment.clone(),
                with_model,
            },
            act: Act { store: store.clone(), github, secrets: None, metrics: None, environment },
        }
    }
}

/// Unlike any other run's, so that each concludes its own check.
pub fn execution_name(store: &Store) -> String {
    format!("cli-{}-{}", store.clock.now(), std::process::id())
}
