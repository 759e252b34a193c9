//! The head and base trees of one change, with symbols parsed on demand.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use shadow_domain::{
    change::{Change, ChangedFile, Side, Status},
    settings,
};
use shadow_snapshot::{File, Snapshot};
use tree_sitter::Tree;

use crate::{
    Source,
    imports::{Modules, Packages},
    link::PassedOn,
    paths, syntax,
};

/// A tree takes some thirty times the memory of its text, so only the first changed files keep theirs.
const TEXT_WITH_TREES: usize = 2 << 20;
/// Past this, files are parsed each time that they are needed.
const CACHED_TEXT: usize = 32 << 20;

type Slot = Arc<OnceLock<Option<Arc<Source>>>>;

/// In its methods `Side::New` is the head tree, and `Side::Old` the whole base tree under its own paths.
pub struct Codebase {
    snapshot: Snapshot,
    change: Change,
    pub(crate) hints: settings::Codebase,
    pub(crate) python: OnceLock<Modules>,
    pub(crate) packages: Packages,
    pub(crate) passed_on: Mutex<PassedOn>,
    sources: Mutex<HashMap<(Side, String), Slot>>,
    parsed_bytes: AtomicUsize,
    /// Those of them in changed files.
    changed_bytes: AtomicUsize,
    /// The folders of the changed files.
    changed_folders: HashSet<String>,
}

impl Codebase {
    pub fn new(snapshot: Snapshot, change: Change, hints: settings::Codebase) -> Self {
        Self {
            changed_folders: change.files.iter().map(|file| paths::folder(&file.path).into()).collect(),
            snapshot,
            change,
            hints,
            python: OnceLock::new(),
            packages: Packages::default(),
            passed_on: Mutex::default(),
            sources: Mutex::default(),
            parsed_bytes: AtomicUsize::new(0),
            changed_bytes: AtomicUsize::new(0),
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// Empty for an issue.
    pub fn change(&self) -> &Change {
        &self.change
    }

    pub fn file(&self, side: Side, path: &str) -> Option<&File> {
        self.snapshot.file(self.stored_on(side, path)?, path)
    }

    /// Every file of a tree. The base tree's are not in order.
    pub fn files(&self, side: Side) -> impl Iterator<Item = &File> {
        let shared = move |file: &&File| self.stored_on(side, &file.path) == Some(Side::New);
        let own = if side == Side::Old { self.snapshot.files(Side::Old) } else { &[] };
        self.snapshot.files(Side::New).iter().filter(shared).chain(own)
    }

    /// Redacted.
    pub fn text(&self, side: Side, path: &str) -> Option<String> {
        self.snapshot.text(self.stored_on(side, path)?, path)
    }

    /// A text file with its symbols, parsed once.
    pub fn source(&self, side: Side, path: &str) -> Option<Arc<Source>> {
        self.load(side, path, &mut None)
    }

    /// [`Self::source`] and its tree, from one parse where the source is new.
    pub fn source_and_tree(&self, side: Side, path: &str) -> Option<(Arc<Source>, Tree)> {
        let mut spare = None;
        let source = self.load(side, path, &mut spare)?;
        let tree = spare.or_else(|| source.tree())?;
        Some((source, tree))
    }

    /// `spare` gets the tree of a file that was parsed just now and does not keep it.
    fn load(&self, side: Side, path: &str, spare: &mut Option<Tree>) -> Option<Arc<Source>> {
        let side = self.stored_on(side, path)?;
        let key = (side, path.to_string());
        let slot = {
            let mut sources = self.sources.lock().expect("nothing panics under this lock");
            let has_room = self.parsed_bytes.load(Ordering::Relaxed) < CACHED_TEXT;
            if has_room {
                sources.entry(key).or_default().clone()
            } else {
                sources.get(&key).cloned().unwrap_or_default()
            }
        };
        let read = || {
            let text = self.text(side, path)?;
            let modified = self.change.file(path).filter(|file| side == Side::Old && file.status == Status::Modified);
            let tree = modified.and_then(|file| syntax::parse_old(&*self.source(Side::New, path)?, &text, &file.edits));
            let mut source = Source::with_tree(path, text, tree);
            source.side = side;
            let size = source.text.len();
            self.parsed_bytes.fetch_add(size, Ordering::Relaxed);
            let is_changed = side == Side::Old || self.change.file(path).is_some();
            if !is_changed || self.changed_bytes.fetch_add(size, Ordering::Relaxed) + size > TEXT_WITH_TREES {
                *spare = source.tree.take();
            }
            Some(Arc::new(source))
        };
        slot.get_or_init(read).clone()
    }

    /// One version of a changed file. `None` where it did not exist, or is not text.
    pub fn version(&self, changed: &ChangedFile, side: Side) -> Option<Arc<Source>> {
        self.source(side, &self.snapshot.version(changed, side)?.path)
    }

    /// By convention, or by the `test_dir` hint.
    pub fn is_test(&self, path: &str) -> bool {
        paths::is_test(path) || in_any(path, &self.hints.test_dir)
    }

    /// The changed file that has or had this path.
    pub(crate) fn changed(&self, path: &str) -> Option<&ChangedFile> {
        self.change.file(path).or_else(|| self.change.files.iter().find(|file| file.base_path() == path))
    }

    pub(crate) fn is_excluded(&self, path: &str) -> bool {
        use shadow_domain::change::Exclusion::{ModeOnly, RenamedOnly};
        let excluded = self.change.file(path).and_then(|file| file.excluded);
        excluded.is_some_and(|reason| !matches!(reason, RenamedOnly | ModeOnly))
    }

    /// Orders files for a reader of this change, the lowest first.
    pub(crate) fn remoteness(&self, path: &str) -> usize {
        let hints = &self.hints;
        let has_hinted_extension = hints.file_ext.iter().any(|end| path.ends_with(end.trim_start_matches('*')));
        let steps_up = paths::ancestors(path).take_while(|folder| !self.changed_folders.contains(*folder)).count();
        let shares_top = path.split_once('/').is_some_and(|(top, _)| {
            let files = &self.change.files;
            let next = files.get(files.partition_point(|file| file.path.as_str() < &path[..=top.len()]));
            next.is_some_and(|file| paths::is_inside(&file.path, top))
        });
        let penalties = [
            (self.change.file(path).is_none(), 2),
            (steps_up > 0 && !shares_top, 2),
            (self.is_test(path), 6),
            (crate::Language::of(path).is_none() && !has_hinted_extension, 4),
            (!hints.src_dir.is_empty() && !in_any(path, &hints.src_dir), 4),
            (!hints.file_ext.is_empty() && !has_hinted_extension, 2),
            (paths::is_peripheral(path) || self.is_excluded(path), 12),
        ];
        steps_up.min(4) + penalties.iter().filter(|(applies, _)| *applies).map(|(_, penalty)| penalty).sum::<usize>()
    }

    /// The snapshot holds a file that did not change only once, on its new side.
    fn stored_on(&self, side: Side, path: &str) -> Option<Side> {
        let is_new =
            || self.change.file(path).is_some_and(|file| matches!(file.status, Status::Added | Status::Renamed));
        match side {
            Side::Old if self.snapshot.file(Side::Old, path).is_some() => Some(Side::Old),
            Side::Old if is_new() => None,
            _ => Some(Side::New),
        }
    }
}

fn in_any(path: &str, folders: &[String]) -> bool {
    folders.iter().filter_map(|folder| paths::join("", folder)).any(|folder| paths::is_inside(path, &folder))
}
