//! The names in a changed file that its hunks do not show.

use shadow_domain::text::{clip, printable};

use super::view::View;
use crate::{Definition, Kind};

pub(super) fn hidden(view: &View) -> impl Iterator<Item = &Definition> {
    view.new.iter().flat_map(move |source| {
        let is_listed = move |definition: &&Definition| {
            let is_in_data = definition.parent.is_some_and(|parent| source.definitions[parent].kind == Kind::Value);
            definition.is_named()
                && !(is_in_data && (definition.kind == Kind::Value || ["get", "set"].contains(&&*definition.name)))
                && !view.shows(definition.line)
        };
        source.definitions.iter().filter(is_listed)
    })
}

/// In about `limit` characters. Functions and types go before values, and the nearer to a hunk before the farther.
pub(super) fn outline(view: &View, limit: usize) -> String {
    let starts: Vec<u32> = view.marked_runs().iter().map(|run| view.rows[run.start].place().1).collect();
    let distance = |line: u32| {
        let next = starts.partition_point(|start| *start < line);
        starts[next.saturating_sub(1)..].iter().take(2).map(|start| start.abs_diff(line)).min()
    };
    let mut definitions: Vec<&Definition> = hidden(view).collect();
    definitions.sort_by_cached_key(|definition| (definition.kind == Kind::Value, distance(definition.line)));
    let (total, mut length) = (definitions.len(), 0);
    definitions.retain(|definition| {
        length += definition.name.len() + 6;
        length <= limit
    });
    definitions.sort_by_key(|definition| definition.line);
    let name = |definition: &&Definition| format!("{}:{}", printable(&clip(&definition.name, 60)), definition.line);
    let names = |definitions: &[&Definition]| definitions.iter().map(name).collect::<Vec<_>>().join(" ");
    let group = |group: &[&Definition]| match (group, heading(group[0])) {
        ([first, members @ ..], _) if first.kind == Kind::Type && !members.is_empty() => {
            format!("{}{{ {} }}", name(first), names(members))
        }
        ([first, ..], Some(owner)) if first.kind != Kind::Type => format!("{}{{ {} }}", printable(owner), names(group)),
        _ => names(group),
    };
    let mut groups: Vec<String> = definitions.chunk_by(|a, b| heading(a) == heading(b)).map(group).collect();
    groups.extend((definitions.len() < total).then(|| format!("({} more)", total - definitions.len())));
    format!("Also in this file: {}\n", groups.join(" ").replace('\n', " "))
}

/// The type that a definition is listed with.
fn heading(definition: &Definition) -> Option<&String> {
    if definition.kind == Kind::Type { Some(&definition.name) } else { definition.owner.as_ref() }
}
