//! A map of the repository, for work that has no change to start from.

use std::{cmp::Reverse, collections::BTreeMap};

use shadow_domain::{
    change::Side,
    text::{clip, count, show_path},
};

use crate::{Codebase, paths};

impl Codebase {
    /// Top folders, documents and the start of the README, in under 4,000 characters.
    pub fn overview(&self) -> String {
        let all: Vec<&str> = self.files(Side::New).map(|file| file.path.as_str()).collect();
        let mut folders: Vec<(&str, usize)> = [1, 2].into_iter().flat_map(|depth| folder_sizes(&all, depth)).collect();
        folders.sort_by_key(|(folder, files)| (folder.starts_with('.'), folder.matches('/').count(), Reverse(*files)));
        let top_files = all.iter().filter(|path| !path.contains('/') && !path.starts_with('.'));
        let is_document = |path: &&&str| paths::is_prose(path) && path.contains('/') && !paths::is_test(path);
        let mut documents: Vec<&&str> = all.iter().filter(is_document).collect();
        documents.sort_by_key(|path| (!path.starts_with("doc"), path.matches('/').count()));
        let lists = [
            ("Folders", list(folders.iter().map(|(folder, files)| format!("{} ({files})", show_path(folder))), 800)),
            ("Top files", list(top_files.map(|path| show_path(path)), 400)),
            ("Documents", list(documents.iter().map(|path| show_path(path)), 900)),
        ];
        let mut text = format!("The repository has {}.\n", count(all.len(), "file"));
        text.extend(
            lists.iter().filter(|(_, list)| !list.is_empty()).map(|(title, list)| format!("{title}: {list}\n")),
        );
        let readme = all.iter().find(|path| !path.contains('/') && paths::stem(path).eq_ignore_ascii_case("readme"));
        if let Some((path, readme)) = readme.and_then(|path| Some((path, self.text(Side::New, path)?))) {
            // Badges and logos fill the first screen of many.
            let is_prose = |line: &&str| !line.is_empty() && !["[![", "![", "<"].iter().any(|s| line.starts_with(s));
            let prose: Vec<&str> = readme.lines().map(str::trim).filter(is_prose).take(60).collect();
            text += &format!("\n{} starts:\n{}\n", clip(&show_path(path), 60), clip(&prose.join("\n"), 1600));
        }
        text
    }
}

/// The number of files under each folder that is `depth` levels down. A folder's name ends in a slash.
pub(crate) fn folder_sizes<'a>(paths: &[&'a str], depth: usize) -> BTreeMap<&'a str, usize> {
    let mut sizes = BTreeMap::new();
    for folder in paths.iter().filter_map(|path| Some(&path[..=path.match_indices('/').nth(depth - 1)?.0])) {
        *sizes.entry(folder).or_default() += 1;
    }
    sizes
}

/// The items apart by commas, as many as fit in `limit` bytes, then the number of the rest.
pub(crate) fn list(items: impl IntoIterator<Item = String>, limit: usize) -> String {
    let (mut text, mut left_out) = (String::new(), 0);
    for item in items {
        if left_out > 0 || text.len() + item.len() > limit {
            left_out += 1;
        } else {
            text.extend([if text.is_empty() { "" } else { ", " }, &item]);
        }
    }
    if left_out > 0 { format!("{text} and {left_out} more").trim_start().into() } else { text }
}
