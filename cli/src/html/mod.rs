//! Self-contained pages: one file, no script, nothing fetched. Text becomes [`Html`] only by being escaped.

use std::{fmt, fs, ops::Range, path::Path};

use shadow_domain::{
    ErrorKind, Result,
    redact::redact,
    text::{printable, show_path},
};

/// Markup. Build it with [`html!`].
#[derive(Default, Clone)]
pub struct Html(String);

/// Like `format!` with `{}` only. Each value is [`Html`], or is escaped; attribute values need double quotes.
macro_rules! html {
    ($template:literal $(, $value:expr)* $(,)?) => {
        $crate::html::Html::trusted(format!($template $(, $crate::html::Html::from($value))*))
    };
}
pub(crate) use html;

impl Html {
    /// For [`html!`].
    pub(crate) fn trusted(markup: String) -> Self {
        Self(markup)
    }
}

impl From<&str> for Html {
    fn from(text: &str) -> Self {
        let signs = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
        Self(signs.iter().fold(printable(&redact(text)).into_owned(), |text, (sign, name)| text.replace(*sign, name)))
    }
}

impl From<String> for Html {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<usize> for Html {
    fn from(number: usize) -> Self {
        Self(number.to_string())
    }
}

impl From<Option<Html>> for Html {
    fn from(part: Option<Html>) -> Self {
        part.unwrap_or_default()
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

impl fmt::Display for Html {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A colour with a meaning.
#[derive(Clone, Copy)]
pub enum Tone {
    Critical,
    High,
    Medium,
    Neutral,
    Good,
}

impl From<Tone> for Html {
    fn from(tone: Tone) -> Self {
        Self::from(match tone {
            Tone::Critical => "critical",
            Tone::High => "high",
            Tone::Medium => "medium",
            Tone::Neutral => "neutral",
            Tone::Good => "good",
        })
    }
}

pub fn page(title: &str, subtitle: Html, body: Html) -> String {
    let page = html!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}</style>
</head>
<body>
<header><p class="brand">Shadow {}</p><h1>{}</h1><p class="muted">{}</p></header>
<main>{}</main>
</body>
</html>
"#,
        title,
        Html::trusted(include_str!("style.css").into()),
        env!("CARGO_PKG_VERSION"),
        title,
        subtitle,
        body,
    );
    page.0
}

pub fn save(path: &Path, page: &str) -> Result<()> {
    let shown = show_path(&path.to_string_lossy());
    fs::write(path, page).map_err(|error| ErrorKind::Input.because(format!("cannot write {shown}: {error}")))?;
    eprintln!("Wrote {shown}");
    Ok(())
}

pub fn section(title: &str, body: Html) -> Html {
    html!("<section><h2>{}</h2>{}</section>\n", title, body)
}

pub fn badge(tone: Tone, text: &str) -> Html {
    html!(r#"<span class="badge {}">{}</span>"#, tone, text)
}

/// A row of large figures, each with its label.
pub fn figures(figures: &[(String, &str)]) -> Html {
    let items =
        figures.iter().map(|(figure, label)| html!("<div><dt>{}</dt><dd>{}</dd></div>", *label, figure.as_str()));
    html!(r#"<dl class="figures">{}</dl>"#, items.collect::<Html>())
}

/// Values beside their labels.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, Html)>) -> Html {
    let items = facts.into_iter().map(|(label, value)| html!("<dt>{}</dt><dd>{}</dd>", label, value));
    html!(r#"<dl class="facts">{}</dl>"#, items.collect::<Html>())
}

/// On a narrow screen each row becomes a card.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [Html; N]>) -> Html {
    let row = |cells: [Html; N]| {
        let cells = headings
            .iter()
            .zip(cells)
            .map(|(name, cell)| html!(r#"<td data-label="{}"><div>{}</div></td>"#, *name, cell));
        html!("<tr>{}</tr>\n", cells.collect::<Html>())
    };
    let head: Html = headings.iter().map(|name| html!(r#"<th scope="col">{}</th>"#, *name)).collect();
    html!(
        "<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>",
        head,
        rows.into_iter().map(row).collect::<Html>()
    )
}

pub struct Bar {
    pub label: String,
    /// Stacked from the left.
    pub parts: Vec<(Tone, f64)>,
    /// The values in words, so that colour is not the only way to read them.
    pub caption: String,
}

/// Horizontal bars on one scale.
pub fn bar_chart(bars: &[Bar]) -> Html {
    let longest = bars.iter().map(|bar| bar.parts.iter().map(|(_, value)| value).sum()).fold(0.0, f64::max);
    let rows = bars.iter().map(|bar| {
        let parts = bar.parts.iter().filter(|(_, value)| *value > 0.0).map(|(tone, value)| {
            html!(r#"<i class="{}" style="width:{}%"></i>"#, *tone, format!("{:.2}", value / longest * 100.0))
        });
        html!(
            r#"<span>{}</span><span class="bar">{}</span><span class="muted">{}</span>"#,
            bar.label.as_str(),
            parts.collect::<Html>(),
            bar.caption.as_str(),
        )
    });
    html!(r#"<div class="chart">{}</div>"#, rows.collect::<Html>())
}

/// Upright bars in a row, as for days. `top` is the value at full height. Only the first and last labels show.
pub fn column_chart(bars: &[Bar], top: f64, top_label: &str) -> Html {
    let columns = bars.iter().map(|bar| {
        let parts = bar.parts.iter().filter(|(_, value)| *value > 0.0).map(|(tone, value)| {
            html!(r#"<i class="{}" style="height:{}%"></i>"#, *tone, format!("{:.2}", value / top * 100.0))
        });
        html!(r#"<span title="{}: {}">{}</span>"#, bar.label.as_str(), bar.caption.as_str(), parts.collect::<Html>())
    });
    let [first, last] = [bars.first(), bars.last()].map(|bar| bar.map_or("", |bar| bar.label.as_str()));
    html!(
        r#"<p class="axis">{}</p><div class="columns">{}</div><p class="axis"><span>{}</span><span>{}</span></p>"#,
        top_label,
        columns.collect::<Html>(),
        first,
        last,
    )
}

pub struct Lane {
    pub label: String,
    pub tone: Tone,
    pub spans: Vec<Range<u64>>,
    pub caption: String,
}

/// When each lane was busy, on one scale from zero to the last end.
pub fn timeline(lanes: &[Lane]) -> Html {
    let end = lanes.iter().flat_map(|lane| &lane.spans).map(|span| span.end).fold(1, u64::max);
    let percent = |value: u64| format!("{:.2}", value as f64 / end as f64 * 100.0);
    let rows = lanes.iter().map(|lane| {
        let spans = lane.spans.iter().map(|span| {
            let (left, width) = (percent(span.start), percent(span.end - span.start));
            html!(r#"<i class="{}" style="left:min({}%,100% - 3px);width:{}%"></i>"#, lane.tone, left, width)
        });
        html!(
            r#"<span>{}</span><span class="bar lane">{}</span><span class="muted">{}</span>"#,
            lane.label.as_str(),
            spans.collect::<Html>(),
            lane.caption.as_str(),
        )
    });
    html!(r#"<div class="chart lanes">{}</div>"#, rows.collect::<Html>())
}
