//! The list of every changed file, so that a model that sees a part does not call the rest missing.

use std::collections::BTreeMap;

use shadow_domain::{
    change::{ChangedFile, Status},
    text::{count, show_path},
};

use crate::{Codebase, overview::list, paths};

/// More files than this are grouped by folder.
pub(super) const ONE_A_LINE: usize = 30;
/// Past this, folders are listed with only their number of files.
const NAMES_CHARS: usize = 8000;

impl Codebase {
    pub fn file_list(&self) -> String {
        self.file_list_within(ONE_A_LINE)
    }

    pub(super) fn file_list_within(&self, one_a_line: usize) -> String {
        let files = &self.change().files;
        let title = format!("The whole change has {}", count(files.len(), "file"));
        if files.len() <= one_a_line {
            return files.iter().fold(format!("{title}:\n"), |text, file| text + &entry(file) + "\n");
        }
        let mut folders: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for file in files {
            let mark = match file.status {
                Status::Added => " (added)",
                Status::Deleted => " (deleted)",
                Status::Renamed => " (renamed)",
                Status::Modified => "",
            };
            folders.entry(paths::folder(&file.path)).or_default().push(show_path(paths::file_name(&file.path)) + mark);
        }
        let shown = |folder: &str| if folder.is_empty() { "./".into() } else { show_path(folder) + "/" };
        let named: String =
            folders.iter().map(|(folder, names)| format!("{}: {}\n", shown(folder), names.join(", "))).collect();
        if named.len() <= NAMES_CHARS {
            return format!("{title}, by folder:\n{named}");
        }
        let counted = folders.iter().map(|(folder, names)| format!("{} ({})", shown(folder), names.len()));
        format!("{title}, too many to name; list_files marks them. By folder:\n{}\n", list(counted, NAMES_CHARS / 2))
    }
}

/// The path, and what happened to it.
pub(super) fn entry(file: &ChangedFile) -> String {
    let status = match file.status {
        Status::Added => "added, ".into(),
        Status::Deleted => "deleted, ".into(),
        Status::Renamed => format!("renamed from {}, ", show_path(file.base_path())),
        Status::Modified => String::new(),
    };
    let (added, removed) = file.size();
    let size =
        file.excluded.map_or_else(|| format!("+{added} -{removed}"), |why| format!("not shown: {}", why.reason()));
    format!("{} ({status}{size})", show_path(&file.path))
}
