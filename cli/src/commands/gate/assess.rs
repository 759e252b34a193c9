use std::path::PathBuf;

use clap::Args;
use shadow_domain::{ErrorKind, Result};
use shadow_gate::Taxonomy;
use shadow_gate_scan::Risk;

use super::report::Survey;
use crate::{commands::FOUND, output};

const CRITICAL: u8 = 2;

/// Write an HTML report on a project's agent tools. Exit 2: a critical tool is ungated; 1: any is, or a file cannot be read
#[derive(Args)]
pub struct Assess {
    /// A folder or a file
    path: PathBuf,
    #[arg(short, long, value_name = "FILE", default_value = "shadow-assessment.html")]
    output: PathBuf,
    /// general, financial, legal, or a JSON file
    #[arg(short, long, default_value = "general")]
    taxonomy: PathBuf,
    /// Map the findings to SOX and PCI-DSS
    #[arg(short, long)]
    compliance: bool,
}

impl Assess {
    pub fn run(self) -> Result<u8> {
        let taxonomy = Taxonomy::load(&self.taxonomy).map_err(|error| ErrorKind::Input.because(error))?;
        let survey = Survey::of(&self.path, taxonomy, None)?;
        output::print(&survey.summary());
        survey.save(&self.output, "Agent tool assessment", self.compliance)?;
        Ok(match survey.ungated().map(|tool| tool.risk).min() {
            Some(Risk::Critical) => CRITICAL,
            None if survey.scan.unreadable.is_empty() => 0,
            _ => FOUND,
        })
    }
}
