//! A high-risk agent tool that the change leaves without a gate, in a project that has one.

use memchr::memmem;
use shadow_code::Codebase;
use shadow_domain::{
    change::Side,
    finding::Place,
    text::{clip, one_line},
};
use shadow_gate::Taxonomy;
use shadow_gate_scan::{GATE_PACKAGES, Source, Tool, may_declare_tool, scan};

use crate::alarm::{Alarm, Outcome, Subject, keep_new, raw_text};

const MAX_NAME_CHARS: usize = 60;

pub fn check(subject: &Subject) -> Vec<Outcome> {
    let file = subject.file;
    let is_python = file.path.ends_with(".py") && !file.edits.is_empty() && !subject.codebase.is_test(&file.path);
    if !is_python || !may_declare_tool(subject.raw(Side::New)) {
        return Vec::new();
    }
    let tools = subject.program.ungated.get_or_init(|| newly_ungated(subject.codebase));
    tools.iter().filter(|tool| tool.place.path == file.path).map(|tool| Outcome::Alarm(alarm(subject, tool))).collect()
}

fn newly_ungated(codebase: &Codebase) -> Vec<Tool> {
    let names_gate = |raw: &[u8]| GATE_PACKAGES.iter().any(|name| memmem::find(raw, name.as_bytes()).is_some());
    if codebase.snapshot().scan(|path| path.ends_with(".py"), |_, raw| names_gate(raw).then_some(())).is_empty() {
        return Vec::new();
    }
    let mut tools = ungated(codebase, Side::New);
    if tools.is_empty() {
        return tools;
    }
    let is_touched = |Tool { place, .. }: &Tool| {
        codebase.change().file(&place.path).is_some_and(|file| file.touches(Side::New, place.line))
    };
    // By name, so that a tool which only moved is not new.
    keep_new(&mut tools, ungated(codebase, Side::Old), |tool| &tool.name, is_touched);
    tools
}

fn ungated(codebase: &Codebase, side: Side) -> Vec<Tool> {
    let files = codebase.files(side).filter(|file| file.path.ends_with(".py"));
    let sources = files.map(|file| Source { path: file.path.clone(), text: raw_text(codebase.snapshot(), Some(file)) });
    let found = scan(&sources.collect::<Vec<_>>(), None, &Taxonomy::general());
    let counts = found.uses_gate || side == Side::Old;
    found.tools.into_iter().filter(|tool| counts && tool.is_ungated_high_risk()).collect()
}

fn alarm(subject: &Subject, tool: &Tool) -> Alarm {
    let name = clip(&one_line(&tool.name).replace('`', "'"), MAX_NAME_CHARS);
    let remedy = match &tool.bypass {
        Some(_) => {
            "It is wrapped in one place but used without the wrapper in another: use the wrapped tool everywhere."
        }
        None => "Wrap it in `ShadowAuditTool` or `ShadowAuditCrewAITool`, or decorate it with `shadowaudit_guard`.",
    };
    let failure = format!(
        "This project gates its agents' tools, but no gate stands before `{name}`, so its calls are neither checked nor \
         logged. Its category is `{}`, a {} risk ({}). {remedy}",
        tool.category.as_deref().unwrap_or_default(),
        tool.risk.name(),
        tool.reason,
    );
    let end = tool.evidence.as_ref().filter(|at| at.path == tool.place.path).map_or(0, |at| at.line);
    let place = subject.touched_near(Side::New, tool.place.line..=end.max(tool.place.line));
    let shown = [Some(&tool.place), tool.evidence.as_ref(), tool.bypass.as_ref()].into_iter().flatten();
    let mut proof: Vec<_> = shown.map(|at| Place { path: at.path.clone(), line: at.line, side: Side::New }).collect();
    proof.dedup();
    Alarm { proof, ..Alarm::new(place, format!("Agent tool `{name}` has no gate"), failure) }
}
