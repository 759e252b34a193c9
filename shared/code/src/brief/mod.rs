//! The first message of a review: the hunks in their definitions, and a short index of what else to read.

mod file_list;
mod focus;
mod index;
mod neighbours;
mod outline;
mod toolchain;
pub(crate) mod view;

use std::ops::{Range, RangeInclusive};

use rayon::prelude::*;
use shadow_domain::{
    change::{ChangedFile, Piece, Side},
    text::show_path,
};
use view::View;

use crate::{Codebase, paths};

const LEGEND: &str = "Rows are line|text. `+` was added. `-` was removed, and has its line in the old version. \
                      `…` is lines left out.";
/// Widening may add as much again as the hunks hold, and this many characters more.
const WIDENING: usize = 9000;
/// For all outlines together, and a quarter of the hunks' size more.
const OUTLINES: usize = 3600;
const LARGE_CHANGE_ROWS: f32 = 100.0;
const EXCERPT_LINES: usize = 200;
const EXCERPT_OTHER_HUNKS: usize = 3000;

/// A file of the brief.
struct Part<'a> {
    file: &'a ChangedFile,
    view: View,
}

impl Codebase {
    pub fn brief(&self, pieces: &[Piece]) -> String {
        let mut parts: Vec<Part> = pieces.par_iter().filter_map(|piece| self.part(piece)).collect();
        let size: usize = parts.iter_mut().map(|part| show_hunks(&mut part.view)).sum();
        let scale = self.scale(&parts);
        self.widen(&mut parts, size + (WIDENING as f32 * scale) as usize);
        let mut text = format!("{}{}\n{LEGEND}\n", self.file_list(), self.toolchain(&parts));
        let outlined = parts.iter().filter(|part| self.has_outline(part)).count().max(1);
        let outline_chars = ((OUTLINES as f32 * scale) as usize + size / 4) / outlined;
        for part in &parts {
            text += &format!("\n## {}\n{}", file_list::entry(part.file), part.view.render());
            if self.has_outline(part) {
                text += &outline::outline(&part.view, outline_chars.min(OUTLINES / 2));
            }
        }
        text + &self.index(&parts, scale, size)
    }

    /// One place with the definition around it, and the file's other hunks if they are small.
    pub fn excerpt(&self, path: &str, side: Side, lines: RangeInclusive<u32>) -> String {
        let changed = self.changed(path);
        let (title, mut view) = match (changed, self.source(Side::New, path)) {
            (Some(file), _) if self.is_excluded(&file.path) => return format!("## {}\n", file_list::entry(file)),
            (Some(file), _) if !file.edits.is_empty() => (file_list::entry(file), View::of_change(self, file)),
            (_, Some(source)) => (format!("{} (text not changed)", show_path(path)), View::of_unchanged(source)),
            (_, None) => return format!("## {}\nThere is no such text file.\n", show_path(path)),
        };
        view.mark(0..usize::MAX);
        let rows = view.rows_of(side, &lines);
        let rows = rows.start..rows.end.min(rows.start + EXCERPT_LINES);
        view.show_hunk(&rows);
        let mut budget = WIDENING;
        for wider in view.widenings(&rows).into_iter().chain([view.padded(&rows, 6)]) {
            view.show_within(wider, &mut budget);
        }
        let hunks = view.marked_runs();
        let others: usize = hunks.iter().map(|run| view.cost(run.clone())).sum();
        let note = if others <= EXCERPT_OTHER_HUNKS {
            show_hunks(&mut view);
            ""
        } else {
            "The file has more changes than are shown.\n"
        };
        format!("## {title}\n{LEGEND}\n{}{note}", view.render())
    }

    fn part(&self, piece: &Piece) -> Option<Part<'_>> {
        let file = self.change().file(&piece.path).filter(|file| file.excluded.is_none())?;
        let mut view = View::of_change(self, file);
        for run in &piece.rows {
            view.mark(run.start as usize..run.end as usize);
        }
        Some(Part { file, view })
    }

    /// From 1 for a whole or a large change, down to a quarter for a few rows of a larger one.
    fn scale(&self, parts: &[Part]) -> f32 {
        let marked = parts.iter().flat_map(|part| &part.view.marked).filter(|marked| **marked).count() as f32;
        let reviewable = self.change().files.iter().filter(|file| file.excluded.is_none());
        let all: usize = reviewable.map(|file| file.size().0 + file.size().1).sum();
        (marked / (all as f32).clamp(1.0, LARGE_CHANGE_ROWS)).clamp(0.25, 1.0)
    }

    fn has_outline(&self, part: &Part) -> bool {
        !self.is_test(&part.file.path) && outline::hidden(&part.view).next().is_some()
    }

    /// Every hunk of code gets a narrow window before any gets a wide one. Tests and documents come last.
    fn widen(&self, parts: &mut [Part], mut budget: usize) {
        let mut wishes: Vec<((bool, usize), usize, Range<usize>)> = Vec::new();
        for (index, Part { file, view }) in parts.iter().enumerate() {
            let is_minor = self.is_test(&file.path) || paths::is_prose(&file.path);
            let steps = if paths::is_prose(&file.path) {
                0
            } else if is_minor {
                1
            } else {
                usize::MAX
            };
            for run in view.marked_runs() {
                let widenings = view.widenings(&run).into_iter().take(steps).enumerate();
                wishes.extend(widenings.map(|(step, rows)| ((is_minor, step), index, rows)));
            }
        }
        wishes.sort_by_key(|(turn, _, rows)| (*turn, rows.len()));
        for (_, index, rows) in wishes {
            parts[index].view.show_within(rows, &mut budget);
        }
    }
}

fn show_hunks(view: &mut View) -> usize {
    view.marked_runs().iter().map(|run| view.show_hunk(run)).sum()
}
