//! Holds a job to its budget. The counts are kept in the store, so a restart resets none of them.

use std::fmt::Display;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::budget::{Amount, Budget, Pricing};
use super::error::ModelError;
use super::spending::{DailySpending, JobUsage};
use crate::clock;
use crate::outcome::Spend;
use crate::store::{Batch, Store};

/// Counts the time, iterations, dollars and tokens of one job, and refuses to pass a limit.
pub struct Meter {
    pub budget: Budget,
    job_limit: Amount,
    day_limit: Amount,
    store: Store,
    started: Instant,
    job: Mutex<JobState>,
}

#[derive(Default)]
struct JobState {
    /// The skill that is being repaired, if the job is a repair.
    repaired_skill: Option<String>,

    /// The usage of the whole job. Its `elapsed_ms` is only the time that had passed before this
    /// process took the job over.
    usage: JobUsage,

    /// What this process has spent on the job.
    spend: Spend,
}

impl Meter {
    /// Starts the clock of a job.
    pub fn new(budget: &Budget, pricing: Pricing, store: &Store) -> Self {
        Self {
            budget: budget.clone(),
            job_limit: budget.job_limit(pricing),
            day_limit: budget.day_limit(pricing),
            store: store.clone(),
            started: Instant::now(),
            job: Mutex::default(),
        }
    }

    /// Counts the job as one of today's repairs of a skill, or takes over an interrupted repair.
    pub async fn begin_repair(&self, skill: &str) -> Result<(), ModelError> {
        let max_repairs = self.budget.repairs_per_day;
        let usage = self
            .update_today(|day| {
                if !day.open_repairs.contains_key(skill) {
                    let repairs = day.repairs.entry(skill.to_owned()).or_default();
                    if *repairs >= max_repairs {
                        return Err(over_budget("repairs_per_day", max_repairs));
                    }
                    *repairs += 1;
                }
                Ok(*day.open_repairs.entry(skill.to_owned()).or_default())
            })
            .await?;

        let mut job = self.job.lock();
        job.repaired_skill = Some(skill.to_owned());
        job.usage = usage;
        Ok(())
    }

    /// Closes the repair, so that the skill's next one starts with a fresh budget.
    pub async fn end_repair(&self) -> Result<(), ModelError> {
        let Some(skill) = self.job.lock().repaired_skill.take() else {
            return Ok(());
        };
        self.update_today(|day| {
            day.open_repairs.remove(&skill);
            Ok(())
        })
        .await
    }

    /// Counts an iteration, or fails if none is left.
    pub fn begin_iteration(&self) -> Result<(), ModelError> {
        self.check_iterations()?;
        self.job.lock().usage.iterations += 1;
        Ok(())
    }

    /// Fails if no further iteration may begin.
    pub fn check_iterations(&self) -> Result<(), ModelError> {
        if self.usage().iterations >= self.budget.iterations {
            return Err(over_budget("iterations", self.budget.iterations));
        }
        Ok(())
    }

    pub fn time_left(&self) -> Duration {
        self.budget.time.0.saturating_sub(self.elapsed())
    }

    /// Fails if the job's time is up.
    pub fn check_time(&self) -> Result<(), ModelError> {
        if self.time_left().is_zero() {
            return Err(over_budget("time", self.budget.time));
        }
        Ok(())
    }

    /// Returns what this process has spent on the job.
    pub fn spend(&self) -> Spend {
        self.job.lock().spend.clone()
    }

    /// Counts what another program has spent on the job.
    pub async fn add_spend(&self, spend: &Spend) -> Result<(), ModelError> {
        self.settle(Amount::default(), spend).await
    }

    /// Fails if the job, or the day, has spent more than it may.
    pub async fn check_spend(&self) -> Result<(), ModelError> {
        let smallest = Amount {
            usd: f64::MIN_POSITIVE,
            tokens: 0,
        };
        self.reserve(smallest).await
    }

    /// Charges the most that a call could cost, unless that would pass a limit.
    pub(super) async fn reserve(&self, amount: Amount) -> Result<(), ModelError> {
        self.check_time()?;

        let usage = self.usage();
        if usage.usd + amount.usd > self.job_limit.usd {
            return Err(over_budget("usd", self.job_limit.usd));
        }
        if usage.tokens + amount.tokens > self.job_limit.tokens {
            return Err(over_budget("tokens", self.job_limit.tokens));
        }

        self.charge(amount, |day| {
            // A call that costs nothing may go ahead even when the day's dollars are spent.
            if amount.usd != 0.0 && day.usd > self.day_limit.usd {
                return Err(over_budget("usd_per_day", self.day_limit.usd));
            }
            if day.tokens > self.day_limit.tokens {
                return Err(over_budget("tokens_per_day", self.day_limit.tokens));
            }
            Ok(())
        })
        .await
    }

    /// Replaces a reservation with what the call cost.
    ///
    /// If the server did not count the call's tokens, the reserved tokens stay charged.
    pub(super) async fn settle(&self, reserved: Amount, spend: &Spend) -> Result<(), ModelError> {
        self.job.lock().spend.add(spend);

        let is_uncounted = spend.calls > 0 && spend.input_tokens == 0;
        let used_tokens = if is_uncounted {
            reserved.tokens
        } else {
            (spend.input_tokens + spend.output_tokens).cast_signed()
        };
        let correction = Amount {
            usd: spend.usd.unwrap_or(0.0) - reserved.usd,
            tokens: used_tokens - reserved.tokens,
        };
        self.charge(correction, |_| Ok(())).await
    }

    /// Adds an amount to the day and to the job, unless `check` rejects the day's new totals.
    async fn charge(
        &self,
        amount: Amount,
        check: impl Fn(&DailySpending) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        // A repair's usage is stored with each charge, in case the process is interrupted.
        let repaired_skill = self.job.lock().repaired_skill.clone();
        let mut stored_usage = self.usage();
        stored_usage.charge(amount);
        stored_usage.elapsed_ms = clock::millis(self.elapsed());

        self.update_today(|day| {
            day.usd = (day.usd + amount.usd).max(0.0);
            day.tokens = (day.tokens + amount.tokens).max(0);
            if let Some(skill) = &repaired_skill {
                day.open_repairs.insert(skill.clone(), stored_usage);
            }
            check(day)
        })
        .await?;

        self.job.lock().usage.charge(amount);
        Ok(())
    }

    /// Applies a change to today's record, and starts over if another writer got there first.
    /// Nothing is stored if the change fails.
    async fn update_today<T>(
        &self,
        change: impl Fn(&mut DailySpending) -> Result<T, ModelError>,
    ) -> Result<T, ModelError> {
        let prepare = || async {
            let today = clock::today().to_string();
            let mut day = self.store.get_or_default::<DailySpending>(&today).await?;
            let result = change(&mut day.value)?;

            let mut batch = Batch::default();
            batch.replace(&day);
            Ok((batch, result))
        };
        self.store.transact(prepare).await
    }

    fn elapsed(&self) -> Duration {
        self.started.elapsed() + Duration::from_millis(self.usage().elapsed_ms)
    }

    fn usage(&self) -> JobUsage {
        self.job.lock().usage
    }
}

fn over_budget(key: &str, limit: impl Display) -> ModelError {
    ModelError::OverBudget(format!("{key}: {limit}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Located;
    use crate::model::settings::Dollars;
    use crate::store::StateDir;

    fn dollars(usd: f64) -> Amount {
        Amount { usd, tokens: 0 }
    }

    #[track_caller]
    fn assert_over_budget(result: Result<(), ModelError>, limit: &str) {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(limit), "{message}");
    }

    #[tokio::test]
    async fn an_interrupted_repair_continues_from_what_it_had_spent() {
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

        let interrupted = Meter::new(&budget, Pricing::Known, &store);
        interrupted.begin_repair("job").await.unwrap();
        interrupted.begin_iteration().unwrap();
        interrupted.reserve(dollars(0.75)).await.unwrap();

        let resumed = Meter::new(&budget, Pricing::Known, &store);
        resumed.begin_repair("job").await.unwrap();
        resumed.begin_iteration().unwrap();
        assert_over_budget(resumed.begin_iteration(), "`iterations: 2`");
        assert_over_budget(resumed.reserve(dollars(0.5)).await, "`usd: 1`");
        resumed.end_repair().await.unwrap();

        let third = Meter::new(&budget, Pricing::Known, &store);
        assert_over_budget(third.begin_repair("job").await, "`repairs_per_day: 1`");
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
        let new_job = |pricing| Meter::new(&Budget::default(), pricing, &store);

        let job = new_job(Pricing::Unknown);
        job.reserve(call).await.unwrap();
        assert_over_budget(job.reserve(call).await, "`tokens: 2000000`");

        for _ in 0..4 {
            new_job(Pricing::Unknown).reserve(call).await.unwrap();
        }
        let sixth = new_job(Pricing::Unknown).reserve(call).await;
        assert_over_budget(sixth, "`tokens_per_day: ");

        new_job(Pricing::Known).reserve(call).await.unwrap();
    }
}
