use clap::Args;
use jiff::Timestamp;
use shadow_domain::{
    ErrorKind, Result,
    text::{count, one_line, printable},
};
use shadow_gate::Outcome;
use shadow_gate_log::{Anchor, Entry, Filter, LogReader, Verification};

use super::LogFile;
use crate::{commands::FOUND, output};

/// Show logged decisions, the newest first
#[derive(Args)]
pub struct Log {
    #[command(flatten)]
    log: LogFile,
    /// Only this agent's calls
    #[arg(long)]
    agent: Option<String>,
    /// Only calls of this risk category
    #[arg(long)]
    category: Option<String>,
    /// Only blocked calls
    #[arg(long)]
    blocked: bool,
    /// Only calls from this time on, such as 2026-03-01T09:30:00Z
    #[arg(long)]
    since: Option<Timestamp>,
    /// Show at most this many
    #[arg(long, default_value_t = 50)]
    limit: u32,
    /// Skip this many
    #[arg(long, default_value_t = 0)]
    offset: u32,
    /// Print every column, as JSON
    #[arg(long)]
    json: bool,
}

impl Log {
    pub fn run(self) -> Result<u8> {
        let filter = Filter {
            agent_id: self.agent,
            risk_category: self.category,
            decision: self.blocked.then_some(Outcome::Fail),
            since: self.since.map(|time| time.as_duration().as_secs_f64()),
            limit: self.limit,
            offset: self.offset,
        };
        let entries = LogReader::open(&self.log.path).and_then(|log| log.entries(&filter));
        let entries = entries.map_err(|error| ErrorKind::Input.because(error))?;
        if self.json {
            output::print(&output::json(&entries));
        } else if entries.is_empty() {
            output::print("No decision matches.");
        } else {
            entries.iter().for_each(|entry| output::print(&line(entry)));
        }
        Ok(0)
    }
}

fn line(Entry { id, record, .. }: &Entry) -> String {
    let time = Timestamp::from_second(record.timestamp as i64).unwrap_or_default();
    let decision = if record.decision == Outcome::Pass { "pass " } else { "BLOCK" };
    let texts = [&record.agent_id, &record.task_context, &record.risk_category, &record.reason];
    let texts = texts.map(|text| printable(&one_line(text)).into_owned());
    format!("{id:>5}  {time}  {decision}  {:.2}  {}", record.risk_score, texts.join("  "))
}

/// Check that no logged decision was edited, removed or reordered
#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    log: LogFile,
    /// ID:HASH from an earlier verification. It also shows a log that was rebuilt since
    #[arg(long)]
    anchor: Option<Anchor>,
}

impl Verify {
    pub fn run(self) -> Result<u8> {
        let verification = LogReader::open(&self.log.path).and_then(|log| log.verify(self.anchor.as_ref()));
        let head = match verification.map_err(|error| ErrorKind::Input.because(error))? {
            Verification::Intact(head) => head,
            Verification::Broken(fault) => {
                output::print(&format!("The chain is broken: {fault}."));
                return Ok(FOUND);
            }
        };
        output::print(&format!("The chain is intact: {}.", count(head.id as usize, "row")));
        let unproven = self.anchor.map_or("the log".into(), |anchor| format!("the rows after row {}", anchor.id));
        output::print(&format!(
            "This cannot prove that every call went through the gate, or that nobody who can write the file rebuilt {unproven}."
        ));
        if head.id > 0 {
            output::print(&format!("To show a later rebuild, keep this elsewhere and give it as --anchor:\n{head}"));
        }
        Ok(0)
    }
}
