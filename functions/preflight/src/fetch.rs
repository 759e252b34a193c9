//! Trees and blobs from GitHub.

use std::collections::{BTreeMap, HashSet};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, lock::Mutex, stream};
use shadow_domain::{
    ErrorKind, Result, Tolerate, diff,
    github::{ListedFile, Tree, TreeEntry},
};
use shadow_snapshot::{Builder, MAX_CHANGED_FILE_BYTES, Snapshot};

use crate::{
    material::{Material, Objects, Trees},
    visit::Visit,
};

/// With more blobs than this missing from the base's archive, the head's archive is the cheaper way to them.
const BLOBS_WORTH_AN_ARCHIVE: usize = 100;
/// An installation may make 5,000 requests an hour.
const MAX_BLOB_REQUESTS: usize = 1000;
const PARALLEL_REQUESTS: usize = 12;

impl Visit<'_> {
    /// The change from `base` to the run's head. With the two equal, just that commit's snapshot.
    pub async fn fetch(&self, base: &str, listed: &[ListedFile]) -> Result<Material> {
        let head = self.dossier.run.head.as_str();
        let other_tree =
            async |commit: &str| if commit == base { Ok(None) } else { self.github.tree(commit).await.map(Some) };
        let (base_tree, head_tree, trusted_tree, archive) = futures::try_join!(
            self.github.tree(base),
            other_tree(head),
            other_tree(&self.trusted),
            self.base_archive(base)
        )?;
        let head_tree = head_tree.unwrap_or_else(|| base_tree.clone());
        let truncated = base_tree.truncated || head_tree.truncated;
        let (base, head_entries) =
            if truncated { patched_trees(base_tree, &archive, listed) } else { (base_tree.entries, head_tree.entries) };
        let trees = Trees {
            trusted: trusted_tree.map_or_else(|| base.clone(), |tree| tree.entries),
            base,
            head: head_entries,
            renames: listed.iter().filter_map(|file| Some((file.path.clone(), file.old_path.clone()?))).collect(),
        };
        let objects = GitHubObjects { visit: self, archives: Mutex::new(vec![archive]) };
        let mut material = Material::gather(&trees, &objects, &self.dossier.settings).await?;
        let patches: BTreeMap<&str, &str> =
            listed.iter().filter_map(|file| Some((file.path.as_str(), file.patch.as_deref()?))).collect();
        for file in &mut material.change.files {
            if let Some(patch) = patches.get(file.path.as_str()) {
                file.hunks = diff::patch_hunks(patch);
            }
        }
        if truncated {
            material.notices.push(format!(
                "GitHub cut this repository's list of files short, so only the {} changed files that it named were compared, and tools may miss others.",
                listed.len()
            ));
        }
        Ok(material)
    }

    /// Cached for each commit: every push to a pull request has the same merge base.
    async fn base_archive(&self, commit: &str) -> Result<Snapshot> {
        let blobs = &self.stage.store.blobs;
        let key = format!("snapshots/{}/archive/{commit}", self.request.repo.key());
        if let Some(Ok(cached)) = blobs.get(&key).await?.map(Snapshot::open)
            && cached.is_intact()
        {
            return Ok(cached);
        }
        let archive = Snapshot::of_archive(&self.github.archive(commit).await?)?;
        blobs.put(&key, archive.bytes()).await?;
        Ok(archive)
    }
}

/// Stands in for trees that GitHub truncated: the base from its archive, and the head from the listed changes.
fn patched_trees(base: Tree, archive: &Snapshot, listed: &[ListedFile]) -> (Vec<TreeEntry>, Vec<TreeEntry>) {
    let entry =
        |path: &str, sha: &str| TreeEntry { path: path.into(), mode: "100644".into(), sha: sha.into(), size: 0 };
    let archived = archive.files(shadow_domain::change::Side::New).iter().map(|file| entry(&file.path, &file.blob));
    let mut base: BTreeMap<String, TreeEntry> =
        archived.chain(base.entries).map(|entry| (entry.path.clone(), entry)).collect();
    let mut head = base.clone();
    for file in listed {
        let old_path = file.old_path.as_ref().unwrap_or(&file.path);
        head.remove(old_path);
        if !file.added && !base.contains_key(old_path) {
            // An entry that no blob answers to: the file is listed as not fetched rather than lost.
            base.insert(old_path.clone(), entry(old_path, &"0".repeat(40)));
        }
    }
    for file in listed.iter().filter(|file| !file.removed) {
        let mut new = entry(&file.path, file.blob.as_deref().unwrap_or_default());
        // The list gives no modes, but a file that is on it with the same content has changed its mode.
        if base.get(&file.path).is_some_and(|old| (&old.sha, &old.mode) == (&new.sha, &new.mode)) {
            new.mode = "100755".into();
        }
        head.insert(file.path.clone(), new);
    }
    (base.into_values().collect(), head.into_values().collect())
}

struct GitHubObjects<'a> {
    visit: &'a Visit<'a>,
    /// The base's, then perhaps the head's.
    archives: Mutex<Vec<Snapshot>>,
}

#[async_trait]
impl Objects for GitHubObjects<'_> {
    async fn fill(&self, wanted: &[&TreeEntry], builder: &mut Builder) -> Result<()> {
        let github = &self.visit.github;
        let missing = |builder: &Builder| {
            let mut seen = HashSet::new();
            let missing = wanted.iter().filter(|entry| !builder.has(&entry.sha) && seen.insert(&entry.sha));
            missing.map(|entry| entry.sha.clone()).take(MAX_BLOB_REQUESTS).collect::<Vec<_>>()
        };
        let mut archives = self.archives.lock().await;
        archives.iter().for_each(|archive| builder.copy(archive, wanted));
        if archives.len() == 1 && missing(builder).len() > BLOBS_WORTH_AN_ARCHIVE {
            let archive = Snapshot::of_archive(&github.archive(&self.visit.dossier.run.head).await?)?;
            builder.copy(&archive, wanted);
            archives.push(archive);
        }
        let fetch = |sha: String| async move {
            let blob = github.blob(&sha).await.tolerate(&[ErrorKind::NotFound, ErrorKind::Rejected])?;
            Ok((sha, blob))
        };
        let mut blobs = stream::iter(missing(builder)).map(fetch).buffered(PARALLEL_REQUESTS);
        while let Some((sha, blob)) = blobs.try_next().await? {
            if let Some(blob) = blob.filter(|blob| blob.len() as u64 <= MAX_CHANGED_FILE_BYTES) {
                builder.add(&sha, &blob);
            }
        }
        Ok(())
    }
}
