use std::path::PathBuf;

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use shadow_domain::Result;
use shadow_gate::Taxonomy;
use shadow_gate_scan::{Framework, Tool};

use super::report::Survey;
use crate::{
    commands::{FOUND, TextOrJson},
    output,
};

/// Find the agent tools in Python source that no gate wraps
#[derive(Args)]
pub struct Check {
    /// A folder or a file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Report only this framework's tools
    #[arg(short, long, ignore_case = true, value_parser = frameworks())]
    framework: Option<Framework>,
    /// Also write an HTML report
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit 1 for an ungated tool of high or critical risk, or a file that cannot be read
    #[arg(long)]
    fail_on_ungated: bool,
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

fn frameworks() -> impl TypedValueParser<Value = Framework> {
    PossibleValuesParser::new(Framework::ALL.map(Framework::name)).map(|name| {
        Framework::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(&name)).expect("it is one of them")
    })
}

impl Check {
    pub fn run(self) -> Result<u8> {
        let survey = Survey::of(&self.path, Taxonomy::general(), self.framework)?;
        output::print(&match self.format {
            TextOrJson::Text => survey.listing(),
            TextOrJson::Json => output::json(&survey.scan),
        });
        if let Some(path) = &self.output {
            survey.save(path, "Agent tool check", false)?;
        }
        let fails = survey.scan.tools.iter().any(Tool::is_ungated_high_risk) || !survey.scan.unreadable.is_empty();
        Ok(if self.fail_on_ungated && fails { FOUND } else { 0 })
    }
}
