//! Each provider translates one wire format. Retries, deadlines and accounting belong to the loop.

mod anthropic;
mod bedrock;
mod document;
mod endpoint;
mod guardrail;
mod openai;
mod replay;

pub use anthropic::Anthropic;
pub use bedrock::Bedrock;
pub use openai::OpenAi;
pub use replay::{Recorder, Replay};
