//! A repository on disk in the place of GitHub: it gives preflight the same trees and blobs.

mod git;

use std::path::Path;

use shadow_domain::{
    ErrorKind, Item, Repo, Result, clock,
    dossier::{Dossier, Intent},
    prompts::{Prompt, Prompts},
    redact::redact,
    settings::{Environment, FILE_NAMES, Loaded, Settings, SettingsFile},
    stages::Run,
    state::ItemState,
    store::Store,
    text::abridge,
};
use shadow_preflight::{
    material::{Material, Trees},
    scope::{self, Depth},
};

pub use git::Git;

use crate::model::Model;

/// Stands in a report for a head that is not committed yet.
pub const WORK_TREE: &str = "working";
const MAX_STORY_BYTES: usize = 4_000;

pub struct Checkout {
    git: Git,
    trees: Trees,
    /// The merge base; empty before the first commit.
    pub base: String,
    /// A commit, or [`WORK_TREE`].
    pub head: String,
    /// The commit messages.
    story: String,
}

impl Checkout {
    /// With no revisions: the work in progress against the default branch, or else the last commit.
    pub fn open(dir: &Path, base: Option<&str>, head: Option<&str>) -> Result<Self> {
        let mut git = Git::new(dir);
        let in_work_tree = git.text(&["rev-parse", "--is-inside-work-tree"])? == "true";
        let named = |revision: &str| {
            git.commit(revision)
                .ok_or_else(|| ErrorKind::Input.because(format!("{} has no commit {revision:?}", dir.display())))
        };
        let tip = head.map_or_else(|| Ok(git.commit("HEAD")), |head| named(head).map(Some))?;
        let default = ["origin/HEAD", "main", "master", "HEAD"].into_iter().find_map(|name| git.commit(name));
        let mut merge_base = match (base.map(named).transpose()?.or(default.clone()), &tip) {
            (Some(base), Some(tip)) => Some(git.text(&["merge-base", &base, tip]).map_err(|_| {
                ErrorKind::Input.because(
                    "the base and the head have no commit in common; in a shallow clone, run `git fetch --unshallow`",
                )
            })?),
            _ => None,
        };

        let tree_of =
            |git: &Git, commit: &Option<String>| commit.as_ref().map_or(Ok(Vec::new()), |commit| git.tree(commit));
        let mut trees = Trees { head: tree_of(&git, &tip)?, ..Trees::default() };
        let (mut head_name, mut head_tree) = (tip.clone(), tip.clone());
        if head.is_none() && in_work_tree {
            let work = git.write_work_tree()?;
            let entries = git.tree(&work)?;
            if entries != trees.head {
                (trees.head, head_name, head_tree) = (entries, Some(WORK_TREE.into()), Some(work));
            }
        }
        let (Some(head), Some(head_tree)) = (head_name, head_tree) else {
            return Err(ErrorKind::Input.because(format!("{} has no commits and no files", dir.display())));
        };
        if base.is_none() && merge_base.as_ref() == Some(&head) {
            merge_base = git.commit(&format!("{head}^"));
            if merge_base.is_none() && git.text(&["rev-parse", "--is-shallow-repository"])? == "true" {
                return Err(ErrorKind::Input
                    .because("this shallow clone lacks the last commit's parent; run `git fetch --deepen=1`"));
            }
        }
        trees.base = tree_of(&git, &merge_base)?;
        trees.trusted = match &default {
            default if *default == merge_base => trees.base.clone(),
            Some(default) if *default == head => trees.head.clone(),
            default => tree_of(&git, default)?,
        };
        let mut story = String::new();
        if let Some(base) = &merge_base {
            trees.renames.extend(git.renames(base, &head_tree)?);
        }
        if let Some(tip) = &tip {
            let range = merge_base.as_ref().map_or(tip.clone(), |base| format!("{base}..{tip}"));
            story = git.text(&["rev-list", "--max-count=20", "--no-commit-header", "--format=%B", &range])?;
        }
        Ok(Self { git, trees, base: merge_base.unwrap_or_default(), head, story })
    }

    /// From the default branch, as on GitHub.
    pub fn settings(&self, environment: &Environment) -> Result<Loaded> {
        let found = FILE_NAMES
            .into_iter()
            .find_map(|name| Some((name, self.trees.trusted.iter().find(|entry| entry.path == name)?)));
        let file = found.map(|(name, entry)| {
            self.git.bytes(&["cat-file", "blob", &entry.sha]).map(|bytes| SettingsFile::new(name, &bytes))
        });
        Settings::load(environment, file.transpose()?.as_ref())
    }

    pub async fn material(&self, settings: &Settings) -> Result<Material> {
        Material::gather(&self.trees, &self.git, settings).await
    }

    /// A dossier with no intent yet.
    pub async fn dossier(&self, store: &Store, environment: &Environment, model: &Model) -> Result<Dossier> {
        let mut dossier = blank_dossier(store, self.settings(environment)?, &self.head)?;
        if let Some(id) = &model.id {
            dossier.settings.use_model(id);
        }
        dossier.prompts = Prompts::load(environment, None, &Prompt::ALL).await?;
        (dossier.subject.base, dossier.subject.body) =
            (self.base.clone(), abridge(&redact(&self.story), MAX_STORY_BYTES));
        Ok(dossier)
    }

    /// What preflight would store for a review of this change.
    pub async fn review(&self, store: &Store, environment: &Environment, model: &Model) -> Result<Dossier> {
        let mut dossier = self.dossier(store, environment, model).await?;
        let material = self.material(&dossier.settings).await?;
        let depth = if model.provider.is_some() { Depth::Everything } else { Depth::ChecksOnly };
        dossier.intent = scope::prepare(store, &mut dossier, material, &ItemState::default(), depth).await?;
        Ok(dossier)
    }
}

pub fn blank_dossier(store: &Store, Loaded { settings, notices }: Loaded, head: &str) -> Result<Dossier> {
    if settings.operator.disabled {
        return Err(ErrorKind::Input.because("SHADOW_DISABLED is on"));
    }
    let run =
        Run { repo: Repo::local(), item: Item::Branch(head.into()), head: head.into(), execution: "local".into() };
    Ok(Dossier { notices, ..Dossier::new(run, clock::day(store.clock.now()), settings, Intent::Answer) })
}
