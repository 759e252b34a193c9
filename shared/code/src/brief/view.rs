//! A file's rows as a model reads them: numbered, marked, and widened to the definitions around them.

use std::{
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use shadow_domain::{
    change::{CONTEXT, ChangedFile, Row, Side, runs},
    text::{clip, printable},
};

use crate::{Codebase, Definition, Kind, Source};

/// A changed line is the thing under review, so it is clipped much later than its neighbours.
const CHANGED_LINE_CHARS: usize = 4000;
pub(crate) const LINE_CHARS: usize = 300;
/// A longer definition is seen through a window.
const DEFINITION_LINES: usize = 160;
/// Rows on each side, tried in this order.
const WINDOWS: [usize; 2] = [10, 35];
/// A type or a constant this short is shown whole.
const SMALL_TYPE_LINES: usize = 40;

pub(crate) struct View {
    pub new: Option<Arc<Source>>,
    pub old: Option<Arc<Source>>,
    pub rows: Vec<Row>,
    /// Whether each row is under review. Other changed rows read as the file does today.
    pub marked: Vec<bool>,
    pub shown: Vec<bool>,
    /// The row of each line of the new and the old version.
    row_of: [Vec<usize>; 2],
}

impl View {
    pub fn of_change(codebase: &Codebase, file: &ChangedFile) -> Self {
        let old = file.edits.iter().any(|edit| !edit.old.is_empty()).then(|| codebase.version(file, Side::Old));
        Self::new(codebase.version(file, Side::New), old.flatten(), file.rows())
    }

    pub fn of_unchanged(source: Arc<Source>) -> Self {
        let rows = (1..=source.line_count()).map(|line| Row::Kept { old: line, new: line }).collect();
        Self::new(Some(source), None, rows)
    }

    fn new(new: Option<Arc<Source>>, old: Option<Arc<Source>>, rows: Vec<Row>) -> Self {
        let row_of =
            [Side::New, Side::Old].map(|side| (0..rows.len()).filter(|at| rows[*at].line(side).is_some()).collect());
        Self { new, old, marked: vec![false; rows.len()], shown: vec![false; rows.len()], rows, row_of }
    }

    pub fn source(&self, side: Side) -> Option<&Arc<Source>> {
        if side == Side::New { self.new.as_ref() } else { self.old.as_ref() }
    }

    /// The rows from the first to the last of these lines, as far as they exist.
    pub fn rows_of(&self, side: Side, lines: &RangeInclusive<u32>) -> Range<usize> {
        let rows = &self.row_of[usize::from(side == Side::Old)];
        let row = |line: u32| rows.get((line.max(1) as usize).min(rows.len()).wrapping_sub(1)).copied();
        row(*lines.start()).zip(row(*lines.end().max(lines.start()))).map_or(0..0, |(first, last)| first..last + 1)
    }

    pub fn shows(&self, line: u32) -> bool {
        self.rows_of(Side::New, &(line..=line)).any(|row| self.shown[row])
    }

    /// The runs of rows that are under review.
    pub fn marked_runs(&self) -> Vec<Range<usize>> {
        let marked = (0..).zip(&self.marked).filter(|(_, marked)| **marked).map(|(row, _)| row);
        runs(marked).into_iter().map(|run| run.start as usize..run.end as usize).collect()
    }

    pub fn mark(&mut self, rows: Range<usize>) {
        for row in rows.start..rows.end.min(self.rows.len()) {
            self.marked[row] = self.rows[row].is_changed();
        }
    }

    /// Shows the rows with git's context and the first line of each definition around them. Returns their cost.
    pub fn show_hunk(&mut self, rows: &Range<usize>) -> usize {
        let headers: Vec<Range<usize>> =
            self.around(rows.start).map(|(side, around)| self.rows_of(side, &(around.line..=around.line))).collect();
        let hunk = self.padded(rows, CONTEXT as usize);
        headers.into_iter().chain([hunk]).map(|rows| self.show(rows)).sum()
    }

    pub fn padded(&self, rows: &Range<usize>, by: usize) -> Range<usize> {
        rows.start.saturating_sub(by)..(rows.end + by).min(self.rows.len())
    }

    /// Ever wider stretches that a reader of these rows would like to see.
    pub fn widenings(&self, rows: &Range<usize>) -> Vec<Range<usize>> {
        let ends = [rows.start, rows.end.saturating_sub(1)].map(|row| self.definition_rows(row));
        if ends.iter().all(Option::is_none) {
            let has_symbols = [&self.new, &self.old].into_iter().flatten().any(|source| source.language.is_some());
            return vec![self.padded(rows, if has_symbols { CONTEXT as usize } else { WINDOWS[0] })];
        }
        let whole = ends.into_iter().flatten().fold(rows.clone(), |a, b| a.start.min(b.start)..a.end.max(b.end));
        let within = |by: usize| rows.start.saturating_sub(by).max(whole.start)..(rows.end + by).min(whole.end);
        let mut widenings: Vec<Range<usize>> = WINDOWS.map(within).into();
        widenings.extend((whole.len() <= rows.len() + DEFINITION_LINES).then_some(whole));
        widenings
    }

    /// Shows the rows if that takes no more than `budget`, and takes it from there.
    pub fn show_within(&mut self, rows: Range<usize>, budget: &mut usize) {
        if self.cost(rows.clone()) <= *budget {
            *budget -= self.show(rows);
        }
    }

    /// About the characters that showing these rows would add.
    pub fn cost(&self, rows: Range<usize>) -> usize {
        let hidden = rows.filter(|row| !self.shown[*row] && self.is_visible(*row));
        hidden.map(|row| self.text(row).len().min(self.width(row)) + 7).sum()
    }

    pub fn render(&self) -> String {
        let (mut text, mut gap) = (String::new(), Vec::new());
        let mut last: Option<usize> = None;
        for row in (0..self.rows.len()).filter(|row| self.is_visible(*row)) {
            let skips_removed =
                last.replace(row).is_some_and(|last| last + 1 < row && self.is_removed(last) && self.is_removed(row));
            if !self.shown[row] {
                gap.push(row);
                continue;
            }
            match gap[..] {
                [] if !skips_removed => {}
                [only] if !self.rows[only].is_changed() => text += &self.numbered(only),
                _ => text += "…\n",
            }
            gap.clear();
            text += &self.numbered(row);
        }
        if gap.is_empty() { text } else { text + "…\n" }
    }

    fn show(&mut self, rows: Range<usize>) -> usize {
        let cost = self.cost(rows.clone());
        self.shown[rows].fill(true);
        cost
    }

    /// The definitions around a row, from the innermost out.
    pub fn around(&self, row: usize) -> impl Iterator<Item = (Side, &Definition)> {
        let place = self.rows.get(row).map(|row| row.place());
        let found = place.and_then(|(side, line)| Some((side, self.source(side)?.enclosing(line))));
        found.into_iter().flat_map(|(side, around)| around.map(move |definition| (side, definition)))
    }

    /// The outermost function around a row that is short enough to read, else the innermost, else a small type.
    fn definition_rows(&self, row: usize) -> Option<Range<usize>> {
        let length = |definition: &Definition| definition.lines.clone().count();
        let functions = || self.around(row).filter(|(_, around)| around.kind == Kind::Function);
        let (side, definition) = (functions().filter(|(_, around)| length(around) <= DEFINITION_LINES).last())
            .or_else(|| self.around(row).find(|(_, around)| around.is_code()))
            .or_else(|| self.around(row).filter(|(_, around)| length(around) <= SMALL_TYPE_LINES).last())?;
        let source = self.source(side)?;
        let is_annotation =
            |line: &u32| ["@", "#["].iter().any(|start| source.line(*line).trim_start().starts_with(start));
        let first = (1..*definition.lines.start()).rev().take(8).take_while(is_annotation).last();
        Some(self.rows_of(side, &(first.unwrap_or(*definition.lines.start())..=*definition.lines.end())))
    }

    pub fn is_visible(&self, row: usize) -> bool {
        self.marked[row] || !self.is_removed(row)
    }

    fn is_removed(&self, row: usize) -> bool {
        matches!(self.rows[row], Row::Removed { .. })
    }

    fn text(&self, row: usize) -> &str {
        let (side, line) = self.rows[row].place();
        self.source(side).map_or("", |source| source.line(line))
    }

    fn width(&self, row: usize) -> usize {
        if self.marked[row] { CHANGED_LINE_CHARS } else { LINE_CHARS }
    }

    fn numbered(&self, row: usize) -> String {
        let (side, line) = self.rows[row].place();
        let mark = match (self.marked[row], side) {
            (false, _) => " ",
            (true, Side::New) => "+",
            (true, Side::Old) => "-",
        };
        format!("{mark}{}\n", numbered(line, self.text(row), self.width(row)))
    }
}

pub(crate) fn numbered(line: u32, text: &str, width: usize) -> String {
    let clipped = clip(text, width);
    let note = if clipped == text {
        String::new()
    } else {
        format!("[cut: the line has {} characters]", text.chars().count())
    };
    format!("{line}|{}{note}", printable(&clipped))
}
