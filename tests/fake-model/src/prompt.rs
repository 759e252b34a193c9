//! The three request formats, read into one list of blocks that keep their bytes.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use serde_json::{Value, value::RawValue};

use crate::Api;

pub struct Prompt {
    pub api: Api,
    pub model: String,
    pub body: Value,
    /// Of each message. OpenAI's tool and user messages in a row count as one user message.
    pub roles: Vec<String>,
    /// Tools, then the system prompt, then messages: the order in which a prefix is cached.
    pub blocks: Vec<Block>,
    /// How many blocks precede each cache point.
    pub cache_points: Vec<usize>,
}

pub struct Block {
    pub place: Place,
    pub kind: Kind,
    pub raw: String,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Place {
    Tools,
    System,
    Message(usize),
}

pub enum Kind {
    Tool { name: String, schema: Value, strict: bool },
    Text(String),
    Reasoning { signature: String },
    Call { id: String, name: String, input: Value },
    Result { id: String, text: String, is_error: bool },
    Unknown,
}

const CACHE_CONTROL: &str = r#""cache_control":{"type":"ephemeral"}"#;

impl Prompt {
    pub fn parse(api: Api, model: Option<String>, bytes: &[u8]) -> Result<Self, String> {
        let root: &RawValue = serde_json::from_slice(bytes).map_err(|error| format!("malformed JSON: {error}"))?;
        let body = parsed(root);
        let model = model.unwrap_or_else(|| string(&body["model"]));
        let mut prompt = Self { api, model, body, roles: Vec::new(), blocks: Vec::new(), cache_points: Vec::new() };
        let tools = if api == Api::Bedrock { field(root, "toolConfig") } else { Some(root) };
        for tool in tools.map(|holder| list(holder, "tools")).unwrap_or_default() {
            prompt.add(Place::Tools, tool);
        }
        for block in list(root, "system") {
            prompt.add(Place::System, block);
        }
        for message in list(root, "messages") {
            if api == Api::OpenAi {
                prompt.add_chat_message(message);
                continue;
            }
            prompt.roles.push(string(&parsed(message)["role"]));
            for block in list(message, "content") {
                prompt.add(Place::Message(prompt.roles.len() - 1), block);
            }
        }
        Ok(prompt)
    }

    pub fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.blocks.iter().map(|block| &block.kind)
    }

    /// For each count of blocks from none to all: a hash of their bytes, and their tokens.
    pub fn prefixes(&self) -> Vec<(u64, u64)> {
        let mut hasher = DefaultHasher::new();
        self.model.hash(&mut hasher);
        let mut prefixes = vec![(hasher.finish(), 0)];
        let mut bytes = 0;
        for block in &self.blocks {
            (block.place, &block.raw).hash(&mut hasher);
            bytes += block.raw.len() as u64;
            prefixes.push((hasher.finish(), bytes / 4));
        }
        prefixes
    }

    /// Binds reasoning to the blocks before it.
    pub fn signature(&self, blocks: usize) -> String {
        format!("{:016x}", self.prefixes()[blocks].0)
    }

    /// The request's thinking settings and its effort; null where absent.
    pub fn thinking(&self) -> (&Value, &Value) {
        match self.api {
            Api::Bedrock => {
                (&self.body["additionalModelRequestFields"]["thinking"], &self.body["outputConfig"]["effort"])
            }
            Api::Anthropic | Api::OpenAi => (&self.body["thinking"], &self.body["output_config"]["effort"]),
        }
    }

    fn add(&mut self, place: Place, raw: &RawValue) {
        let block = parsed(raw);
        if block["cachePoint"].is_null() {
            let kind = match self.api {
                Api::Bedrock => converse_kind(&block),
                Api::Anthropic => messages_kind(&block),
                Api::OpenAi => tool(&block["function"], &block["function"]["parameters"]),
            };
            let raw = raw.get().replace(&format!("{CACHE_CONTROL},"), "").replace(&format!(",{CACHE_CONTROL}"), "");
            self.blocks.push(Block { place, kind, raw });
        }
        if !block["cachePoint"].is_null() || !block["cache_control"].is_null() {
            self.cache_points.push(self.blocks.len());
        }
    }

    fn add_chat_message(&mut self, raw: &RawValue) {
        let message = parsed(raw);
        let (role, text) = (string(&message["role"]), string(&message["content"]));
        let speaker = if role == "tool" { "user" } else { &role };
        if role != "system" && (speaker != "user" || self.roles.last().is_none_or(|last| last != "user")) {
            self.roles.push(speaker.into());
        }
        let place = if role == "system" { Place::System } else { Place::Message(self.roles.len() - 1) };
        let calls = list(raw, "tool_calls");
        if role == "tool" {
            let kind = Kind::Result { id: string(&message["tool_call_id"]), is_error: text.starts_with("Error"), text };
            self.blocks.push(Block { place, kind, raw: raw.get().into() });
        } else if calls.is_empty() || !text.is_empty() {
            self.blocks.push(Block { place, kind: Kind::Text(text), raw: raw.get().into() });
        }
        for raw in calls {
            let sent = parsed(raw);
            let input = serde_json::from_str(&string(&sent["function"]["arguments"])).unwrap_or_default();
            let kind = call(&sent["id"], &sent["function"]["name"], &input);
            self.blocks.push(Block { place, kind, raw: raw.get().into() });
        }
    }
}

fn converse_kind(block: &Value) -> Kind {
    let Some((name, inner)) = block.as_object().and_then(|fields| fields.iter().next()) else { return Kind::Unknown };
    match name.as_str() {
        "toolSpec" => tool(inner, &inner["inputSchema"]["json"]),
        "text" => Kind::Text(string(inner)),
        "guardContent" => Kind::Text(string(&inner["text"]["text"])),
        "reasoningContent" if inner["reasoningText"]["text"].is_string() => {
            Kind::Reasoning { signature: string(&inner["reasoningText"]["signature"]) }
        }
        "reasoningContent" => Kind::Reasoning { signature: string(&inner["redactedContent"]) },
        "toolUse" => call(&inner["toolUseId"], &inner["name"], &inner["input"]),
        "toolResult" => Kind::Result {
            id: string(&inner["toolUseId"]),
            text: inner["content"].as_array().into_iter().flatten().map(|part| string(&part["text"])).collect(),
            is_error: inner["status"] == "error",
        },
        _ => Kind::Unknown,
    }
}

fn messages_kind(block: &Value) -> Kind {
    match block["type"].as_str() {
        None => tool(block, &block["input_schema"]),
        Some("text") => Kind::Text(string(&block["text"])),
        Some("thinking") if block["thinking"].is_string() => Kind::Reasoning { signature: string(&block["signature"]) },
        Some("redacted_thinking") => Kind::Reasoning { signature: string(&block["data"]) },
        Some("tool_use") => call(&block["id"], &block["name"], &block["input"]),
        Some("tool_result") => Kind::Result {
            id: string(&block["tool_use_id"]),
            text: string(&block["content"]),
            is_error: block["is_error"] == true,
        },
        Some(_) => Kind::Unknown,
    }
}

fn tool(spec: &Value, schema: &Value) -> Kind {
    Kind::Tool { name: string(&spec["name"]), schema: schema.clone(), strict: spec["strict"] == true }
}

fn call(id: &Value, name: &Value, input: &Value) -> Kind {
    Kind::Call { id: string(id), name: string(name), input: input.clone() }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn parsed(raw: &RawValue) -> Value {
    serde_json::from_str(raw.get()).unwrap_or_default()
}

fn field<'a>(object: &'a RawValue, name: &str) -> Option<&'a RawValue> {
    serde_json::from_str::<HashMap<String, &RawValue>>(object.get()).ok()?.remove(name)
}

fn list<'a>(object: &'a RawValue, name: &str) -> Vec<&'a RawValue> {
    field(object, name).and_then(|items| serde_json::from_str(items.get()).ok()).unwrap_or_default()
}
