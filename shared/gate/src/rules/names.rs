//! Lists of names from the rules. An entry may start or end with `*`.

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Names(Vec<Name>);

#[derive(Debug, Clone)]
struct Name {
    text: String,
    open_start: bool,
    open_end: bool,
}

impl From<String> for Names {
    fn from(list: String) -> Self {
        list.split_whitespace().collect()
    }
}

impl<'a> FromIterator<&'a str> for Names {
    fn from_iter<T: IntoIterator<Item = &'a str>>(entries: T) -> Self {
        let name = |entry: &str| Name {
            text: entry.trim_matches('*').into(),
            open_start: entry.starts_with('*'),
            open_end: entry.ends_with('*'),
        };
        Self(entries.into_iter().map(name).collect())
    }
}

impl Names {
    /// `text` must be in lower case, as the entries are.
    pub fn has(&self, text: &str) -> bool {
        self.0.iter().any(|name| match (name.open_start, name.open_end) {
            (false, false) => text == name.text,
            (false, true) => text.starts_with(&name.text),
            (true, false) => text.ends_with(&name.text),
            (true, true) => text.contains(&name.text),
        })
    }

    pub fn has_any(&self, texts: &[String]) -> bool {
        texts.iter().any(|text| self.has(text))
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|name| name.text.as_str())
    }
}
