//! Finds the agent tools in Python source, what they can do, and whether a gate stands before them. Nothing is run.
//!
//! Every file is tokenised (`tokens`). Only those that use a name which leads to a tool, and those that a tool's body
//! calls into, are parsed (`project`, `outline`). Names are followed across files (`resolve`) to find the tools
//! (`declarations`), their gates (`gating`) and their risk (`risk`).

mod declarations;
mod effects;
mod folder;
mod frameworks;
mod gating;
mod names;
mod outline;
mod project;
mod reader;
mod resolve;
mod risk;
mod tokens;

use serde::Serialize;
use shadow_gate::Taxonomy;

pub use crate::{
    folder::scan_path,
    frameworks::{Framework, GATE_PACKAGES, may_declare_tool},
};
use crate::{gating::Gates, project::Project, resolve::Resolver, risk::Judge};

pub struct Source {
    /// From the project's root, with `/`.
    pub path: String,
    pub text: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Scan {
    pub files: usize,
    /// Whether any file imports a gate.
    pub uses_gate: bool,
    /// The ungated first, then the riskiest.
    pub tools: Vec<Tool>,
    /// These may hide tools.
    pub unreadable: Vec<Unreadable>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub path: String,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unreadable {
    #[serde(flatten)]
    pub place: Place,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Tool {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub framework: Framework,
    pub form: Form,
    /// `None` where neither the name nor the body says what the tool does.
    pub category: Option<String>,
    pub risk: Risk,
    /// Why it has that category, as a clause: "calls os.system".
    pub reason: String,
    /// The call that the reason names.
    pub evidence: Option<Place>,
    pub gated: bool,
    /// Where a tool that is wrapped in one place is used without the wrapper.
    pub bypass: Option<Place>,
}

/// How a tool is declared, which decides how to gate it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Class,
    /// Decorated, registered or given to a factory.
    Function,
    /// A library's own tool.
    ReadyMade,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    Critical,
    High,
    Medium,
    Low,
}

impl Risk {
    pub const ALL: [Self; 4] = [Self::Critical, Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }
}

impl Tool {
    pub fn is_ungated_high_risk(&self) -> bool {
        !self.gated && self.risk <= Risk::High
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.path, self.line)
    }
}

/// `package` is the name by which the root folder is imported, if it is a package itself.
pub fn scan(sources: &[Source], package: Option<&str>, taxonomy: &Taxonomy) -> Scan {
    let project = Project::new(sources, package);
    let relevant = project.parse_relevant();
    let resolver = Resolver::new(&project);
    let gates = Gates::find(&resolver, &relevant);
    let judge = Judge::new(&resolver, taxonomy);
    let tools = declarations::find(&resolver, &relevant).into_iter().map(|declared| {
        let (verdict, (gated, bypass)) = (judge.rate(&declared), gates.cover(&declared));
        Tool {
            name: declared.names[0].clone(),
            place: declared.place,
            framework: declared.framework,
            form: declared.form,
            category: verdict.category,
            risk: verdict.risk,
            reason: verdict.reason,
            evidence: verdict.evidence,
            gated,
            bypass,
        }
    });
    let mut tools: Vec<Tool> = tools.collect();
    tools.sort_by(|a, b| (a.gated, a.risk, &a.place, &a.name).cmp(&(b.gated, b.risk, &b.place, &b.name)));
    Scan { files: sources.len(), uses_gate: project.uses_gate(), tools, unreadable: project.unreadable() }
}
