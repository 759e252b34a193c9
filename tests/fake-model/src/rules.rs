//! What the services answer with a 400.

use axum::http::HeaderMap;

use crate::{
    Api, models,
    prompt::{Kind, Place, Prompt},
    response::{REASONED, REDACTED},
};

pub fn check(prompt: &Prompt, headers: &HeaderMap) -> Result<(), String> {
    let needed: &[&str] = match prompt.api {
        Api::Bedrock => &["authorization"],
        Api::Anthropic => &["x-api-key", "anthropic-version"],
        Api::OpenAi => &[],
    };
    refuse(needed.iter().any(|name| !headers.contains_key(*name)), "a required header is missing")?;
    refuse(prompt.model.is_empty(), "no model is named")?;
    if prompt.api != Api::OpenAi {
        parameters(prompt)?;
    }
    blocks(prompt)?;
    messages(prompt)?;
    cache_points(prompt)
}

fn refuse(broken: bool, why: &str) -> Result<(), String> {
    if broken { Err(why.into()) } else { Ok(()) }
}

fn parameters(prompt: &Prompt) -> Result<(), String> {
    let model = models::traits(&prompt.model);
    let sent = |paths: &[&str]| paths.iter().any(|path| prompt.body.pointer(path).is_some());
    refuse(prompt.api == Api::Anthropic && !sent(&["/max_tokens"]), "max_tokens is required")?;

    let temperature = sent(&["/inferenceConfig/temperature", "/temperature"]);
    let top_p = sent(&["/inferenceConfig/topP", "/top_p"]);
    let takes_one = matches!(model.version, 45 | 46);
    refuse(if takes_one { temperature && top_p } else { temperature || top_p }, "the sampling parameters are refused")?;

    let (thinking, effort) = prompt.thinking();
    let is_budgeted = !thinking["budget_tokens"].is_null();
    let is_adaptive = thinking["type"] == "adaptive";
    let is_other = !thinking.is_null() && (is_budgeted || !is_adaptive);
    refuse(model.version >= 47 && is_other, "this model takes only adaptive thinking")?;
    refuse(
        model.version < 46 && (is_adaptive || !effort.is_null()),
        "this model takes no adaptive thinking or effort",
    )?;
    let is_level = matches!(effort.as_str(), Some("low" | "medium" | "high" | "xhigh" | "max"));
    refuse(!effort.is_null() && !is_level, "unknown effort")?;

    let is_forced = sent(&["/toolConfig/toolChoice/any", "/toolConfig/toolChoice/tool"])
        || matches!(prompt.body["tool_choice"]["type"].as_str(), Some("any" | "tool"));
    refuse(is_forced && (model.always_thinks || is_budgeted), "a tool choice cannot be forced")?;
    refuse(sent(&["/toolConfig/toolChoice/none"]), "there is no tool choice named none")?;
    refuse(model.version >= 47 && sent(&["/outputConfig/textFormat"]), "this model takes no text format")?;
    let is_strict = prompt.kinds().any(|kind| matches!(kind, Kind::Tool { strict: true, .. }));
    refuse(model.version >= 47 && is_strict, "this model takes no strict tools")
}

fn blocks(prompt: &Prompt) -> Result<(), String> {
    let is_bad_name = |name: &str| {
        !(1..=64).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let mut tools = Vec::new();
    for kind in prompt.kinds() {
        match kind {
            Kind::Tool { name, schema, .. } => {
                refuse(is_bad_name(name) || tools.contains(&name), "a tool's name is invalid or repeated")?;
                refuse(schema["type"] != "object", "a tool's schema must be of type object")?;
                tools.push(name);
            }
            Kind::Text(text) => refuse(text.trim().is_empty(), "a text block is blank")?,
            Kind::Call { name, input, .. } => {
                refuse(tools.is_empty(), "tool blocks need a tool configuration")?;
                refuse(is_bad_name(name) || !input.is_object(), "a tool call's name or input is invalid")?;
            }
            Kind::Result { text, is_error, .. } => refuse(*is_error && text.is_empty(), "an error result is empty")?,
            Kind::Reasoning { .. } => {}
            Kind::Unknown => return Err("a block is of an unknown kind".into()),
        }
    }
    Ok(())
}

fn messages(prompt: &Prompt) -> Result<(), String> {
    let alternate = prompt.roles.iter().zip(["user", "assistant"].iter().cycle()).all(|(role, due)| role == due);
    refuse(!alternate || prompt.roles.len().is_multiple_of(2), "roles must alternate, from user to user")?;
    let mut unanswered = Vec::new();
    for index in 0..prompt.roles.len() {
        let place = Place::Message(index);
        let start = prompt.blocks.iter().position(|block| block.place == place).ok_or("a message is empty")?;
        let kinds: Vec<_> =
            prompt.blocks.iter().filter(|block| block.place == place).map(|block| &block.kind).collect();
        let (mut calls, mut results, mut reasoning) = (Vec::new(), Vec::new(), Vec::new());
        for (position, kind) in kinds.into_iter().enumerate() {
            match kind {
                Kind::Call { id, .. } => calls.push(id),
                Kind::Result { .. } if position != results.len() => return Err("tool results must come first".into()),
                Kind::Result { id, .. } => results.push(id),
                Kind::Reasoning { signature } => reasoning.push(signature.clone()),
                _ => {}
            }
        }
        calls.sort();
        results.sort();
        refuse(calls.windows(2).any(|pair| pair[0] == pair[1]), "tool call ids must be unique")?;
        refuse(results != unanswered, "each tool call needs exactly one result, in the next message")?;
        if !reasoning.is_empty() || calls.iter().any(|id| id.ends_with(REASONED)) {
            let whole = [prompt.signature(start), REDACTED.into()];
            refuse(reasoning != whole, "reasoning must come back whole, after an unchanged history")?;
        }
        unanswered = calls;
    }
    Ok(())
}

fn cache_points(prompt: &Prompt) -> Result<(), String> {
    refuse(prompt.cache_points.len() > 4, "at most 4 cache points are allowed")?;
    let follows_content =
        |&point: &usize| point > 0 && !matches!(prompt.blocks[point - 1].kind, Kind::Reasoning { .. });
    refuse(!prompt.cache_points.iter().all(follows_content), "a cache point follows reasoning, or nothing")
}
