//! Where the App must be installed for a stack to serve its repositories.

use std::collections::BTreeSet;

use shadow_domain::Result;
use shadow_github::{App, Installation};

use super::Stack;

impl Stack {
    /// The owners in `AllowedRepos`, in lower case.
    pub fn owners(&self) -> BTreeSet<String> {
        self.allowed_repos().iter().filter_map(|entry| Some(entry.split_once('/')?.0.to_lowercase())).collect()
    }

    /// The entries of `AllowedRepos` that no working installation covers.
    pub async fn uninstalled(&self, app: &App, installations: &[Installation]) -> Result<Vec<String>> {
        let mut missing = Vec::new();
        for entry in self.allowed_repos() {
            let owner = entry.split('/').next().unwrap_or_default();
            let on_owner = installations.iter().any(|one| one.is_on(owner) && one.suspended_at.is_none());
            let covered = match entry.parse() {
                Ok(repo) if on_owner => app.is_installed_on(&repo).await?,
                _ => on_owner,
            };
            missing.extend((!covered).then_some(entry));
        }
        Ok(missing)
    }
}
