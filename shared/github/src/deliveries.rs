//! The App's webhook deliveries. GitHub never sends one again by itself.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;
use shadow_domain::{ErrorKind, Result, Tolerate};

use crate::{App, EVENTS, session::encode, transport::Request};

/// The first one included.
const MAX_ATTEMPTS: usize = 3;
/// Below GitHub's limit of 80 writes a minute.
const MAX_REDELIVERIES: usize = 50;
const MAX_PAGES: usize = 30;

#[derive(Deserialize)]
struct Attempt {
    id: u64,
    guid: String,
    event: String,
    action: Option<String>,
    delivered_at: String,
    redelivery: bool,
    status_code: u16,
}

/// One event, with every attempt to deliver it.
#[derive(Debug)]
pub struct Delivery {
    id: u64,
    /// The answer to each attempt, newest first. 0 stands for none.
    pub statuses: Vec<u16>,
}

impl Delivery {
    pub fn arrived(&self) -> bool {
        self.statuses.iter().any(|status| (200..300).contains(status))
    }
}

impl App {
    /// Shadow's [`EVENTS`] first sent at `since` or later, oldest first, as far as the newest 3,000 attempts show them.
    /// An event whose first attempt is out of sight is left out, since its attempts cannot be counted.
    pub async fn deliveries(&self, since: i64) -> Result<Vec<Delivery>> {
        let (mut later, mut deliveries) = (HashMap::<String, Vec<u16>>::new(), Vec::new());
        let mut cursor = String::new();
        'pages: for _ in 0..MAX_PAGES {
            let page = self.send(Request::get(format!("/app/hook/deliveries?per_page=100{cursor}"))).await?;
            for attempt in page.json::<Vec<Attempt>>()? {
                let time: jiff::Timestamp = attempt
                    .delivered_at
                    .parse()
                    .map_err(|error| ErrorKind::Operator.because(format!("GitHub's answer cannot be read: {error}")))?;
                if time.as_second() < since {
                    break 'pages;
                }
                // An App gets check suites without subscribing, and Shadow answers only their "Re-run all checks".
                let is_rerun = attempt.event == "check_suite" && attempt.action.as_deref() == Some("rerequested");
                let statuses = later.entry(attempt.guid).or_default();
                statuses.push(attempt.status_code);
                if !attempt.redelivery && (is_rerun || EVENTS.contains(&attempt.event.as_str())) {
                    deliveries.push(Delivery { id: attempt.id, statuses: std::mem::take(statuses) });
                }
            }
            let Some(next) = page.next_cursor() else { break };
            cursor = format!("&cursor={}", encode(&next));
        }
        deliveries.reverse();
        Ok(deliveries)
    }

    /// Asks again for the deliveries whose every attempt met a status that `passes`, and counts those on their way.
    pub async fn redeliver(&self, since: i64, passes: fn(u16) -> bool) -> Result<usize> {
        let mut deliveries = self.deliveries(since).await?;
        deliveries.retain(|one| one.statuses.len() < MAX_ATTEMPTS && one.statuses.iter().copied().all(passes));
        let mut accepted = 0;
        for delivery in deliveries.iter().take(MAX_REDELIVERIES) {
            let asked = self.send(Request::post(format!("/app/hook/deliveries/{}/attempts", delivery.id), json!({})));
            // One that GitHub no longer holds must not stop the rest.
            accepted += usize::from(asked.await.tolerate(&[ErrorKind::NotFound, ErrorKind::Rejected])?.is_some());
        }
        Ok(accepted)
    }
}
