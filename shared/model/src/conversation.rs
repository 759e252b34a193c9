//! An agent's history. It only grows: caches and reasoning signatures both break when an earlier block changes.

use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub role: Role,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Block {
    Text(String),
    Reasoning { text: String, signature: Option<String> },
    RedactedReasoning(Vec<u8>),
    ToolCall(ToolCall),
    ToolResult { id: String, text: String, failed: bool },
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub input: Value,
}

impl Message {
    pub(crate) fn text(&self) -> String {
        text_of(&self.blocks)
    }
}

pub(crate) fn text_of(blocks: &[Block]) -> String {
    let texts = blocks.iter().filter_map(|block| if let Block::Text(text) = block { Some(&**text) } else { None });
    texts.collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn calls_of(blocks: &[Block]) -> impl Iterator<Item = &ToolCall> {
    blocks.iter().filter_map(|block| if let Block::ToolCall(call) = block { Some(call) } else { None })
}

impl ToolCall {
    /// Whether a provider would take this call back as history.
    pub(crate) fn is_well_formed(&self) -> bool {
        let name_is_plain = self.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        !self.id.is_empty() && (1..=64).contains(&self.name.len()) && name_is_plain && self.input.is_object()
    }

    pub(crate) fn answer(&self, result: Result<String, String>) -> Block {
        let failed = result.is_err();
        let (Ok(text) | Err(text)) = result;
        let text = match (text.trim().is_empty(), failed) {
            (false, _) => text,
            (true, false) => "(no output)".into(),
            (true, true) => "The tool failed.".into(),
        };
        Block::ToolResult { id: self.id.clone(), text, failed }
    }
}

/// Stands in for a reply that cannot be sent back, so that roles still alternate.
const DISCARDED: &str = "(This reply was discarded.)";

/// Always ends with a user message.
pub(crate) struct Conversation {
    messages: Vec<Message>,
    /// How many blocks of the opening sibling agents share.
    shared: usize,
}

impl Conversation {
    /// Every part but the last counts as shared.
    pub fn open(parts: &[String]) -> Self {
        let blocks = |parts: &[String]| without_blanks(parts.iter().cloned().map(Block::Text).collect());
        let shared = blocks(&parts[..parts.len().saturating_sub(1)]).len();
        Self { messages: vec![Message { role: Role::User, blocks: blocks(parts) }], shared }
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Adds to the user message that is about to be sent.
    pub fn add(&mut self, text: &str) {
        if let Some(last) = self.messages.last_mut() {
            last.blocks.extend(without_blanks(vec![Block::Text(text.into())]));
        }
    }

    pub fn exchange(&mut self, reply: Vec<Block>, response: Vec<Block>) {
        let mut reply = without_blanks(reply);
        if !reply.iter().any(|block| matches!(block, Block::Text(_) | Block::ToolCall(_))) {
            reply = vec![Block::Text(DISCARDED.into())];
        }
        self.messages.push(Message { role: Role::Assistant, blocks: reply });
        self.messages.push(Message { role: Role::User, blocks: response });
    }

    /// At most three, which leaves one for the system prompt. The point that the last turn wrote is kept beside
    /// the new one, because a provider looks back only about 20 blocks for a hit.
    pub fn cache_points(&self, rolling: bool) -> Vec<(usize, usize)> {
        let users = self.messages.iter().enumerate().rev().filter(|(_, message)| message.role == Role::User);
        let ends = users.map(|(index, message)| (index, message.blocks.len())).take(if rolling { 2 } else { 0 });
        ends.chain([(0, self.shared)]).filter_map(|(index, count)| Some((index, count.checked_sub(1)?))).collect()
    }
}

/// Models write blank text blocks, and providers refuse them.
fn without_blanks(mut blocks: Vec<Block>) -> Vec<Block> {
    blocks.retain(|block| !matches!(block, Block::Text(text) if text.trim().is_empty()));
    blocks
}
