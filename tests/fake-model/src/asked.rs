//! A request as a script sees it, the same for every API.

use axum::http::HeaderMap;
use bytes::Bytes;
use serde_json::Value;

use crate::prompt::{Kind, Place, Prompt};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Bedrock,
    Anthropic,
    OpenAi,
}

#[derive(Debug, Clone)]
pub struct Asked {
    pub api: Api,
    pub model: String,
    pub system: String,
    /// The first user message.
    pub opening: String,
    /// The last user message, with its tool results.
    pub latest: String,
    /// The system prompt, every message, tool input and tool result.
    pub text: String,
    /// Counts from 1. A retry has the same turn; a re-ask has the next.
    pub turn: usize,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// Of the whole conversation so far.
    pub tool_results: Vec<ToolResult>,
    pub cache_points: usize,
    /// The bytes of each tool, system block and message block, in the cache's order and without cache points.
    pub blocks: Vec<String>,
    pub headers: HeaderMap,
    pub body: Value,
    pub raw: Bytes,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolResult {
    pub tool: String,
    pub text: String,
    pub is_error: bool,
}

impl Asked {
    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    pub(crate) fn new(prompt: &Prompt, headers: HeaderMap, raw: Bytes) -> Self {
        let text_at = |place: Option<Place>| {
            let blocks = prompt.blocks.iter().filter(|block| place.is_none_or(|place| block.place == place));
            let texts = blocks.filter_map(|block| match &block.kind {
                Kind::Text(text) | Kind::Result { text, .. } => Some(text.clone()),
                Kind::Call { input, .. } => Some(input.to_string()),
                _ => None,
            });
            texts.collect::<Vec<_>>().join("\n\n")
        };
        let name_of = |wanted: &str| {
            prompt.kinds().find_map(|kind| match kind {
                Kind::Call { id, name, .. } if id == wanted => Some(name.clone()),
                _ => None,
            })
        };
        let tool_results = prompt.kinds().filter_map(|kind| {
            let Kind::Result { id, text, is_error } = kind else { return None };
            Some(ToolResult { tool: name_of(id)?, text: text.clone(), is_error: *is_error })
        });
        let tools = prompt
            .kinds()
            .filter_map(|kind| if let Kind::Tool { name, .. } = kind { Some(name.clone()) } else { None });
        Self {
            api: prompt.api,
            model: prompt.model.clone(),
            system: text_at(Some(Place::System)),
            opening: text_at(Some(Place::Message(0))),
            latest: text_at(Some(Place::Message(prompt.roles.len().saturating_sub(1)))),
            text: text_at(None),
            turn: prompt.roles.iter().filter(|role| *role == "assistant").count() + 1,
            tools: tools.collect(),
            tool_results: tool_results.collect(),
            cache_points: prompt.cache_points.len(),
            blocks: prompt.blocks.iter().map(|block| block.raw.clone()).collect(),
            headers,
            body: prompt.body.clone(),
            raw,
        }
    }
}
