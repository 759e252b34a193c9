//! YAML as a tree that remembers the line of each key.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use serde_saphyr::Spanned;

pub(super) enum Node {
    Map(Vec<(Spanned<String>, Node)>),
    Other(Value),
}

impl Node {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        match serde_saphyr::from_str(text).map_err(|error| error.without_snippet().to_string())? {
            Self::Other(Value::Null) => Ok(Self::Map(Vec::new())),
            Self::Other(_) => Err("it must hold keys with values, such as `bot:`".into()),
            map => Ok(map),
        }
    }

    pub(super) fn into_value(self) -> Value {
        match self {
            Self::Map(entries) => entries.into_iter().map(|(key, node)| (key.value, node.into_value())).collect(),
            Self::Other(value) => value,
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E: Error>(self, value: $type) -> Result<Node, E> {
            Ok(Node::Other(value.into()))
        })*
    };
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: Error>(self) -> Result<Node, E> {
        Ok(Node::Other(Value::Null))
    }

    fn visit_none<E: Error>(self) -> Result<Node, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element::<Value>().transpose()).collect::<Result<_, _>>().map(Node::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}
