//! Defects that code can prove, and claims that code can refute. No model is involved.

mod alarm;
mod bidi;
mod builds;
mod calls;
mod conflicts;
mod data;
mod defined;
mod duplicates;
mod grammar;
mod modules;
mod nodes;
mod paths;
mod program;
mod refute;
mod removed;
mod ruby;
mod secrets;
mod signature;
mod syntax;
mod ungated;
mod workflow;

use shadow_code::Codebase;
use shadow_domain::{
    change::Exclusion,
    finding::{Finding, Severity},
    redact::redact,
    settings::{PathPatterns, Review},
};

use crate::{
    alarm::{Outcome, Subject},
    program::Program,
};
pub use crate::{refute::refute, syntax::suggestion_parses};

#[derive(Debug, Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub leads: Vec<Lead>,
}

/// Something that looks broken but that code cannot prove. It is for the Investigator, and is never posted.
#[derive(Debug, Clone, PartialEq)]
pub struct Lead {
    /// The changed file that it concerns.
    pub path: String,
    pub text: String,
}

struct Check {
    name: &'static str,
    severity: Severity,
    /// Set for a security check.
    cwe: Option<&'static str>,
    /// Whether it reads lock files, generated files and the like too.
    everywhere: bool,
    run: fn(&Subject) -> Vec<Outcome>,
}

impl Check {
    const fn new(name: &'static str, severity: Severity, run: fn(&Subject) -> Vec<Outcome>) -> Self {
        Self { name, severity, cwe: None, everywhere: false, run }
    }

    fn reads(&self, excluded: Option<Exclusion>) -> bool {
        is_reviewed(excluded)
            || self.everywhere && !matches!(excluded, Some(Exclusion::Ignored | Exclusion::Dependency))
    }
}

/// Moving or emptying a file can break its users, though there is nothing in it for a model to read.
fn is_reviewed(excluded: Option<Exclusion>) -> bool {
    matches!(excluded, None | Some(Exclusion::RenamedOnly | Exclusion::Empty))
}

const CHECKS: [Check; 9] = [
    Check { cwe: Some("CWE-798"), everywhere: true, ..Check::new("leaked-secret", Severity::Critical, secrets::check) },
    Check { everywhere: true, ..Check::new("conflict-marker", Severity::High, conflicts::check) },
    Check { cwe: Some("CWE-451"), ..Check::new("bidi-character", Severity::High, bidi::check) },
    Check { cwe: Some("CWE-78"), ..Check::new("workflow-injection", Severity::High, workflow::check) },
    Check { cwe: Some("CWE-862"), ..Check::new("ungated-tool", Severity::High, ungated::check) },
    Check::new("broken-syntax", Severity::High, syntax::check),
    Check::new("removed-definition", Severity::High, removed::check),
    Check::new("changed-signature", Severity::High, calls::check),
    Check::new("duplicate-definition", Severity::Medium, duplicates::check),
];

/// The names that `review.silence` takes.
pub const NAMES: [&str; CHECKS.len()] = {
    let mut names = [""; CHECKS.len()];
    let mut index = 0;
    while index < names.len() {
        names[index] = CHECKS[index].name;
        index += 1;
    }
    names
};

/// Runs every check on every changed file. The findings come worst first.
pub fn run(codebase: &Codebase, review: &Review) -> Checked {
    let silent = CHECKS.each_ref().map(|check| {
        let silenced = review.silence.get(check.name).into_iter().flatten();
        PathPatterns::new(&silenced.chain(&review.ignore).collect::<Vec<_>>())
    });
    let (program, mut checked) = (Program::new(codebase), Checked::default());
    for file in &codebase.change().files {
        let texts = Default::default();
        for (check, silent) in CHECKS.iter().zip(&silent) {
            if !check.reads(file.excluded) || silent.matches(&file.path) {
                continue;
            }
            for outcome in (check.run)(&Subject { codebase, program: &program, file, silent, texts: &texts }) {
                match outcome {
                    Outcome::Alarm(alarm) => checked.findings.push(alarm.finding(check, codebase)),
                    Outcome::Lead(text) => {
                        checked.leads.push(Lead { path: file.path.clone(), text: redact(&text).into() })
                    }
                }
            }
        }
    }
    checked.findings.sort_by_key(Finding::rank);
    checked
}
