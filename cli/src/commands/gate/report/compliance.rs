//! The SOX sections and PCI-DSS 4.0 requirements on which the tools that were found bear.

use shadow_gate_scan::{Risk, Tool};

use super::{Survey, category, page::named};
use crate::html::{Html, Tone, badge, html, table};

struct Control {
    name: &'static str,
    asks: &'static str,
    covers: fn(&Tool) -> bool,
}

const SOX: [Control; 3] = [
    Control {
        name: "Section 302",
        asks: "Officers certify the controls behind financial reports. Tools that move money.",
        covers: |tool| moves_money(category(tool)),
    },
    Control {
        name: "Section 404",
        asks: "Internal control over financial reporting. Tools that move money, change records or rights, or run code.",
        covers: |tool| {
            moves_money(category(tool))
                || is_in(tool, &["execute", "write", "update", "delete", "permission_change", "account_modification"])
        },
    },
    Control {
        name: "Section 802",
        asks: "Records are kept, not destroyed or altered. Tools that can delete or change them.",
        covers: |tool| is_in(tool, &["execute", "update", "delete"]),
    },
];

const PCI_DSS: [Control; 4] = [
    Control {
        name: "Requirement 3.4",
        asks: "Showing and copying card numbers is restricted. Tools that export, send or read personal data.",
        covers: |tool| {
            is_in(tool, &["data_export", "external_api", "communication", "pii_access", "transaction_history"])
        },
    },
    Control {
        name: "Requirement 6.2.4",
        asks: "Software resists injection. Tools that run commands, code or queries.",
        covers: |tool| is_in(tool, &["execute"]),
    },
    Control {
        name: "Requirement 7.2.5",
        asks: "Application accounts have the least privilege. Tools of high or critical risk.",
        covers: |tool| tool.risk <= Risk::High,
    },
    Control {
        name: "Requirement 10.2",
        asks: "Audit logs record access and privileged actions. Every tool, since the gate logs only what it wraps.",
        covers: |_| true,
    },
];

pub fn moves_money(category: &str) -> bool {
    category.starts_with("stripe_") || matches!(category, "payment_initiation" | "withdrawal" | "high_value_transfer")
}

fn is_in(tool: &Tool, categories: &[&str]) -> bool {
    categories.contains(&category(tool))
}

pub fn render(survey: &Survey) -> Html {
    let mapping =
        |controls: &[Control]| table(["Control", "Status", "Ungated"], controls.iter().map(|it| row(it, survey)));
    html!(
        r#"<p class="muted">A gap matters where the tool can reach financial or cardholder systems, which the source does not show. This is evidence for an auditor, not an attestation.</p><h3>SOX</h3>{}<h3>PCI-DSS 4.0</h3>{}"#,
        mapping(&SOX),
        mapping(&PCI_DSS),
    )
}

fn row(control: &Control, survey: &Survey) -> [Html; 3] {
    let covered = survey.scan.tools.iter().filter(|tool| (control.covers)(tool)).count();
    let ungated: Vec<&Tool> = survey.ungated().filter(|tool| (control.covers)(tool)).collect();
    let in_doubt = !survey.scan.unreadable.is_empty() || survey.ungated().any(|tool| tool.category.is_none());
    let status = match (ungated.len(), covered) {
        (0, _) if in_doubt => badge(Tone::Medium, "Not established"),
        (0, 0) => badge(Tone::Neutral, "No such tool"),
        (0, _) => badge(Tone::Good, &format!("{covered} of {covered} gated")),
        (open, _) => badge(Tone::Critical, &format!("Gap: {open} of {covered}")),
    };
    let names = if ungated.is_empty() { "None found".into() } else { named(&ungated) };
    [html!(r#"<b>{}</b><span class="muted">{}</span>"#, control.name, control.asks), status, names]
}
