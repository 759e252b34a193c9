//! Risk categories, each with its threshold and keywords.

use std::{collections::BTreeMap, fmt, fs::File, io::Read, path::Path};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, MapAccess, Visitor},
};
use serde_json::{Map, Value};

use crate::keywords::Keywords;

const MAX_FILE_BYTES: u64 = 4 << 20;
const DEFAULT_MAX_AMOUNT: f64 = 10_000.0;
const BUILT_IN: [(&str, &str); 3] = [
    ("general", include_str!("../taxonomies/general.json")),
    ("financial", include_str!("../taxonomies/financial.json")),
    ("legal", include_str!("../taxonomies/legal.json")),
];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TaxonomyError(String);

/// A taxonomy as its file holds it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TaxonomySpec {
    /// Files hold a string or a number.
    #[serde(default)]
    pub version: Value,
    #[serde(default)]
    pub domain: String,
    #[serde(default)]
    pub description: String,
    #[serde(deserialize_with = "distinct")]
    pub categories: BTreeMap<String, CategorySpec>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CategorySpec {
    /// The highest score that passes.
    #[serde(deserialize_with = "fraction")]
    pub delta: f64,
    pub risk_keywords: Vec<String>,
    #[serde(default)]
    pub description: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_amount: Option<f64>,
    /// Other fields are for the user's scorer.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

#[derive(Debug, Clone)]
pub struct Category {
    name: String,
    spec: CategorySpec,
    pub(crate) keywords: Keywords,
}

impl Category {
    pub fn new(name: &str, spec: CategorySpec) -> Result<Self, TaxonomyError> {
        let keywords = Keywords::new(&spec.risk_keywords)
            .map_err(|error| TaxonomyError(format!("the keywords of {name} cannot be used: {error}")))?;
        Ok(Self { name: name.into(), spec, keywords })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn spec(&self) -> &CategorySpec {
        &self.spec
    }

    pub fn delta(&self) -> f64 {
        self.spec.delta
    }

    pub fn max_amount(&self) -> f64 {
        self.spec.max_amount.unwrap_or(DEFAULT_MAX_AMOUNT)
    }
}

#[derive(Debug, Clone)]
pub struct Taxonomy {
    domain: String,
    categories: BTreeMap<String, Category>,
}

impl Taxonomy {
    /// The default.
    pub fn general() -> Self {
        Self::built_in("general").expect("general is built in")
    }

    /// `general`, `financial` or `legal`.
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        Some(Self::parse(text.as_bytes()).expect("the built-in taxonomies are valid"))
    }

    /// A built-in taxonomy by its name, or else a file.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self, TaxonomyError> {
        let path = name_or_path.as_ref();
        if let Some(taxonomy) = path.to_str().and_then(Self::built_in) {
            return Ok(taxonomy);
        }
        let fault = |what: String| TaxonomyError(format!("taxonomy {}: {what}", path.display()));
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| fault(format!("{error}. Give a JSON file, or general, financial or legal")))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(fault(format!("larger than {MAX_FILE_BYTES} bytes")));
        }
        Self::parse(&bytes).map_err(|error| fault(error.0))
    }

    /// JSON in UTF-8, or in what its byte order mark says.
    pub fn parse(bytes: &[u8]) -> Result<Self, TaxonomyError> {
        let text = decode(bytes).map_err(TaxonomyError)?;
        let spec: TaxonomySpec = serde_json::from_str(&text).map_err(|error| TaxonomyError(error.to_string()))?;
        let categories =
            spec.categories.into_iter().map(|(name, spec)| Ok((name.clone(), Category::new(&name, spec)?)));
        Ok(Self { domain: spec.domain, categories: categories.collect::<Result<_, _>>()? })
    }

    pub fn domain(&self) -> &str {
        &self.domain
    }

    /// `command_execution` is another name for `execute`.
    pub fn category(&self, name: &str) -> Option<&Category> {
        self.categories.get(name).or_else(|| self.categories.get("execute").filter(|_| name == "command_execution"))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.categories.keys().map(String::as_str)
    }
}

/// A keyword or a command with a replaced byte would silently match nothing, so such a file is refused.
pub(crate) fn decode(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => {
            let line = text.split('\n').position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0) + 1;
            Err(format!("line {line} is not UTF-8. Save the file as UTF-8"))
        }
    }
}

fn fraction<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let delta = f64::deserialize(deserializer)?;
    if (0.0..=1.0).contains(&delta) {
        Ok(delta)
    } else {
        Err(D::Error::custom(format!("delta is {delta}, but must be from 0 to 1")))
    }
}

/// A second category of one name would silently replace the first.
fn distinct<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, CategorySpec>, D::Error> {
    struct Categories;

    impl<'de> Visitor<'de> for Categories {
        type Value = BTreeMap<String, CategorySpec>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("an object of categories by name")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let mut categories = BTreeMap::new();
            while let Some(name) = entries.next_key::<String>()? {
                if categories.contains_key(&name) {
                    return Err(A::Error::custom(format!("the category {name} is given twice")));
                }
                categories.insert(name, entries.next_value()?);
            }
            if categories.is_empty() { Err(A::Error::custom("there is no category")) } else { Ok(categories) }
        }
    }

    deserializer.deserialize_map(Categories)
}
