//! A fault at every outside call of every stage, by seeded schedule.
//!
//! Each scenario first runs undisturbed, which lists its calls. Schedules then take those calls in turn, and add up
//! to two more faults at random. `SHADOW_TEST_CASES` tries more schedules, and `SHADOW_TEST_SCHEDULE` just one.

mod chaos;
mod hard_cases;
mod promises;
mod scenarios;
mod storm;
mod struck;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::{AtomicUsize, Ordering},
};

use chaos::{Blow, Service, Site, Spread, Strike};
use promises::{Fate, Item};
use scenarios::Scenario;
use shadow_domain::digest;
use storm::Storm;

const BLOWS: [Blow; 6] = [
    Blow::Refusal,
    Blow::Error,
    Blow::Throttle,
    Blow::Timeout,
    Blow::Crash { retried: true },
    Blow::Crash { retried: false },
];
const SPREADS: [Spread; 4] = [Spread::Once, Spread::Once, Spread::Call, Spread::Service];
const UPKEEP_ROUNDS: usize = 6;
/// A schedule spends much of its time waiting for the fakes.
const WORKERS: usize = 6;

struct Played {
    /// The promise that was broken, if one was.
    fate: Result<Fate, String>,
    seen: Vec<Site>,
    landed: Vec<Strike>,
}

fn play(scenario: Scenario, strikes: Vec<Strike>) -> Played {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let storm = Storm::new().await;
        storm.chaos.weather().waiting = strikes;
        let item = Item { number: scenario.play(&storm).await, storm: &storm, scenario };
        let mut fate = item.fate().await;
        for round in 0..UPKEEP_ROUNDS {
            if fate == Ok(Fate::Pending) || (round == 0 && fate.is_ok()) {
                storm.keep_up().await;
                fate = item.fate().await;
            }
        }
        let weather = std::mem::take(&mut *storm.chaos.weather());
        let fate = fate.and_then(|fate| match fate {
            Fate::Pending => Err("upkeep never finished the work".into()),
            Fate::VisiblyFailed if weather.landed.iter().all(passes) => Err("a passing fault was not overcome".into()),
            fate => Ok(fate),
        });
        let shown = |broken| format!("{broken}\n{:#?}\n{:#?}", item.words(), storm.repo.all_check_runs());
        Played { fate: fate.map_err(shown), seen: weather.seen, landed: weather.landed }
    })
}

/// Whether retries and upkeep must get over it. With the table down, the reason for a failure cannot be kept.
fn passes(strike: &Strike) -> bool {
    !matches!(strike.blow, Blow::Refusal | Blow::Crash { retried: false })
        && (strike.site.service != Service::Table || strike.spread == Spread::Once)
}

fn schedule(seed: usize, sites: &[(Scenario, Site)]) -> (Scenario, Vec<Strike>) {
    let roll = |what: &str, sides: usize| digest::number(&[format!("{seed} {what}")]) as usize % sides;
    let (scenario, first) = sites[seed % sites.len()].clone();
    let own: Vec<&Site> = sites.iter().filter(|(of, _)| *of == scenario).map(|(_, site)| site).collect();
    let others = (0..roll("others", 3)).map(|index| own[roll(&format!("site {index}"), own.len())].clone());
    let strike = |(index, site): (usize, Site)| {
        let blow = BLOWS[roll(&format!("blow {index}"), BLOWS.len())];
        let spread = SPREADS[roll(&format!("spread {index}"), SPREADS.len())];
        Strike { site, blow, spread: if matches!(blow, Blow::Crash { .. }) { Spread::Once } else { spread } }
    };
    (scenario, [first].into_iter().chain(others).enumerate().map(strike).collect())
}

fn in_parallel<J: Sync, T: Send>(jobs: &[J], work: impl Fn(&J) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let taken = std::iter::from_fn(|| jobs.get(next.fetch_add(1, Ordering::Relaxed)));
        taken.map(&work).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..WORKERS).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

#[test]
fn nothing_is_posted_twice_lost_silently_or_shown_as_clean() {
    let mut sites = in_parallel(&Scenario::ALL, |&scenario| {
        let calm = play(scenario, Vec::new());
        assert_eq!(calm.fate.unwrap_or_else(|broken| panic!("{scenario:?}: {broken}")), Fate::Done);
        calm.seen.into_iter().map(|site| (scenario, site)).collect::<Vec<_>>()
    })
    .concat();
    sites.sort_by_cached_key(|site| digest::number(&[format!("{site:?}")]));
    assert_eq!(sites.iter().map(|(_, site)| site.service).collect::<BTreeSet<_>>().len(), 8, "every service is called");

    let number = |name| std::env::var(name).ok().map(|number| number.parse::<usize>().unwrap());
    let seeds = number("SHADOW_TEST_SCHEDULE").map_or(0..number("SHADOW_TEST_CASES").unwrap_or(24), |one| one..one + 1);
    let results = in_parallel(&seeds.collect::<Vec<_>>(), |&seed| {
        let (scenario, strikes) = schedule(seed, &sites);
        let played = play(scenario, strikes);
        eprintln!(
            "schedule {seed}, {scenario:?}, {:?}: {}",
            played.landed,
            match &played.fate {
                Ok(fate) => format!("{fate:?}"),
                Err(broken) => format!("BROKEN: {broken}"),
            }
        );
        (scenario, played)
    });

    let mut fates = BTreeMap::new();
    results.iter().for_each(|(_, played)| *fates.entry(played.fate.clone().ok()).or_insert(0) += 1);
    let landed =
        results.iter().flat_map(|(scenario, played)| played.landed.iter().map(move |it| (*scenario, &it.site)));
    let landed: Vec<_> = landed.collect();
    let struck = sites.iter().filter(|(scenario, site)| landed.contains(&(*scenario, site))).count();
    eprintln!("{} faults at {struck} of {} calls: {fates:?}", landed.len(), sites.len());
    assert_eq!(fates.get(&None), None, "schedules that broke a promise");
}
