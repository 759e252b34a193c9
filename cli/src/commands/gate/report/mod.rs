//! A scan as `check` and `assess` report it.

mod compliance;
mod page;
mod remedies;

use std::path::Path;

use shadow_domain::{
    ErrorKind, Result,
    redact::redact,
    text::{clip, count, show_path},
};
use shadow_gate::Taxonomy;
use shadow_gate_scan::{Framework, Risk, Scan, Tool, scan_path};

const MAX_NAME_CHARS: usize = 48;

pub struct Survey {
    pub scan: Scan,
    root: String,
    taxonomy: Taxonomy,
    framework: Option<Framework>,
}

impl Survey {
    pub fn of(path: &Path, taxonomy: Taxonomy, framework: Option<Framework>) -> Result<Self> {
        let root = path.display().to_string();
        let mut scan = scan_path(path, &taxonomy)
            .map_err(|error| ErrorKind::Input.because(format!("cannot read {root}: {error}")))?;
        scan.tools.retain(|tool| framework.is_none_or(|wanted| tool.framework == wanted));
        for tool in &mut scan.tools {
            tool.name = redact(&tool.name).into_owned();
        }
        Ok(Self { scan, root, taxonomy, framework })
    }

    pub fn ungated(&self) -> impl Iterator<Item = &Tool> {
        self.scan.tools.iter().filter(|tool| !tool.gated)
    }

    pub fn save(&self, path: &Path, title: &str, with_compliance: bool) -> Result<()> {
        crate::html::save(path, &page::render(self, title, with_compliance))
    }

    /// A line for each tool, then the summary.
    pub fn listing(&self) -> String {
        if self.scan.tools.is_empty() {
            return self.summary();
        }
        let rows = self.scan.tools.iter().map(|tool| {
            let bypass = tool.bypass.as_ref().map(|place| format!("; used unwrapped at {place}")).unwrap_or_default();
            let place = format!("{} ({}{bypass})", tool.place, tool.reason);
            let (gated, name) = (if tool.gated { "yes" } else { "no" }, clip(&tool.name, MAX_NAME_CHARS));
            [tool.risk.name(), gated, &name, tool.framework.name(), category(tool), &place].map(show_path)
        });
        let headings = ["RISK", "GATED", "TOOL", "FRAMEWORK", "CATEGORY", "WHERE"].map(String::from);
        let rows: Vec<_> = [headings].into_iter().chain(rows).collect();
        let widths: [usize; 5] =
            std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        let lines = rows.iter().map(|row| {
            let padded: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            format!("{padded}{}\n", row[5])
        });
        format!("{}\n{}", lines.collect::<String>(), self.summary())
    }

    pub fn summary(&self) -> String {
        let unread = self
            .scan
            .unreadable
            .iter()
            .map(|file| show_path(&format!("Cannot read {}: {}", file.place, file.reason)) + "\n");
        let (headline, detail) = self.verdict();
        format!("{}{headline} {detail}", unread.collect::<String>())
    }

    fn verdict(&self) -> (String, String) {
        let (tools, ungated, unread) = (self.scan.tools.len(), self.ungated().count(), self.scan.unreadable.len());
        let headline = match (tools, ungated, unread) {
            (_, 0, 1..) => "The scan is incomplete.".into(),
            (0, ..) => "No agent tools found.".into(),
            (_, 0, _) => format!("{} found, all gated.", count(tools, "tool")),
            _ => {
                let risks =
                    Risk::ALL.map(|risk| (self.ungated().filter(|tool| tool.risk == risk).count(), risk.name()));
                let risks: Vec<_> =
                    risks.iter().filter(|(n, _)| *n > 0).map(|(n, risk)| format!("{n} {risk}")).collect();
                format!("{ungated} of {} ungated: {}.", count(tools, "tool"), risks.join(", "))
            }
        };
        let gap = if unread > 0 { format!("; {unread} could not be read and may hide tools") } else { String::new() };
        (headline, format!("Scanned {}{gap}.", count(self.scan.files, "Python file")))
    }
}

fn category(tool: &Tool) -> &str {
    tool.category.as_deref().unwrap_or("unknown")
}
