//! One writer at a time for each item.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shadow_domain::{ErrorKind, Result, stages::Run, store::Store};

/// Longer than act can run, so that a lease never ends under its holder.
const LEASE_SECONDS: i64 = 310;
/// Most holders are done in a second or two. After this many waits the state machine does the waiting.
const WAITS: u32 = 20;
const WAIT: Duration = Duration::from_millis(250);

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct Lease {
    holder: String,
    until: i64,
}

/// A retry of the same `action` takes over the lease that its crashed attempt left.
pub(crate) async fn hold<T>(
    store: &Store,
    run: &Run,
    action: &str,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let key = format!("act#lease#{}#{}", run.repo.key(), run.item.key());
    let (holder, keep) = (format!("{}#{action}", run.execution), Some(Duration::from_secs(86_400)));
    let take = |lease: &mut Lease| {
        let now = store.clock.now();
        if lease.until <= now || lease.holder == holder {
            *lease = Lease { holder: holder.clone(), until: now + LEASE_SECONDS };
        }
        lease.holder == holder
    };
    for _ in 0..WAITS {
        if !store.update(&key, keep, take).await? {
            store.clock.sleep(WAIT).await;
            continue;
        }
        let result = work.await;
        let release = |lease: &mut Lease| {
            if lease.holder == holder {
                lease.until = 0;
            }
        };
        if let Err(error) = store.update(&key, keep, release).await {
            tracing::warn!(%error, "the lease was not released, and will run out");
        }
        return result;
    }
    Err(ErrorKind::Busy.because("another execution is writing to this item"))
}
