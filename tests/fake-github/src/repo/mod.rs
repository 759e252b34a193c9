//! A test's handle on one repository: its settings and its commits. A mistake in a test panics.

mod events;
mod people;
mod posted;

use std::{path::PathBuf, sync::Arc};

pub use events::Delivery;
pub use people::{NewIssue, NewPull};

use crate::{
    git::Edit,
    server::{Shared, lock},
    state::RepoState,
};

#[derive(Clone)]
pub struct Repo {
    shared: Arc<Shared>,
    index: usize,
}

fn edits(files: impl IntoIterator<Item = (impl AsRef<[u8]>, Option<impl AsRef<[u8]>>)>) -> Vec<Edit> {
    let edit = |path: &[u8], content: Option<&[u8]>| Edit {
        path: path.into(),
        mode: "100644".into(),
        content: content.map(Vec::from),
    };
    files.into_iter().map(|(path, content)| edit(path.as_ref(), content.as_ref().map(AsRef::as_ref))).collect()
}

impl Repo {
    pub(crate) fn new(shared: Arc<Shared>, index: usize) -> Self {
        Self { shared, index }
    }

    fn with<T>(&self, action: impl FnOnce(&mut RepoState) -> T) -> T {
        action(&mut lock(&self.shared.world).repos[self.index])
    }

    /// `owner/name`.
    pub fn name(&self) -> String {
        self.with(|repo| repo.name.clone())
    }

    /// The bare repository on disk.
    pub fn path(&self) -> PathBuf {
        self.with(|repo| repo.git.path().into())
    }

    pub fn make_private(&self) {
        self.with(|repo| repo.private = true);
    }

    pub fn uninstall_app(&self) {
        self.with(|repo| repo.installed = false);
    }

    /// Lists only so many entries of a tree, folders included, and says that it is truncated.
    pub fn truncate_trees(&self, entries: usize) {
        self.with(|repo| repo.tree_limit = entries);
    }

    /// Treats a file's diff as too large: it has no `patch` and takes no comment.
    pub fn omit_patch(&self, path: &str) {
        self.with(|repo| repo.without_patch.insert(path.into()));
    }

    /// Runs git in the bare repository and returns its output, trimmed at the end.
    pub fn git(&self, args: &[&str]) -> String {
        self.with(|repo| repo.git.text(args))
    }

    pub fn sha(&self, reference: &str) -> String {
        self.with(|repo| repo.git.sha(reference))
    }

    /// Commits files and returns the SHA; `None` removes a path. A new branch starts from the default one.
    pub fn commit(
        &self,
        branch: &str,
        files: impl IntoIterator<Item = (impl AsRef<[u8]>, Option<impl AsRef<[u8]>>)>,
    ) -> String {
        self.commit_saying(branch, "Change files", files)
    }

    pub fn commit_saying(
        &self,
        branch: &str,
        message: &str,
        files: impl IntoIterator<Item = (impl AsRef<[u8]>, Option<impl AsRef<[u8]>>)>,
    ) -> String {
        let edits = edits(files);
        self.with(|repo| repo.git.commit(branch, message, &edits))
    }

    /// A commit that only adds or replaces files.
    pub fn write(&self, branch: &str, files: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>) -> String {
        self.commit(branch, files.into_iter().map(|(path, content)| (path, Some(content))))
    }

    pub fn remove(&self, branch: &str, path: &str) -> String {
        self.commit(branch, [(path, None::<&str>)])
    }

    /// Commits an executable (`100755`), a link (`120000`, with its target) or a submodule (`160000`, with a SHA).
    pub fn write_mode(&self, branch: &str, mode: &str, path: &str, content: &str) -> String {
        let edit = Edit { path: path.into(), mode: mode.into(), content: Some(content.into()) };
        self.with(|repo| repo.git.commit(branch, "Change files", &[edit]))
    }

    /// Creates or force-pushes a branch. `to` is any revision.
    pub fn set_branch(&self, branch: &str, to: &str) -> String {
        let sha = self.sha(to);
        self.with(|repo| repo.git.set_branch(branch, &sha));
        sha
    }

    /// Replaces the last commit with one of the same content and a new SHA.
    pub fn amend(&self, branch: &str) -> String {
        self.amend_with(branch, [("", ""); 0])
    }

    pub fn amend_with(
        &self,
        branch: &str,
        files: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
    ) -> String {
        let edits = edits(files.into_iter().map(|(path, content)| (path, Some(content))));
        self.with(|repo| repo.git.amend(branch, &edits))
    }

    pub fn rebase(&self, branch: &str, onto: &str) -> String {
        self.with(|repo| repo.git.rewrite(branch, &["rebase", "--quiet", onto]))
    }

    /// Merges `from` into `branch`, as the "Update branch" button does.
    pub fn update_branch(&self, branch: &str, from: &str) -> String {
        self.with(|repo| repo.git.rewrite(branch, &["merge", "--quiet", "--no-ff", "--no-edit", from]))
    }
}
