//! The App's webhook: its address and secret, and the record of deliveries.

use serde_json::{Value, json};

use super::{Answer, Call, Reply};
use crate::registration::Attempt;

pub fn config(call: &mut Call) -> Answer {
    let url = call.world.app.webhook_url.as_ref().ok_or_else(Reply::not_found)?;
    Ok(Reply::json(200, json!({"url": url, "content_type": "json", "insecure_ssl": "0", "secret": "********"})))
}

pub fn configure(call: &mut Call) -> Answer {
    let text = |field: &str| call.body()[field].as_str().map(String::from);
    let (url, secret, app) = (text("url"), text("secret"), &mut call.world.app);
    app.webhook_url = url.or(app.webhook_url.take());
    app.webhook_secret = secret.or(app.webhook_secret.take());
    config(call)
}

/// Newest first. An attempt's id is its place in the record, counted from 1.
pub fn deliveries(call: &mut Call) -> Answer {
    let attempts = &call.world.app.attempts;
    let size = call.request.param("per_page").and_then(|size| size.parse().ok()).unwrap_or(30).min(100);
    let newest = match call.request.param("cursor") {
        None => attempts.len(),
        Some(cursor) => {
            let id = cursor.strip_prefix("v1=").and_then(|id| id.parse().ok());
            id.ok_or_else(|| Reply::error(400, "Invalid cursor"))?
        }
    };
    let render = |id: usize| {
        let Attempt { guid, event, status, at } = &attempts[id - 1];
        let (event, action) = event.split_once('.').expect("an event and its action");
        json!({
            "id": id, "guid": guid, "delivered_at": jiff::Timestamp::from_second(*at).expect("a time").to_string(),
            "redelivery": attempts[..id - 1].iter().any(|earlier| earlier.guid == *guid),
            "duration": 0.2, "status": if *status == 0 { "timed out".into() } else { status.to_string() },
            "status_code": status, "event": event, "action": action,
            "installation_id": 1, "repository_id": 1,
        })
    };
    let mut reply = Reply::json(200, (1..=newest).rev().take(size).map(render).collect::<Value>());
    if newest > size {
        let next = format!("{}{}?per_page={size}&cursor=v1%3D{}", call.world.url, call.request.path, newest - size);
        reply.headers.push(("link".into(), format!("<{next}>; rel=\"next\"")));
    }
    Ok(reply)
}

pub fn redeliver(call: &mut Call) -> Answer {
    let (id, app) = (call.id("delivery_id")? as usize, &mut call.world.app);
    let Attempt { guid, event, .. } = app.attempts.get(id.wrapping_sub(1)).ok_or_else(Reply::not_found)?.clone();
    app.redelivered.push(guid.clone());
    let at = app.attempts.last().map_or(0, |last| last.at);
    app.attempts.push(Attempt { guid, event, status: app.redelivery_status, at });
    Ok(Reply::json(202, json!({})))
}
