use std::path::PathBuf;

use clap::Args;
use shadow_domain::{ErrorKind, Result, text::show_path};
use shadow_gate::{CategorySpec, TaxonomySpec};

use super::write_json;
use crate::output;

const DEFAULT_DELTA: f64 = 0.3;

/// Write a taxonomy by answering questions
#[derive(Args)]
pub struct BuildTaxonomy {
    /// The file to write. It must not exist yet
    #[arg(short, long, default_value = "taxonomy.json")]
    output: PathBuf,
}

impl BuildTaxonomy {
    pub fn run(self) -> Result<u8> {
        let path = show_path(&self.output.to_string_lossy());
        if self.output.exists() {
            return Err(ErrorKind::Input.because(format!("{path} exists. Name another file with --output.")));
        }
        let mut taxonomy = TaxonomySpec { version: "1.0".into(), ..TaxonomySpec::default() };
        taxonomy.domain = ask("Domain, such as healthcare")?;
        taxonomy.description = ask("Description")?;
        loop {
            let name = ask("\nName of a category (empty to finish)")?;
            if name.is_empty() {
                break;
            }
            if taxonomy.categories.contains_key(&name) {
                eprintln!("That category is there already.");
                continue;
            }
            taxonomy.categories.insert(name, category()?);
            // Saved at each step, so that an interruption loses one category at most.
            write_json(&self.output, &taxonomy)?;
        }
        if taxonomy.categories.is_empty() {
            return Err(ErrorKind::Input.because("A taxonomy needs a category. Nothing was written."));
        }
        output::print(&format!("Wrote {path}. Give it to the gate with --taxonomy."));
        Ok(0)
    }
}

fn category() -> Result<CategorySpec> {
    let description = ask("Description")?;
    let question = format!("Highest score that passes, from 0 to 1; one keyword scores 0.6 [{DEFAULT_DELTA}]");
    let delta = ask_number(&question, 1.0)?.unwrap_or(DEFAULT_DELTA);
    let keywords = ask("Risk keywords, separated by commas")?;
    let risk_keywords = keywords.split(',').map(str::trim).filter(|word| !word.is_empty()).map(Into::into).collect();
    let max_amount = ask_number("Largest amount of money in one call (empty for the default)", f64::MAX)?;
    Ok(CategorySpec { delta, risk_keywords, description, max_amount, ..CategorySpec::default() })
}

/// `None` for an empty answer.
fn ask_number(question: &str, most: f64) -> Result<Option<f64>> {
    loop {
        let answer = ask(question)?;
        match answer.parse() {
            Ok(number) if (0.0..=most).contains(&number) => return Ok(Some(number)),
            _ if answer.is_empty() => return Ok(None),
            _ => eprintln!("That is no number in range. Use digits and a point, such as 0.25."),
        }
    }
}

/// The end of the input is an empty answer.
fn ask(question: &str) -> Result<String> {
    eprint!("{question}: ");
    let mut answer = String::new();
    std::io::stdin()
        .read_line(&mut answer)
        .map_err(|error| ErrorKind::Input.because(format!("standard input: {error}")))?;
    Ok(answer.trim().into())
}
