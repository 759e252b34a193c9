//! What to do about each category of ungated tool, the worst first.

use std::collections::BTreeMap;

use shadow_domain::text::count;
use shadow_gate_scan::{Form, Framework, Risk, Tool};

use super::{
    Survey, category,
    page::{named, tone},
};
use crate::html::{Html, badge, html};

pub fn render(survey: &Survey) -> Html {
    let mut groups = BTreeMap::<_, Vec<&Tool>>::new();
    survey.ungated().for_each(|tool| groups.entry((tool.risk, category(tool))).or_default().push(tool));
    let remedies = groups.into_iter().map(|((risk, category), tools)| {
        let is_missing = tools[0].category.is_some() && survey.taxonomy.category(category).is_none();
        let missing = is_missing.then(|| {
            html!(
                " The {} taxonomy lacks this category, so a gate would block every call: add it.",
                survey.taxonomy.domain()
            )
        });
        let example = tools.iter().find(|tool| tool.bypass.is_none()).filter(|_| risk <= Risk::High);
        let bypasses = tools.iter().filter_map(|tool| {
            let place = tool.bypass.as_ref()?.to_string();
            Some(html!(
                "<p><code>{}</code> has a wrapper already. Use it at <code>{}</code> too.</p>",
                tool.name.as_str(),
                place
            ))
        });
        html!(
            r#"<h3>{} {}: gate {}</h3><p class="muted">{}</p><p>{}{}</p>{}{}"#,
            badge(tone(risk), risk.name()),
            category,
            count(tools.len(), "tool"),
            named(&tools),
            advice(category),
            missing,
            bypasses.collect::<Html>(),
            example.map(|tool| html!("<pre>{}</pre>", snippet(tool))),
        )
    });
    remedies.collect()
}

fn advice(category: &str) -> &'static str {
    match category {
        "execute" => {
            "Whoever can steer the agent can run commands or queries. Gate each call, and run it in a sandbox with few rights."
        }
        "delete" => {
            "One mistaken call loses data. Gate each call, confine the tool to one folder or table, and keep backups out of its reach."
        }
        "permission_change" | "authentication" => {
            "The agent can gain or hand out access. Gate each call, and have a person approve new rights."
        }
        "data_export" | "external_api" | "communication" => {
            "Data can leave this way. Gate each call, and allow only the destinations that the task needs."
        }
        "write" | "update" => "Gate each call, and confine the tool to the files or records that the task needs.",
        "read_only" => "The harm is small, but without a gate nothing records what the agent read.",
        "unknown" => "Read what each one does, then gate it under the category that fits.",
        _ if super::compliance::moves_money(category) => {
            "The agent can move money. Gate each call, and set max_amount for the category."
        }
        _ => "Gate each call, so that it is checked and recorded.",
    }
}

fn snippet(tool: &Tool) -> String {
    let options = format!(r#"agent_id="my-agent", risk_category="{}""#, category(tool));
    let is_identifier = tool.name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_class = is_identifier && (tool.form == Form::Class || tool.name.starts_with(char::is_uppercase));
    let object = if is_class { format!("{}(...)", tool.name) } else { "tool".into() };
    let wrap = |module: &str, wrapper: &str| {
        format!("from shadow_gate.framework.{module} import {wrapper}\n\ngated = {wrapper}({object}, {options})")
    };
    let guard = |name: &str| {
        format!(
            "from shadow_gate import shadowaudit_guard\n\n\
             @shadowaudit_guard({options})  # below any other decorator\ndef {name}(...):"
        )
    };
    match (tool.form, tool.framework) {
        (Form::Function, _) => guard(if is_identifier { &tool.name } else { "function" }),
        (_, Framework::CrewAi) => wrap("crewai", "ShadowAuditCrewAITool"),
        (Form::ReadyMade, _) | (_, Framework::LangChain | Framework::Other) => wrap("langchain", "ShadowAuditTool"),
        (Form::Class, _) => guard("run"),
    }
}
