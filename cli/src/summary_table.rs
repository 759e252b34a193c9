//! For a Shadow with no table: the item's state lives in a capped block at the end of its summary comment.

use std::{
    io::{Read, Write},
    sync::Arc,
};

use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use shadow_domain::{
    Item, Repo, Result,
    github::{Comment, Writer},
    messages::{MAX_SUMMARY_CHARS, STATE_BLOCK},
    state::{ItemState, MAX_STATE_BYTES},
    store::{self, Record, Table},
};

const MAX_BLOCK_CHARS: usize = 65_000 - MAX_SUMMARY_CHARS;

/// Every other record stays in `rest`.
pub struct SummaryTable {
    rest: Arc<dyn Table>,
    github: Arc<dyn Writer>,
    key: String,
    number: u64,
    /// The summary's first line.
    marker: String,
}

impl SummaryTable {
    pub async fn open(
        rest: Arc<dyn Table>,
        github: Arc<dyn Writer>,
        repo: &Repo,
        number: u64,
        marker: String,
    ) -> Result<Self> {
        let table = Self { rest, github, key: ItemState::key(repo, &Item::Number(number)), number, marker };
        // A block that somebody has edited past reading costs one full review.
        let body = table.summary().await?.and_then(|summary| unpack(&summary.body));
        if let Some(body) = body.filter(|body| store::decode::<ItemState>(&table.key, body).is_ok()) {
            table.rest.put(&table.key, 0, body, None).await?;
        }
        Ok(table)
    }

    async fn summary(&self) -> Result<Option<Comment>> {
        let actor = self.github.actor().await?;
        let own = |comment: &Comment| {
            comment.author.login.eq_ignore_ascii_case(&actor) && comment.body.lines().next() == Some(&self.marker)
        };
        Ok(self.github.comments(self.number).await?.into_iter().find(own))
    }
}

#[async_trait]
impl Table for SummaryTable {
    async fn get(&self, key: &str) -> Result<Option<Record>> {
        self.rest.get(key).await
    }

    async fn put(&self, key: &str, seen: u64, body: String, expires: Option<i64>) -> Result<bool> {
        if key == self.key
            && let Some(summary) = self.summary().await?
        {
            let mut state: ItemState = store::decode(key, &body)?;
            state.applied = None;
            let text = summary.body.rsplit_once(STATE_BLOCK).map_or(summary.body.as_str(), |(text, _)| text);
            let body = format!("{text}{STATE_BLOCK}{} -->", capped(state));
            if body != summary.body {
                self.github.edit_comment(summary.id, &body).await?;
            }
        }
        self.rest.put(key, seen, body, expires).await
    }
}

fn capped(mut state: ItemState) -> String {
    loop {
        let json = store::encode(&state);
        let mut packer = DeflateEncoder::new(Vec::new(), Compression::best());
        let packed =
            packer.write_all(json.as_bytes()).and_then(|()| packer.finish()).expect("writing to memory cannot fail");
        let block = STANDARD.encode(packed);
        if block.len() <= MAX_BLOCK_CHARS {
            return block;
        }
        let before = state.clone();
        state.fit(json.len() * 3 / 4);
        if state == before {
            state = ItemState::default();
        }
    }
}

fn unpack(summary: &str) -> Option<String> {
    let packed = STANDARD.decode(summary.rsplit_once(STATE_BLOCK)?.1.trim_end().strip_suffix(" -->")?).ok()?;
    let mut json = String::new();
    DeflateDecoder::new(packed.as_slice()).take(2 * MAX_STATE_BYTES as u64).read_to_string(&mut json).ok()?;
    Some(json)
}
