use std::collections::BTreeMap;

use shadow_domain::text::count;
use shadow_gate_scan::{Risk, Tool};

use super::{Survey, category, compliance, remedies};
use crate::html::{self, Bar, Html, Tone, badge, bar_chart, figures, html, section, table};

const MAX_NAMED: usize = 6;
/// A longer table starts folded.
const MAX_OPEN_ROWS: usize = 25;

pub fn render(survey: &Survey, title: &str, with_compliance: bool) -> String {
    let scan = &survey.scan;
    let only = survey.framework.map(|framework| html!(" · {} tools only", framework.name()));
    let subtitle = html!("<code>{}</code> · {} taxonomy{}", survey.root.as_str(), survey.taxonomy.domain(), only);
    let has_tools = !scan.tools.is_empty();
    let parts = [
        Some(summary(survey)),
        (!scan.unreadable.is_empty()).then(|| section("Files that could not be read", unreadable(survey))),
        has_tools.then(|| section("Risk", charts(&scan.tools))),
        survey.ungated().next().map(|_| section("Remedies", remedies::render(survey))),
        with_compliance.then(|| section("Compliance", compliance::render(survey))),
        has_tools.then(|| section("Tools", inventory(&scan.tools))),
        Some(html!(
            r#"<p class="muted">This report comes from reading the source, not from running it. A tool that is built at run time can be missing, and a gate is no sandbox.</p>"#
        )),
    ];
    html::page(title, subtitle, parts.into_iter().flatten().collect())
}

pub fn tone(risk: Risk) -> Tone {
    match risk {
        Risk::Critical => Tone::Critical,
        Risk::High => Tone::High,
        Risk::Medium => Tone::Medium,
        Risk::Low => Tone::Neutral,
    }
}

/// The first few names.
pub fn named(tools: &[&Tool]) -> Html {
    let names = tools.iter().take(MAX_NAMED).enumerate();
    let names =
        names.map(|(index, tool)| html!("{}<code>{}</code>", if index > 0 { ", " } else { "" }, tool.name.as_str()));
    let more = (tools.len() > MAX_NAMED).then(|| html!(" and {} more", tools.len() - MAX_NAMED));
    names.chain(more).collect()
}

fn summary(survey: &Survey) -> Html {
    let (tools, ungated) = (survey.scan.tools.len(), survey.ungated().count());
    let clean = if survey.scan.unreadable.is_empty() { Tone::Good } else { Tone::Medium };
    let worst = survey.ungated().map(|tool| tool.risk).min().map_or(clean, tone);
    let (headline, detail) = survey.verdict();
    let coverage = ((tools - ungated) * 100).checked_div(tools).map_or("–".into(), |share| format!("{share}%"));
    let figures = figures(&[
        (tools.to_string(), "Tools"),
        (ungated.to_string(), "Ungated"),
        (survey.ungated().filter(|tool| tool.is_ungated_high_risk()).count().to_string(), "Ungated, high risk"),
        (coverage, "Behind a gate"),
    ]);
    html!(r#"<p class="verdict {}"><strong>{}</strong> {}</p>{}"#, worst, headline, detail, figures)
}

fn unreadable(survey: &Survey) -> Html {
    let files = survey.scan.unreadable.iter();
    table(
        ["File", "Reason"],
        files.map(|file| [html!("<code>{}</code>", file.place.to_string()), file.reason.as_str().into()]),
    )
}

fn charts(tools: &[Tool]) -> Html {
    let bar = |label: &str, risk: Risk, tools: Vec<&Tool>| {
        let gated = tools.iter().filter(|tool| tool.gated).count();
        let ungated = tools.len() - gated;
        let parts = vec![(tone(risk), ungated as f64), (Tone::Good, gated as f64)];
        Bar { label: label.into(), parts, caption: format!("{ungated} ungated, {gated} gated") }
    };
    let levels = Risk::ALL.map(|risk| bar(risk.name(), risk, tools.iter().filter(|tool| tool.risk == risk).collect()));
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    tools.iter().for_each(|tool| groups.entry((tool.risk, category(tool))).or_default().push(tool));
    let categories: Vec<_> = groups.into_iter().map(|((risk, name), tools)| bar(name, risk, tools)).collect();
    html!(
        r#"<p class="muted">Ungated tools are in the colour of their risk, gated ones in green.</p><h3>By level</h3>{}<h3>By category</h3>{}"#,
        bar_chart(&levels),
        bar_chart(&categories),
    )
}

fn inventory(tools: &[Tool]) -> Html {
    let groups = tools.chunk_by(|a, b| a.gated == b.gated && (a.gated || a.risk == b.risk)).enumerate();
    let groups = groups.map(|(index, group)| {
        let kind = if group[0].gated { "Gated".into() } else { format!("Ungated, {} risk", group[0].risk.name()) };
        html!(
            "<details{}><summary>{}: {}</summary>{}</details>",
            if index == 0 || group.len() <= MAX_OPEN_ROWS { " open" } else { "" },
            kind,
            count(group.len(), "tool"),
            table(["Tool", "Risk", "Why"], group.iter().map(row)),
        )
    });
    groups.collect()
}

fn row(tool: &Tool) -> [Html; 3] {
    let at = tool.evidence.as_ref().map(|place| match place.path == tool.place.path {
        true => format!(" on line {}", place.line),
        false => format!(" at {place}"),
    });
    let bypass = tool
        .bypass
        .as_ref()
        .map(|place| html!("<br><strong>Wrapped, but used unwrapped at {}</strong>", place.to_string()));
    [
        html!(
            r#"<code><b>{}</b></code><span class="muted">{} · {}</span>"#,
            tool.name.as_str(),
            tool.framework.name(),
            tool.place.to_string()
        ),
        badge(tone(tool.risk), tool.risk.name()),
        html!(
            r#"{}<span class="muted">{}{}{}</span>"#,
            category(tool),
            tool.reason.as_str(),
            at.unwrap_or_default(),
            bypass
        ),
    ]
}
