//! `--model`: code goes only where the user said.

use std::{str::FromStr, sync::Arc};

use shadow_domain::{ErrorKind, Result, settings::Environment};
use shadow_model::{Anthropic, Bedrock, OpenAi, Provider};

#[derive(Debug, Clone, PartialEq)]
pub enum ModelSpec {
    /// Without an id, the models of the settings.
    Bedrock(Option<String>),
    Anthropic(String),
    OpenAi(String),
}

impl FromStr for ModelSpec {
    type Err = String;

    fn from_str(spec: &str) -> Result<Self, String> {
        match spec.split_once(':') {
            None if spec == "bedrock" => Ok(Self::Bedrock(None)),
            Some(("bedrock", id)) if !id.is_empty() => Ok(Self::Bedrock(Some(id.into()))),
            Some(("anthropic", id)) if !id.is_empty() => Ok(Self::Anthropic(id.into())),
            Some(("openai", id)) if !id.is_empty() => Ok(Self::OpenAi(id.into())),
            _ => Err("a model is bedrock, bedrock:ID, anthropic:ID or openai:ID".into()),
        }
    }
}

#[derive(Clone, Default)]
pub struct Model {
    pub provider: Option<Arc<dyn Provider>>,
    /// Replaces every model of the settings.
    pub id: Option<String>,
}

impl Model {
    /// The flag's model, else `SHADOW_MODEL`'s, else none. For Bedrock, `environment` learns the profile's region.
    pub async fn connect(flag: Option<&ModelSpec>, environment: &mut Environment) -> Result<Self> {
        let from_environment = || environment.get("SHADOW_MODEL").map(str::parse).transpose();
        let spec = flag.cloned().map_or_else(from_environment, |spec| Ok(Some(spec)));
        let Some(spec) =
            spec.map_err(|why: String| ErrorKind::Input.because(format!("SHADOW_MODEL is not valid: {why}")))?
        else {
            return Ok(Self::default());
        };
        if !matches!(spec, ModelSpec::Bedrock(_)) {
            environment.set("BOT_REQUIRE_GUARDRAIL", "off");
        }
        let (url, key) = (environment.get("SHADOW_BASE_URL"), environment.get("SHADOW_API_KEY"));
        let (provider, id): (Arc<dyn Provider>, _) = match spec {
            ModelSpec::Bedrock(id) => {
                let config = aws_config::load_from_env().await;
                if let Some(region) = config.region() {
                    environment.set("AWS_REGION", region.as_ref());
                }
                (Arc::new(Bedrock::new(&config)), id)
            }
            _ if url.is_none() && key.is_none() => {
                return Err(ErrorKind::Input.because(
                    "this model needs SHADOW_API_KEY, or SHADOW_BASE_URL for a server of your own (Ollama's is http://localhost:11434/v1)",
                ));
            }
            ModelSpec::Anthropic(id) => (Arc::new(Anthropic::new(url, key.unwrap_or_default())), Some(id)),
            ModelSpec::OpenAi(id) => (Arc::new(OpenAi::new(url, key)), Some(id)),
        };
        Ok(Self { provider: Some(provider), id })
    }
}
