//! Git's diffs as GitHub shows them: which lines take a comment, and where a line goes after a push.

use std::ops::Range;

const MAX_PATCH_BYTES: usize = 500_000;
const MAX_PATCH_LINES: usize = 20_000;

pub struct FileDiff {
    pub path: String,
    pub old_path: Option<String>,
    pub status: &'static str,
    pub blob: String,
    /// From the first `@@`. Empty for a binary file, a pure rename or a mode change.
    pub patch: String,
}

/// Joins the output of `git diff-tree -z` with that of `git diff-tree -p`.
pub fn parse(raw: &str, patches: &str) -> Vec<FileDiff> {
    let mut sections = patches.strip_suffix('\n').unwrap_or(patches).split("\ndiff --git ");
    let mut fields = raw.split('\0');
    let mut files = Vec::new();
    while let (Some(header), Some(first)) = (fields.next(), fields.next()) {
        let [_, _, old_blob, new_blob, letter] = header.split(' ').collect::<Vec<_>>()[..] else { break };
        let status = match &letter[..1] {
            "A" => "added",
            "D" => "removed",
            "R" => "renamed",
            "T" => "changed",
            _ => "modified",
        };
        let renamed_to = if status == "renamed" { fields.next() } else { None };
        // Git writes a change of type as a removal and an addition.
        let own = sections.by_ref().take(if status == "changed" { 2 } else { 1 });
        let hunks: Vec<_> = own.filter_map(|section| Some(&section[section.find("\n@@ ")? + 1..])).collect();
        files.push(FileDiff {
            path: renamed_to.unwrap_or(first).into(),
            old_path: renamed_to.map(|_| first.into()),
            status,
            blob: if status == "removed" { old_blob } else { new_blob }.into(),
            patch: hunks.join("\n"),
        });
    }
    files
}

impl FileDiff {
    pub fn too_large(&self) -> bool {
        self.patch.len() > MAX_PATCH_BYTES || self.patch.lines().count() > MAX_PATCH_LINES
    }

    pub fn count(&self, sign: char) -> usize {
        self.patch.split('\n').filter(|line| line.starts_with(sign)).count()
    }

    /// The index of the hunk that shows `line` on `side`.
    pub fn hunk_of(&self, side: &str, line: u32) -> Option<usize> {
        let mut hunks = self.patch.split('\n').filter_map(hunk_ranges);
        hunks.position(|(old, new)| if side == "LEFT" { old } else { new }.contains(&line))
    }

    /// Where a line of the old file stands in the new one, unless it was changed.
    pub fn follow(&self, line: u32) -> Option<u32> {
        let (mut old, mut new) = (1, 1);
        for text in self.patch.split('\n') {
            match (hunk_ranges(text), text.chars().next()) {
                (Some((from, _)), _) if from.start > line => break,
                (Some((from, to)), _) => (old, new) = (from.start, to.start),
                (_, Some('+')) => new += 1,
                (_, Some('-')) if old == line => return None,
                (_, Some('-')) => old += 1,
                (_, Some(' ')) if old == line => break,
                (_, Some(' ')) => (old, new) = (old + 1, new + 1),
                _ => {}
            }
        }
        (line + new).checked_sub(old)
    }
}

fn hunk_ranges(line: &str) -> Option<(Range<u32>, Range<u32>)> {
    let range = |text: &str| {
        let (start, length) = text.split_once(',').unwrap_or((text, "1"));
        let start: u32 = start.parse().ok()?;
        Some(start..start + length.parse::<u32>().ok()?)
    };
    let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
    Some((range(old)?, range(rest.split_once(' ')?.0)?))
}
