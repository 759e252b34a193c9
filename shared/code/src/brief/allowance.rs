//! How much a brief shows beside its hunks.

use super::file_list::ONE_A_LINE;

/// Widening may add as much again as the hunks hold, and this many characters more.
pub(super) const WIDENING: usize = 9000;
/// For all outlines together, and a quarter of the hunks' size more.
pub(super) const OUTLINES: usize = 3600;
/// About one function.
const PUSH_WIDENING: usize = 2000;
const LARGE_CHANGE_ROWS: f32 = 100.0;
const LARGE_PUSH_ROWS: f32 = 300.0;

/// What is under review.
pub(super) struct Extent {
    pub rows: usize,
    /// Of the hunks, with git's context.
    pub chars: usize,
    /// Those of other shards too.
    pub rows_in_change: usize,
}

pub(super) struct Allowance {
    /// A change of more files is listed by folder.
    pub listed_files: usize,
    /// Characters around the hunks.
    pub widening: usize,
    /// Whether hunks are also widened in tests and in files with no symbols.
    pub widens_all: bool,
    /// Characters of outlines.
    pub outlines: usize,
    /// The share of the longest index.
    pub index: f32,
}

impl Allowance {
    /// In full for a whole or a large change, down to a quarter for a few rows of a larger one.
    pub fn for_change(extent: &Extent) -> Self {
        let scale =
            (extent.rows as f32 / (extent.rows_in_change as f32).clamp(1.0, LARGE_CHANGE_ROWS)).clamp(0.25, 1.0);
        let scaled = |chars: usize| (chars as f32 * scale) as usize;
        Self {
            listed_files: ONE_A_LINE,
            widening: extent.chars + scaled(WIDENING),
            widens_all: true,
            outlines: extent.chars / 4 + scaled(OUTLINES),
            index: scale,
        }
    }

    /// A pull request has many pushes, most of a few lines, so each gets what its own size earns.
    pub fn for_push(extent: &Extent) -> Self {
        Self {
            listed_files: 1,
            widening: PUSH_WIDENING.max(extent.chars / 2),
            widens_all: false,
            outlines: 0,
            index: (extent.rows as f32 / LARGE_PUSH_ROWS).clamp(0.2, 1.0),
        }
    }
}
