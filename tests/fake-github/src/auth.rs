//! Who is calling, and what they may do.

use std::{collections::BTreeMap, sync::LazyLock};

use aws_lc_rs::{
    encoding::AsDer,
    rsa::{KeyPair, KeySize},
    signature::KeyPair as _,
};
use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::Value;

use crate::{api::Reply, state::World};

pub const APP_ID: u64 = 4242;
pub const BOT: &str = "shadow[bot]";
pub const TOKEN_USER: &str = "shadow-account";
pub const ACTIONS_BOT: &str = "github-actions[bot]";
pub const ACTIONS_APP_ID: u64 = 15368;

/// A permission's name, and `read` or `write`.
pub type Permissions = BTreeMap<String, String>;

pub struct Key {
    pub pem: String,
    public: DecodingKey,
}

pub static KEY: LazyLock<Key> = LazyLock::new(generate_key);
pub static NEXT_KEY: LazyLock<Key> = LazyLock::new(generate_key);

fn generate_key() -> Key {
    let pair = KeyPair::generate(KeySize::Rsa2048).expect("an RSA key");
    let encoded = BASE64_STANDARD.encode(pair.as_der().expect("PKCS#8").as_ref());
    let lines: Vec<_> = encoded.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    let label = "PRIVATE KEY";
    Key {
        pem: format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n")),
        public: DecodingKey::from_rsa_der(pair.public_key().as_ref()),
    }
}

#[derive(Clone)]
pub struct Token {
    /// Indices into the world's repositories.
    pub repos: Vec<usize>,
    pub permissions: Permissions,
}

pub enum Caller {
    /// The App itself, by its JWT.
    App,
    Installation(Token),
    Person,
    Actions,
}

pub fn personal_token() -> String {
    format!("ghp_{}", "t0Ken9".repeat(6))
}

pub fn actions_token() -> String {
    installation_token(ACTIONS_APP_ID, 0)
}

/// In the long shape, `ghs_APPID_JWT`.
pub fn installation_token(app: u64, serial: usize) -> String {
    let part = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    let claims = format!(r#"{{"iss":"github","aud":"{app}","jti":"{serial:064}"}}"#);
    let signature: Vec<u8> = (0..=255).collect();
    format!("ghs_{app}_{}.{}.{}", part(br#"{"alg":"RS256","typ":"JWT"}"#), part(claims.as_bytes()), part(&signature))
}

pub fn covers(held: &Permissions, permission: &str, level: &str) -> bool {
    held.get(permission).is_some_and(|held| held == "write" || held == level)
}

impl Caller {
    pub fn identify(world: &World, authorization: &str) -> Result<Self, Reply> {
        let Some(("Bearer" | "bearer" | "token", token)) = authorization.split_once(' ') else {
            return Err(Reply::error(401, "Requires authentication"));
        };
        match world.tokens.get(token) {
            Some(issued) => Ok(Self::Installation(issued.clone())),
            None if token == personal_token() => Ok(Self::Person),
            None if token == actions_token() => Ok(Self::Actions),
            None if token.starts_with("ey") && is_app_jwt(token, world.app.key()) => Ok(Self::App),
            None => Err(Reply::error(401, "Bad credentials")),
        }
    }

    pub fn login(&self) -> &'static str {
        match self {
            Self::App | Self::Installation(_) => BOT,
            Self::Person => TOKEN_USER,
            Self::Actions => ACTIONS_BOT,
        }
    }

    pub fn sees(&self, repo: usize) -> bool {
        !matches!(self, Self::Installation(token) if !token.repos.contains(&repo))
    }

    pub fn may(&self, grant: &Permissions, permission: &str, level: &str) -> bool {
        match self {
            Self::App => false,
            Self::Installation(_) if permission == "metadata" => true,
            Self::Installation(token) => [grant, &token.permissions].iter().all(|held| covers(held, permission, level)),
            Self::Person => (permission, level) != ("checks", "write"),
            Self::Actions => true,
        }
    }
}

fn is_app_jwt(token: &str, key: &Key) -> bool {
    let mut validation = Validation::new(Algorithm::RS256);
    validation.leeway = 0;
    let Ok(jwt) = jsonwebtoken::decode::<Value>(token, &key.public, &validation) else { return false };
    let (claims, now) = (jwt.claims, jiff::Timestamp::now().as_second());
    claims["iss"].to_string().trim_matches('"') == APP_ID.to_string()
        && claims["iat"].as_i64().is_some_and(|issued| issued <= now)
        && claims["exp"].as_i64().is_some_and(|expires| expires <= now + 600)
}
