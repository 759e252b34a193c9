//! A change: which files differ and where. It holds positions only; the text stays in the snapshot.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Lines of context that git and GitHub show around an edit.
pub const CONTEXT: u32 = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The file at the head.
    #[default]
    #[serde(alias = "RIGHT", alias = "right", alias = "head")]
    New,
    /// The file at the merge base.
    #[serde(alias = "LEFT", alias = "left", alias = "base")]
    Old,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Sorted by path.
    pub files: Vec<ChangedFile>,
}

impl Change {
    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Added,
    #[default]
    Modified,
    Renamed,
    Deleted,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    /// The path at the head; for a deleted file, the path that it had.
    pub path: String,
    /// Set for a rename.
    pub old_path: Option<String>,
    pub status: Status,
    /// In order. Empty when the text did not change, or is not compared.
    pub edits: Vec<Edit>,
    /// Lines in the head version.
    pub lines: u32,
    /// The hunks as GitHub shows them, which is where it accepts comments.
    pub hunks: Vec<Edit>,
    /// Why this file is never sent to a model.
    pub excluded: Option<Exclusion>,
}

/// Lines `old` became lines `new`. Both count from 1 and leave out their end; either may be empty.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl Edit {
    pub fn on(&self, side: Side) -> &Range<u32> {
        match side {
            Side::New => &self.new,
            Side::Old => &self.old,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exclusion {
    RenamedOnly,
    ModeOnly,
    Empty,
    Submodule,
    Link,
    Binary,
    LfsPointer,
    LockFile,
    Minified,
    Generated,
    Dependency,
    BuildOutput,
    Ignored,
    TooLarge,
    Unavailable,
}

impl Exclusion {
    pub fn reason(self) -> &'static str {
        match self {
            Self::RenamedOnly => "renamed, with the same content",
            Self::ModeOnly => "only its mode changed",
            Self::Empty => "empty file",
            Self::Submodule => "submodule",
            Self::Link => "symbolic link",
            Self::Binary => "binary file",
            Self::LfsPointer => "Git LFS pointer",
            Self::LockFile => "lock file",
            Self::Minified => "minified",
            Self::Generated => "generated",
            Self::Dependency => "vendored dependency",
            Self::BuildOutput => "build output",
            Self::Ignored => "ignored by the settings",
            Self::TooLarge => "larger than the limit for one file",
            Self::Unavailable => "its content could not be fetched",
        }
    }
}

/// One line of a file's unified diff with unlimited context.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Row {
    Kept { old: u32, new: u32 },
    Removed { old: u32 },
    Added { new: u32 },
}

impl Row {
    pub fn line(self, side: Side) -> Option<u32> {
        match (self, side) {
            (Self::Kept { new, .. } | Self::Added { new }, Side::New) => Some(new),
            (Self::Kept { old, .. } | Self::Removed { old }, Side::Old) => Some(old),
            _ => None,
        }
    }

    /// The version that holds this row's text, and its line there.
    pub fn place(self) -> (Side, u32) {
        match self {
            Self::Kept { new, .. } | Self::Added { new } => (Side::New, new),
            Self::Removed { old } => (Side::Old, old),
        }
    }

    pub fn is_changed(self) -> bool {
        !matches!(self, Self::Kept { .. })
    }
}

/// The part of one file that an agent is to hunt through.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub path: String,
    /// Runs of changed rows, as indexes into [`ChangedFile::rows`], in order. The file's other changed rows were
    /// reviewed before or belong to another shard.
    pub rows: Vec<Range<u32>>,
}

impl ChangedFile {
    /// Where the old version is.
    pub fn base_path(&self) -> &str {
        self.old_path.as_deref().unwrap_or(&self.path)
    }

    pub fn rows(&self) -> Vec<Row> {
        let kept = |old: u32, new: Range<u32>| (old..).zip(new).map(|(old, new)| Row::Kept { old, new });
        let mut rows = Vec::with_capacity(self.lines as usize);
        let (mut old, mut new) = (1, 1);
        for edit in &self.edits {
            rows.extend(kept(old, new..edit.new.start));
            rows.extend(edit.old.clone().map(|old| Row::Removed { old }));
            rows.extend(edit.new.clone().map(|new| Row::Added { new }));
            (old, new) = (edit.old.end, edit.new.end);
        }
        rows.extend(kept(old, new..self.lines + 1));
        rows
    }

    /// A piece that holds all of this file's edits.
    pub fn whole(&self) -> Piece {
        let changed = (0..).zip(self.rows()).filter(|(_, row)| row.is_changed()).map(|(index, _)| index);
        Piece { path: self.path.clone(), rows: runs(changed) }
    }

    /// Whether the change added (`Side::New`) or removed (`Side::Old`) this line.
    pub fn touches(&self, side: Side, line: u32) -> bool {
        let index = self.edits.partition_point(|edit| edit.on(side).end <= line);
        self.edits.get(index).is_some_and(|edit| edit.on(side).contains(&line))
    }

    /// Lines added and removed.
    pub fn size(&self) -> (usize, usize) {
        self.edits.iter().fold((0, 0), |(added, removed), edit| (added + edit.new.len(), removed + edit.old.len()))
    }
}

/// Rising numbers as runs: 1, 2, 5 gives `1..3` and `5..6`.
pub fn runs(numbers: impl IntoIterator<Item = u32>) -> Vec<Range<u32>> {
    let mut runs: Vec<Range<u32>> = Vec::new();
    for number in numbers {
        match runs.last_mut() {
            Some(run) if run.end == number => run.end += 1,
            _ => runs.push(number..number + 1),
        }
    }
    runs
}
