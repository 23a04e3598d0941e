//! What a job has spent, held against the budget. The counts are in the store, so a restart resets none.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::budget::Amount;
use super::{Budget, ModelError};
use crate::clock;
use crate::outcome::Spend;
use crate::store::{Batch, Record, Store, StoreError};

/// Kept under the local date.
#[derive(Default, Serialize, Deserialize)]
pub struct Day {
    usd: f64,
    #[serde(default)]
    tokens: i64,
    repairs: BTreeMap<String, u32>,
    /// Repairs that are under way or were cut off, by skill. The next one goes on from there.
    open: BTreeMap<String, Tab>,
}

impl Record for Day {
    const KIND: &'static str = "spending";
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Tab {
    iterations: usize,
    usd: f64,
    #[serde(default)]
    tokens: i64,
    elapsed_ms: u64,
}

pub struct Meter {
    pub budget: Budget,
    job_limit: Amount,
    day_limit: Amount,
    store: Store,
    started: Instant,
    job: Mutex<Job>,
}

#[derive(Default)]
struct Job {
    repairing: Option<String>,
    /// Its time is what went by before this process took over.
    tab: Tab,
    spend: Spend,
}

impl Meter {
    /// Without `has_prices`, dollars cannot be counted for every model, so the job has a default limit in tokens.
    pub fn start(budget: &Budget, has_prices: bool, store: &Store) -> Self {
        let (job_limit, day_limit) = budget.limits(has_prices);
        Self {
            budget: budget.clone(),
            job_limit,
            day_limit,
            store: store.clone(),
            started: Instant::now(),
            job: Mutex::default(),
        }
    }

    /// Counts the job as one of the day's repairs of a skill, or takes over one that was cut off.
    pub async fn begin_repair(&self, skill: &str) -> Result<(), ModelError> {
        let most = self.budget.repairs_per_day;
        let tab = self.amend(|day| {
            if !day.open.contains_key(skill) {
                let count = day.repairs.entry(skill.to_owned()).or_default();
                within(*count < most, "repairs_per_day", most)?;
                *count += 1;
            }
            Ok(*day.open.entry(skill.to_owned()).or_default())
        });
        let tab = tab.await?;
        let mut job = self.job();
        (job.repairing, job.tab) = (Some(skill.to_owned()), tab);
        Ok(())
    }

    pub async fn end_repair(&self) -> Result<(), ModelError> {
        let Some(skill) = self.job().repairing.take() else {
            return Ok(());
        };
        self.amend(|day| Ok(day.open.remove(&skill)))
            .await
            .map(drop)
    }

    pub fn begin_iteration(&self) -> Result<(), ModelError> {
        self.check_iterations()?;
        self.job().tab.iterations += 1;
        Ok(())
    }

    /// Whether another iteration could begin.
    pub fn check_iterations(&self) -> Result<(), ModelError> {
        within(
            self.job().tab.iterations < self.budget.iterations,
            "iterations",
            self.budget.iterations,
        )
    }

    pub fn time_left(&self) -> Duration {
        self.budget.time.0.saturating_sub(self.elapsed())
    }

    pub fn check_time(&self) -> Result<(), ModelError> {
        within(!self.time_left().is_zero(), "time", self.budget.time)
    }

    /// By this process.
    pub fn spend(&self) -> Spend {
        self.job().spend.clone()
    }

    /// Charges the most that a call could cost, unless that would pass a limit.
    pub(super) async fn set_aside(&self, most: Amount) -> Result<(), ModelError> {
        self.check_time()?;
        let tab = self.job().tab;
        within(
            tab.usd + most.usd <= self.job_limit.usd,
            "usd",
            self.job_limit.usd,
        )?;
        within(
            tab.tokens + most.tokens <= self.job_limit.tokens,
            "tokens",
            self.job_limit.tokens,
        )?;
        self.charge(most, |day| {
            within(
                most.usd == 0.0 || day.usd <= self.day_limit.usd,
                "usd_per_day",
                self.day_limit.usd,
            )?;
            within(
                day.tokens <= self.day_limit.tokens,
                "tokens_per_day",
                self.day_limit.tokens,
            )
        })
        .await
    }

    /// Replaces what was set aside with what the call cost. If the server did not count tokens, they stay charged.
    pub(super) async fn settle(&self, set_aside: Amount, spend: &Spend) -> Result<(), ModelError> {
        self.job().spend.add(spend);
        let is_uncounted = spend.calls > 0 && spend.input_tokens == 0;
        let used = (spend.input_tokens + spend.output_tokens).cast_signed();
        let correction = Amount {
            usd: spend.usd.unwrap_or(0.0) - set_aside.usd,
            tokens: if is_uncounted {
                0
            } else {
                used - set_aside.tokens
            },
        };
        self.charge(correction, |_| Ok(())).await
    }

    async fn charge(
        &self,
        amount: Amount,
        check: impl Fn(&Day) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let elapsed_ms = clock::millis(self.elapsed());
        let charged = |tab: Tab| Tab {
            usd: tab.usd + amount.usd,
            tokens: tab.tokens + amount.tokens,
            ..tab
        };
        let open = {
            let job = self.job();
            job.repairing.clone().map(|skill| {
                (
                    skill,
                    Tab {
                        elapsed_ms,
                        ..charged(job.tab)
                    },
                )
            })
        };
        self.amend(|day| {
            day.usd = (day.usd + amount.usd).max(0.0);
            day.tokens = (day.tokens + amount.tokens).max(0);
            day.open.extend(open.clone());
            check(day)
        })
        .await?;

        let mut job = self.job();
        job.tab = charged(job.tab);
        Ok(())
    }

    /// Changes today's record, unless the change fails.
    async fn amend<T>(
        &self,
        change: impl Fn(&mut Day) -> Result<T, ModelError>,
    ) -> Result<T, ModelError> {
        loop {
            let mut day = self
                .store
                .get_or_default::<Day>(&clock::today().to_string())
                .await?;
            let (changed, mut batch) = (change(&mut day.value)?, Batch::default());
            batch.replace(&day);
            match self.store.commit(batch).await {
                Err(StoreError::Conflict(_)) => {}
                done => return Ok(done.map(|()| changed)?),
            }
        }
    }

    fn elapsed(&self) -> Duration {
        self.started.elapsed() + Duration::from_millis(self.job().tab.elapsed_ms)
    }

    fn job(&self) -> MutexGuard<'_, Job> {
        self.job.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub async fn forget_spending(
    store: &Store,
    batch: &mut Batch,
    before: NaiveDate,
) -> Result<(), StoreError> {
    let days = store.all::<Day>().await?;
    days.iter()
        .filter(|day| day.id < before.to_string())
        .for_each(|day| batch.delete::<Day>(&day.id));
    Ok(())
}

fn within(holds: bool, key: &str, limit: impl std::fmt::Display) -> Result<(), ModelError> {
    holds
        .then_some(())
        .ok_or_else(|| ModelError::Spent(format!("{key}: {limit}")))
}

#[cfg(test)]
mod tests {
    use super::super::settings::Dollars;
    use super::*;
    use crate::diagnostic::Located;
    use crate::store::StateDir;

    #[tokio::test]
    async fn a_repair_that_was_cut_off_goes_on_from_what_it_had_spent() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&StateDir::of(folder.path()));
        let budget = Budget {
            iterations: 2,
            usd: Some(Located {
                value: Dollars(1.0),
                span: 0..0,
            }),
            repairs_per_day: 1,
            ..Budget::default()
        };
        let cut_off = Meter::start(&budget, true, &store);
        cut_off.begin_repair("job").await.unwrap();
        cut_off.begin_iteration().unwrap();
        cut_off
            .set_aside(Amount {
                usd: 0.75,
                tokens: 0,
            })
            .await
            .unwrap();

        let next = Meter::start(&budget, true, &store);
        next.begin_repair("job").await.unwrap();
        next.begin_iteration().unwrap();
        assert!(
            next.begin_iteration()
                .unwrap_err()
                .to_string()
                .contains("`iterations: 2`")
        );
        assert!(
            next.set_aside(Amount {
                usd: 0.5,
                tokens: 0
            })
            .await
            .unwrap_err()
            .to_string()
            .contains("`usd: 1`")
        );
        next.end_repair().await.unwrap();

        let third = Meter::start(&budget, true, &store);
        assert!(
            third
                .begin_repair("job")
                .await
                .unwrap_err()
                .to_string()
                .contains("`repairs_per_day: 1`")
        );
        third.begin_repair("another").await.unwrap();
    }

    #[tokio::test]
    async fn a_model_with_no_price_is_limited_in_tokens() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&StateDir::of(folder.path()));
        let call = Amount {
            usd: 0.0,
            tokens: 1_900_000,
        };
        let start = |has_prices| Meter::start(&Budget::default(), has_prices, &store);

        let job = start(false);
        job.set_aside(call).await.unwrap();
        assert!(
            job.set_aside(call)
                .await
                .unwrap_err()
                .to_string()
                .contains("`tokens: 2000000`")
        );
        for _ in 0..4 {
            start(false).set_aside(call).await.unwrap();
        }
        assert!(
            start(false)
                .set_aside(call)
                .await
                .unwrap_err()
                .to_string()
                .contains("`tokens_per_day: ")
        );
        start(true).set_aside(call).await.unwrap();
    }
}
