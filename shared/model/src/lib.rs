//! The one agent loop, the model providers behind it, their prices, and record and replay.

mod agent;
mod caller;

mod conversation;
mod lookups;
mod provider;
mod providers;

pub use agent::{Agent, Limits};
pub use conversation::{Block, Message, Role, ToolCall};
pub use provider::{CallError, Effort, Provider, Reply, Request, Scan, Stop};
pub use providers::{Anthropic, Bedrock, OpenAi, Recorder, Replay};
use shadow_domain::catalog;
pub use shadow_domain::catalog::{Price, Tokens};
