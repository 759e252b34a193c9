//! Finds the edits between two texts. Shadow computes them itself, since GitHub leaves large patches out.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffTag};

use crate::change::{CONTEXT, Edit};

/// Past this, what is left of a file counts as one edit: coarser, never wrong.
const TIME_LIMIT: Duration = Duration::from_secs(2);

pub fn edits(old: &[u8], new: &[u8]) -> Vec<Edit> {
    let (old, new) = (raw_lines(old), raw_lines(new));
    let numbered = |range: Range<usize>| range.start as u32 + 1..range.end as u32 + 1;
    let operations =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + TIME_LIMIT));
    let mut edits: Vec<Edit> = Vec::new();
    let (mut old_at, mut new_at, mut after_equal) = (0, 0, true);
    for operation in operations {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        let edit =
            Edit { old: numbered(old_at..old_at + old_range.len()), new: numbered(new_at..new_at + new_range.len()) };
        (old_at, new_at) = (old_at + old_range.len(), new_at + new_range.len());
        match edits.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if !after_equal => (last.old.end, last.new.end) = (edit.old.end, edit.new.end),
            _ => edits.push(edit),
        }
        after_equal = tag == DiffTag::Equal;
    }
    edits
}

/// Lines with their endings, counted as git counts them.
pub fn raw_lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

/// The hunks that git would show for `edits`, in a file whose new version has `lines` lines.
pub fn hunks(edits: &[Edit], lines: u32) -> Vec<Edit> {
    let mut hunks: Vec<Edit> = Vec::new();
    for edit in edits {
        let (before, after) = (CONTEXT.min(edit.new.start - 1), CONTEXT.min(lines + 1 - edit.new.end));
        let widen = |range: &Range<u32>| range.start.saturating_sub(before).max(1)..range.end + after;
        let hunk = Edit { old: widen(&edit.old), new: widen(&edit.new) };
        match hunks.last_mut() {
            Some(last) if last.new.end >= hunk.new.start => (last.old.end, last.new.end) = (hunk.old.end, hunk.new.end),
            _ => hunks.push(hunk),
        }
    }
    hunks
}

/// The hunks that a patch's `@@ -1,3 +1,4 @@` lines declare.
pub fn patch_hunks(patch: &str) -> Vec<Edit> {
    let range = |text: &str| {
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        let start: u32 = start.parse().ok()?;
        Some(start..start.checked_add(count.parse().ok()?)?)
    };
    let hunk = |line: &str| {
        let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
        Some(Edit { old: range(old)?, new: range(rest.split_once(" @@")?.0)? })
    };
    patch.lines().filter_map(hunk).collect()
}
