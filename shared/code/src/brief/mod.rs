//! The first message of a review: the hunks in their definitions, and a short index of what else to read.

mod allowance;
mod file_list;
mod focus;
mod index;
mod neighbours;
mod outline;
mod toolchain;
pub(crate) mod view;

use std::ops::{Range, RangeInclusive};

use allowance::{Allowance, Extent, OUTLINES, WIDENING};
use rayon::prelude::*;
use shadow_domain::{
    change::{ChangedFile, Piece, Side},
    text::show_path,
};
use view::View;

use crate::{Codebase, Language, paths};

const LEGEND: &str = "Rows are line|text. `+` was added. `-` was removed, and has its line in the old version. \
                      `…` is lines left out.";
const EXCERPT_LINES: usize = 200;
const EXCERPT_OTHER_HUNKS: usize = 3000;

/// A file of the brief.
struct Part<'a> {
    file: &'a ChangedFile,
    view: View,
}

impl Codebase {
    pub fn brief(&self, pieces: &[Piece]) -> String {
        self.compose(pieces, Allowance::for_change)
    }

    /// A shorter brief, for what a push added to a change that was reviewed before.
    pub fn push_brief(&self, pieces: &[Piece]) -> String {
        self.compose(pieces, Allowance::for_push)
    }

    fn compose(&self, pieces: &[Piece], allow: fn(&Extent) -> Allowance) -> String {
        let mut parts: Vec<Part> = pieces.par_iter().filter_map(|piece| self.part(piece)).collect();
        let reviewable = self.change().files.iter().filter(|file| file.excluded.is_none());
        let extent = Extent {
            rows: parts.iter().flat_map(|part| &part.view.marked).filter(|marked| **marked).count(),
            chars: parts.iter_mut().map(|part| show_hunks(&mut part.view)).sum(),
            rows_in_change: reviewable.map(|file| file.size().0 + file.size().1).sum(),
        };
        let allowance = allow(&extent);
        self.widen(&mut parts, &allowance);
        let mut text =
            format!("{}{}\n{LEGEND}\n", self.file_list_within(allowance.listed_files), self.toolchain(&parts));
        let has_outline = |part: &Part| allowance.outlines > 0 && self.has_outline(part);
        let outline_chars = allowance.outlines / parts.iter().filter(|part| has_outline(part)).count().max(1);
        for part in &parts {
            text += &format!("\n## {}\n{}", file_list::entry(part.file), part.view.render());
            if has_outline(part) {
                text += &outline::outline(&part.view, outline_chars.min(OUTLINES / 2));
            }
        }
        text + &self.index(&parts, allowance.index, extent.chars)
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

    fn has_outline(&self, part: &Part) -> bool {
        !self.is_test(&part.file.path) && outline::hidden(&part.view).next().is_some()
    }

    /// Every hunk of code gets a narrow window before any gets a wide one. Tests and documents come last.
    fn widen(&self, parts: &mut [Part], allowance: &Allowance) {
        let mut wishes: Vec<((bool, usize), usize, Range<usize>)> = Vec::new();
        for (index, Part { file, view }) in parts.iter().enumerate() {
            let is_minor = self.is_test(&file.path) || paths::is_prose(&file.path);
            let is_code = !is_minor && Language::of(&file.path).is_some();
            let steps = if paths::is_prose(&file.path) || !(is_code || allowance.widens_all) {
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
        let mut budget = allowance.widening;
        for (_, index, rows) in wishes {
            parts[index].view.show_within(rows, &mut budget);
        }
    }
}

fn show_hunks(view: &mut View) -> usize {
    view.marked_runs().iter().map(|run| view.show_hunk(run)).sum()
}
