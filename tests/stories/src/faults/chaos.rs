//! Names every outside call, and decides which ones go wrong.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard},
};

use shadow_domain::{Error, ErrorKind};

/// The `nth` time that a stage makes one kind of call.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub stage: String,
    pub service: Service,
    pub call: String,
    pub nth: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    Table,
    Bucket,
    Secrets,
    Executions,
    GitHub,
    Model,
    Guardrail,
    Slack,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Blow {
    /// The call has no effect, and trying again would not help.
    Refusal,
    /// The call has no effect.
    Error,
    Throttle,
    /// The call takes effect, and its answer is lost.
    Timeout,
    /// The call takes effect, and the function dies. The state machine runs it again only after some such errors.
    Crash {
        retried: bool,
    },
}

/// What else goes wrong after the first blow.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spread {
    Once,
    /// The same kind of call, until the outage ends.
    Call,
    /// Every call to the service, until the outage ends.
    Service,
}

#[derive(Debug, Clone)]
pub struct Strike {
    pub site: Site,
    pub blow: Blow,
    pub spread: Spread,
}

#[derive(Default)]
pub struct Chaos(Mutex<Weather>);

#[derive(Default)]
pub struct Weather {
    pub armed: bool,
    pub stage: String,
    pub waiting: Vec<Strike>,
    pub landed: Vec<Strike>,
    pub outages: Vec<Strike>,
    pub seen: Vec<Site>,
    /// The error with which the running function is about to die.
    pub crash: Option<Error>,
    counts: BTreeMap<(String, Service, String), usize>,
}

impl Chaos {
    pub fn weather(&self) -> MutexGuard<'_, Weather> {
        self.0.lock().unwrap()
    }

    /// Asked before each outside call.
    pub fn meet(&self, service: Service, call: &str) -> Option<Blow> {
        let weather = &mut *self.weather();
        if !weather.armed || weather.stage.is_empty() {
            return None;
        }
        let count = weather.counts.entry((weather.stage.clone(), service, call.into())).or_default();
        *count += 1;
        let site = Site { stage: weather.stage.clone(), service, call: call.into(), nth: *count };
        let strike = weather.waiting.iter().find(|strike| strike.site == site).cloned();
        weather.seen.push(site);
        weather.landed.extend(strike.clone());
        weather.outages.extend(strike.clone().filter(|strike| strike.spread != Spread::Once));
        let covers = |outage: &&Strike| {
            outage.site.service == service && (outage.spread == Spread::Service || outage.site.call == call)
        };
        let blow = strike.as_ref().or(weather.outages.iter().find(covers))?.blow;
        if let Blow::Crash { retried } = blow {
            weather.crash = Some(if retried { ErrorKind::Transient } else { ErrorKind::Operator }.because("crashed"));
        }
        Some(blow)
    }
}
