//! The search itself, and the cutting down of what it finds.

use std::collections::HashSet;

use indexmap::IndexSet;
use tokio::time::Instant;

use super::edits::EDITS;
use super::scene::Scene;
use crate::outcome::Cause;
use crate::repair::Patient;
use crate::repair::draft::{Draft, Link, same_steps};
use crate::repair::lab::{Rejection, TrialRunner};
use crate::repair::trial::{Ending, Pace, Trial};

const MOST_CANDIDATES: usize = 40;
/// Edits in a row that get no further, such as a menu inside a menu.
const LONGEST_STALL: usize = 3;
/// What getting one step further is worth. It is more than a plain edit costs, so a candidate that keeps mending goes first.
const WORTH_OF_A_STEP: f64 = 1.6;
const MOST_REASONS: usize = 4;

#[derive(Default)]
struct Node {
    draft: Draft,
    /// How many old steps its parent got past, over all cases.
    progress: usize,
    stall: usize,
    /// A second look at a page that had nothing to offer, in case it was only slow.
    is_patient: bool,
}

/// The furthest that any candidate got, and what was ruled out there.
#[derive(Default)]
struct Account {
    progress: usize,
    mended: Vec<String>,
    stuck: String,
    ruled_out: IndexSet<String>,
    /// A step of the old route is there and broken, which a model must not go around either.
    is_site_bug: bool,
    is_cut_short: bool,
}

/// No further candidate is tried after `until`.
pub async fn search<'a>(
    lab: &TrialRunner<'a>,
    patient: Patient<'a>,
    until: Instant,
) -> Result<Draft, Rejection> {
    let (mut frontier, mut seen, mut account) =
        (vec![Node::default()], HashSet::new(), Account::default());
    let mut live: Option<Trial> = None;
    let mut tried = 0;
    let found = loop {
        let worth = |node: &Node| node.draft.cost() - WORTH_OF_A_STEP * node.progress as f64;
        let best = frontier
            .iter()
            .enumerate()
            .min_by(|(_, a), (_, b)| worth(a).total_cmp(&worth(b)))
            .map(|(at, _)| at);
        account.is_cut_short = best.is_some() && tried > 0 && Instant::now() > until;
        let Some(node) = best
            .filter(|_| tried < MOST_CANDIDATES && !account.is_cut_short)
            .map(|at| frontier.remove(at))
        else {
            break Err(account.explain(patient, tried));
        };
        let links = node.draft.links(patient.skill);
        if !seen.insert(
            links
                .iter()
                .map(|link| link.step().describe())
                .collect::<Vec<_>>(),
        ) && !node.is_patient
        {
            continue;
        }
        tried += usize::from(!node.is_patient);
        let pace = if node.is_patient {
            Pace::Preview
        } else {
            Pace::Probe
        };
        (lab.progress)(
            &node
                .draft
                .0
                .last()
                .map_or("searching: following the old route".into(), |last| {
                    format!("trying: {}", last.why)
                }),
        );
        let (at, hitch, message, trial) = match (
            probe(lab, patient, &links, pace, &mut live).await,
            &mut live,
        ) {
            (Ok(Ending::Stuck { at, hitch, message }), Some(trial)) => (at, hitch, message, trial),
            // Nothing can be learned now, by a model either.
            (Ok(Ending::Rejected(why)), Some(trial))
                if trial.met_an_outage && node.draft.0.is_empty() =>
            {
                break Err(Rejection {
                    cause: Some(Cause::SiteDown),
                    ..Rejection::outright(why)
                });
            }
            (Ok(Ending::Rejected(why)), _) => {
                account.ruled_out.insert(why);
                continue;
            }
            (Err(declined), _) => break Err(declined),
            _ if node.draft.0.is_empty() => {
                break Err(Rejection::recovered());
            }
            _ => break Ok(node.draft),
        };
        tracing::debug!("stuck: {message}");
        let progress = trial.number * patient.skill.steps.len()
            + links[..at]
                .iter()
                .filter(|link| link.origin.is_some())
                .count();
        let stall = if progress > node.progress {
            0
        } else {
            node.stall + usize::from(tried > 1 && !node.is_patient)
        };
        if progress > account.progress || tried == 1 {
            let mended = node
                .draft
                .0
                .iter()
                .map(|amendment| amendment.why.clone())
                .collect();
            account = Account {
                progress,
                mended,
                stuck: message,
                ..Account::default()
            };
        }
        if stall < LONGEST_STALL {
            let scene = Scene::look(trial, &links, at, hitch, stall).await;
            account.is_site_bug |= progress == account.progress
                && scene.site_bug().is_some()
                && scene.last_action().is_some_and(|last| !last.link.changed);
            let suggestions = scene.suggestions(&EDITS).await;
            if suggestions.is_empty()
                && scene.is_missing()
                && !node.is_patient
                && progress == account.progress
            {
                frontier.push(Node {
                    draft: node.draft.clone(),
                    progress,
                    stall: node.stall,
                    is_patient: true,
                });
            }
            for amendment in suggestions {
                tracing::debug!("suggested at {:.1}: {}", amendment.cost, amendment.why);
                frontier.push(Node {
                    draft: node.draft.with(amendment),
                    progress,
                    stall,
                    is_patient: false,
                });
            }
            account.ruled_out.extend(
                scene
                    .into_notes()
                    .into_iter()
                    .filter(|_| progress == account.progress),
            );
        }
    };
    if let Some(trial) = live {
        lab.finish(trial, found.is_ok()).await;
    }
    found
}

/// Runs each case in turn, carrying on in the live trial where it can. The trial that stuck is left in `live`.
async fn probe<'a>(
    lab: &TrialRunner<'a>,
    patient: Patient<'a>,
    links: &[Link],
    pace: Pace,
    live: &mut Option<Trial<'a>>,
) -> Result<Ending, Rejection> {
    let resumed = live
        .as_ref()
        .filter(|trial| trial.can_carry_on(links))
        .map(|trial| trial.number);
    // The proof alone runs the holdouts.
    let others =
        (0..patient.skill.contract().checked_cases().len()).filter(|case| Some(*case) != resumed);
    let mut ending = Ending::Rejected(String::new());
    for case in resumed.into_iter().chain(others) {
        let mut trial = match live.take() {
            Some(trial) if Some(case) == resumed => trial,
            earlier => {
                if let Some(trial) = earlier {
                    lab.finish(trial, matches!(ending, Ending::Passed(_))).await;
                }
                lab.start(patient, case).await?
            }
        };
        let followed = trial.follow(links, pace).await;
        *live = Some(trial);
        ending = followed?;
        if !matches!(ending, Ending::Passed(_)) {
            break;
        }
    }
    Ok(ending)
}

/// Takes back each of the first `doubtful` amendments that the route passes without.
pub async fn cut_down<'a>(
    lab: &TrialRunner<'a>,
    patient: Patient<'a>,
    mut draft: Draft,
    doubtful: usize,
) -> Result<Draft, Rejection> {
    for at in (0..doubtful).rev() {
        let (shorter, mut live) = (draft.without(at), None);
        let links = shorter.links(patient.skill);
        if same_steps(&links, &draft.links(patient.skill)) {
            continue;
        }
        (lab.progress)(&format!("checking that it is needed: {}", draft.0[at].why));
        let ending = probe(lab, patient, &links, Pace::Probe, &mut live).await;
        if let Some(trial) = live {
            lab.finish(trial, matches!(ending, Ok(Ending::Passed(_))))
                .await;
        }
        if matches!(ending?, Ending::Passed(_)) {
            draft = shorter;
        }
    }
    Ok(draft)
}

impl Account {
    fn explain(&self, patient: Patient, tried: usize) -> Rejection {
        let sentence = |text: &String| format!("{}.", text.trim_end_matches('.'));
        let mut parts = vec![match tried - 1 {
            0 => "No safe change was found.".to_owned(),
            1 => "It tried 1 change, which did not pass.".to_owned(),
            count => format!("It tried {count} changes, and none passed."),
        }];
        parts.extend(
            self.is_cut_short
                .then(|| "Its share of the budget's `time` ran out.".to_owned()),
        );
        parts.extend(
            (!self.mended.is_empty())
                .then(|| format!("It could mend this much: {}", self.mended.join(" "))),
        );
        parts.extend(
            (!self.stuck.is_empty()).then(|| sentence(&format!("It stops at: {}", self.stuck))),
        );
        parts.extend(self.ruled_out.iter().take(MOST_REASONS).map(sentence));
        parts.extend(
            patient.baseline.is_none().then(|| {
                "With no baseline, only the route's own words could be followed.".to_owned()
            }),
        );
        Rejection {
            is_final: self.is_site_bug,
            ..parts.join(" ").into()
        }
    }
}
