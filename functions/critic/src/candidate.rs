//! What code can settle about a model's finding before it costs a model call.

use shadow_agents::Session;
use shadow_code::Codebase;
use shadow_domain::{
    change::{Side, Status},
    dossier::Hunt,
    finding::{Anchor, Evidence, Finding, SECURITY_LENS},
    redact::MASK,
    settings::LENSES,
    text::printable,
};

use crate::evidence;

const MAX_RANGE_LINES: u32 = 60;

/// The finding at its true place with only its true quotes, or the reason to drop it.
pub(crate) fn screen(session: &Session<'_>, hunt: &Hunt, claimed: &Finding) -> Result<Finding, String> {
    let (codebase, change) = (&*session.codebase, session.codebase.change());
    if claimed.is_degenerate() {
        return Err("its text is degenerate".into());
    }
    let lens =
        if claimed.cwe.is_some() { claimed.lens.as_deref().or(Some(SECURITY_LENS)) } else { claimed.lens.as_deref() };
    if let Some(lens) =
        lens.filter(|lens| LENSES.contains(lens) && !session.dossier.settings.review.lenses.iter().any(|on| on == lens))
    {
        return Err(format!("the {lens} lens is off"));
    }
    let path = evidence::resolve(codebase, &claimed.path).ok_or("its file does not exist")?;
    let changed = change.file(&path);
    if let Some(exclusion) = changed.and_then(|file| file.excluded) {
        return Err(format!("its file is not under review: {}", exclusion.reason()));
    }
    let verified: Vec<(&Evidence, Evidence)> =
        claimed.evidence.iter().filter_map(|cited| Some((cited, evidence::verify(codebase, cited)?))).collect();
    if verified.is_empty() {
        return Err("none of its quotes stands in the code".into());
    }
    let in_change = |quote: &Evidence| {
        let file = evidence::resolve(codebase, &quote.path).and_then(|path| change.file(&path));
        file.is_some_and(|file| file.hunks.iter().any(|hunk| hunk.on(quote.side).contains(&quote.line)))
    };
    if changed.is_none() && !verified.iter().any(|(_, quote)| in_change(quote)) {
        return Err("it is about code that the change does not touch".into());
    }

    // Only a lens that was asked for may unlock the author's story for the Critic.
    let lens = lens.filter(|lens| hunt.lenses.iter().any(|asked| asked.eq_ignore_ascii_case(lens))).map(String::from);
    let mut finding = Finding { path, lens, ..claimed.clone() };
    place(codebase, &mut finding, &verified)?;
    finding.evidence = verified.into_iter().map(|(_, quote)| quote).collect();
    if let Some(reason) = shadow_checks::refute(codebase, &finding, &session.dossier.ci) {
        return Err(reason);
    }
    finding.suggestion = finding.suggestion.map(|text| text.trim_end_matches(['\r', '\n']).into());
    if !suggestion_applies(codebase, &finding) {
        finding.suggestion = None;
    }
    Ok(anchored(codebase, finding))
}

pub(crate) fn anchored(codebase: &Codebase, finding: Finding) -> Finding {
    let text = evidence::text(codebase, &finding.path, finding.side);
    Finding { anchor: Anchor::at(&text.lines().collect::<Vec<_>>(), finding.line), ..finding }
}

/// A quote that was cited at the finding's own line shows where the finding really is.
fn place(codebase: &Codebase, finding: &mut Finding, verified: &[(&Evidence, Evidence)]) -> Result<(), String> {
    let changed = codebase.change().file(&finding.path);
    finding.side = match changed.map(|file| file.status) {
        Some(Status::Deleted) => Side::Old,
        Some(Status::Added) | None => Side::New,
        Some(_) => finding.side,
    };
    let length = |side| evidence::text(codebase, &finding.path, side).lines().count() as u32;
    let mut own =
        verified.iter().filter(|(cited, _)| evidence::resolve(codebase, &cited.path).as_ref() == Some(&finding.path));
    let cited_here =
        own.clone().filter(|(cited, _)| cited.line == finding.line).min_by_key(|(_, quote)| quote.side != finding.side);
    let covers =
        |quote: &Evidence| (quote.line..quote.line + quote.quote.lines().count() as u32).contains(&finding.line);
    let (side, line) = match cited_here {
        Some((_, quote)) => (quote.side, if covers(quote) { finding.line } else { quote.line }),
        None if (1..=length(finding.side)).contains(&finding.line) => (finding.side, finding.line),
        None => own.next().map(|(_, quote)| (quote.side, quote.line)).ok_or("its line is not in the file")?,
    };
    // A line that the change kept is known by its new number.
    let kept = changed
        .filter(|_| side == Side::Old)
        .and_then(|file| file.rows().into_iter().find(|row| row.line(Side::Old) == Some(line))?.line(Side::New));
    let (side, line) = kept.map_or((side, line), |line| (Side::New, line));

    let end = finding.end_line.map(|end| line.saturating_add(end - finding.line));
    let fitted = end.map(|end| end.min(length(side)).min(line + MAX_RANGE_LINES));
    if fitted != end || side == Side::Old {
        finding.suggestion = None;
    }
    (finding.side, finding.line, finding.end_line) = (side, line, fitted.filter(|end| *end > line));
    Ok(())
}

fn suggestion_applies(codebase: &Codebase, finding: &Finding) -> bool {
    let Some(suggestion) = &finding.suggestion else { return false };
    let text = evidence::text(codebase, &finding.path, finding.side);
    let present: Vec<&str> = text.lines().skip(finding.line as usize - 1).take(finding.lines().count()).collect();
    // Committing it would write the mask, or a stand-in for bytes that are not UTF-8, into the file.
    let lossy = |line: &str| line.contains(MASK) || line.contains(char::REPLACEMENT_CHARACTER);
    !present.iter().copied().chain(suggestion.lines()).any(lossy)
        && !present.iter().map(|line| line.trim_end()).eq(suggestion.lines().map(str::trim_end))
        && printable(suggestion) == suggestion.replace("\r\n", "\n")
        && !suggestion.starts_with("```")
        && shadow_checks::suggestion_parses(codebase, finding)
}
