//! From git's trees to the snapshot, the change and the rules, wherever the blobs come from.

use std::collections::{BTreeMap, HashMap, HashSet};

use async_trait::async_trait;
use shadow_domain::{
    Result,
    change::{Change, ChangedFile, Side, Status},
    diff,
    dossier::{Dossier, Rule},
    github::TreeEntry,
    settings::Settings,
    store::Store,
    text::count,
};
use shadow_snapshot::{Builder, MAX_CHANGED_FILE_BYTES, MAX_FILE_BYTES, MAX_TOTAL_BYTES, Snapshot};

use crate::{attributes, exclusions::Exclusions, rules};

#[async_trait]
pub trait Objects: Sync {
    /// Adds the `wanted` blobs, most wanted first. One that cannot be had is left out.
    async fn fill(&self, wanted: &[&TreeEntry], builder: &mut Builder) -> Result<()>;
}

#[derive(Default)]
pub struct Trees {
    pub head: Vec<TreeEntry>,
    /// The merge base's.
    pub base: Vec<TreeEntry>,
    /// The default branch's.
    pub trusted: Vec<TreeEntry>,
    /// Old paths by new.
    pub renames: BTreeMap<String, String>,
}

pub struct Material {
    pub snapshot: Snapshot,
    pub change: Change,
    pub rules: Vec<Rule>,
    pub notices: Vec<String>,
}

struct Delta<'a> {
    old: Option<&'a TreeEntry>,
    new: Option<&'a TreeEntry>,
}

impl Material {
    pub async fn gather(trees: &Trees, objects: &dyn Objects, settings: &Settings) -> Result<Self> {
        let deltas = deltas(trees);
        let changed: Vec<&TreeEntry> =
            deltas.values().flat_map(|delta| delta.new.into_iter().chain(delta.old)).collect();
        let paths: Vec<&str> = deltas.keys().copied().collect();
        let applies = |entry: &&TreeEntry| rules::is_rule_for(&entry.path, &paths) || attributes::is_file(&entry.path);
        let trusted: Vec<&TreeEntry> = trees.trusted.iter().filter(applies).collect();

        let mut builder = Builder::default();
        objects.fill(&within_limits(&[], trusted.iter().copied()), &mut builder).await?;
        let trusted = builder.finish(trusted, []);

        let mut builder = Builder::default();
        objects.fill(&within_limits(&changed, trees.head.iter()), &mut builder).await?;
        let snapshot = builder.finish(&trees.head, deltas.values().filter_map(|delta| delta.old));

        let exclusions = Exclusions::new(settings, &trees.base, &trusted);
        let files = deltas.iter().map(|(path, delta)| compare(path, delta, &snapshot, &exclusions)).collect();
        let (rules, mut notices) = rules::gather(&trusted, settings, &paths);
        let unfetched =
            snapshot.files(Side::New).iter().filter(|file| file.content == shadow_snapshot::Content::Unavailable);
        match unfetched.count() {
            0 => {}
            files => {
                notices.push(format!("The content of {} could not be had, so searches miss it.", count(files, "file")))
            }
        }
        Ok(Self { snapshot, change: Change { files }, rules, notices })
    }

    /// Stores the snapshot, and puts the rest in the dossier.
    pub async fn attach(self, store: &Store, dossier: &mut Dossier) -> Result<()> {
        let prefix = format!("snapshots/{}", dossier.run.repo.key());
        dossier.snapshot = Some(self.snapshot.save(&*store.blobs, &prefix).await?);
        (dossier.change, dossier.rules) = (self.change, self.rules);
        dossier.notices.extend(self.notices);
        Ok(())
    }
}

/// By the path that names each changed file. The trees say what changed; GitHub's and git's lists only say what moved.
fn deltas(trees: &Trees) -> BTreeMap<&str, Delta<'_>> {
    let mut base: HashMap<&str, &TreeEntry> = trees.base.iter().map(|entry| (entry.path.as_str(), entry)).collect();
    let in_head: HashSet<&str> = trees.head.iter().map(|entry| entry.path.as_str()).collect();
    let mut deltas = BTreeMap::new();
    for new in &trees.head {
        let moved_from = trees.renames.get(&new.path).map(String::as_str).filter(|path| !in_head.contains(path));
        let old = base.remove(new.path.as_str()).or_else(|| base.remove(moved_from?));
        if old.is_none_or(|old| (&old.path, &old.sha, &old.mode) != (&new.path, &new.sha, &new.mode)) {
            deltas.insert(new.path.as_str(), Delta { old, new: Some(new) });
        }
    }
    deltas.extend(base.into_iter().map(|(path, old)| (path, Delta { old: Some(old), new: None })));
    deltas
}

/// The blobs to fetch, changed ones first.
fn within_limits<'a>(changed: &[&'a TreeEntry], others: impl Iterator<Item = &'a TreeEntry>) -> Vec<&'a TreeEntry> {
    let changed = changed.iter().copied().filter(|entry| entry.size <= MAX_CHANGED_FILE_BYTES);
    let (mut seen, mut total) = (HashSet::new(), 0);
    let files = changed
        .chain(others.filter(|entry| entry.size <= MAX_FILE_BYTES))
        .filter(|entry| entry.mode.starts_with("100"));
    let distinct = files.filter(|entry| seen.insert(&entry.sha));
    distinct
        .take_while(|entry| {
            total += entry.size;
            total <= MAX_TOTAL_BYTES
        })
        .collect()
}

fn compare(path: &str, delta: &Delta, snapshot: &Snapshot, exclusions: &Exclusions) -> ChangedFile {
    let old_path = delta.old.map(|old| old.path.clone()).filter(|old_path| old_path != path);
    let status = match (delta.old, delta.new) {
        (None, _) => Status::Added,
        (_, None) => Status::Deleted,
        _ if old_path.is_some() => Status::Renamed,
        _ => Status::Modified,
    };
    let mut file = ChangedFile { path: path.into(), old_path, status, ..ChangedFile::default() };
    let [old, new] = [Side::Old, Side::New].map(|side| snapshot.version(&file, side));
    let [old_text, new_text] =
        [old, new].map(|version| version.and_then(|file| snapshot.raw(file)).unwrap_or_default());
    file.excluded = exclusions.by_kind(&file, old, new).or_else(|| exclusions.by_text(&file, &old_text, &new_text));
    // The built-in checks look at lock files and generated code too.
    if new.or(old).is_some_and(shadow_snapshot::File::is_text) {
        file.lines = diff::raw_lines(&new_text).len() as u32;
        file.edits = diff::edits(&old_text, &new_text);
        file.hunks = diff::hunks(&file.edits, file.lines);
    }
    file
}
