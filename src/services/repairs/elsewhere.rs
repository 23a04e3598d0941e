//! Finds the skills that a repair must also be tried for in the other environments.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::clock;
use crate::repair::{OtherEnvironment, Subject};
use crate::runner::Baseline;
use crate::services::environments::{Environment, Environments};
use crate::skills::Skill;
use crate::store::StoreError;
use crate::workspace::Workspace;

/// A skill in another environment, in which it has passed.
pub(super) struct SkillElsewhere<'a> {
    pub skill: &'a Skill,
    pub baseline: Baseline,
    environment: Environment<'a>,
    is_suspended: bool,
    was_refused: AtomicBool,
}

impl<'a> SkillElsewhere<'a> {
    async fn find(environment: Environment<'a>, id: &str) -> Result<Option<Self>, StoreError> {
        let baseline = environment
            .records
            .baselines()
            .get_with_snapshots(id)
            .await?;
        let (Some(skill), Some(baseline)) = (environment.workspace.skill(id), baseline) else {
            return Ok(None);
        };
        Ok(Some(Self {
            skill,
            baseline,
            environment,
            is_suspended: !environment.scheduling.may_visit(id, clock::now()).await?,
            was_refused: AtomicBool::new(false),
        }))
    }
}

/// Returns the skill `id` in each environment but that of `own`. Where it has never passed, the
/// `related` skills take its place, as the repair may change their steps too.
pub(super) async fn in_other_environments<'a>(
    environments: Environments<'a>,
    own: &Workspace,
    id: &str,
    related: &[impl Subject],
) -> Result<Vec<SkillElsewhere<'a>>, StoreError> {
    let mut found = Vec::new();
    for environment in environments.all() {
        if environment.workspace.environment() == own.environment() {
            continue;
        }
        if let Some(skill) = SkillElsewhere::find(environment, id).await? {
            found.push(skill);
            continue;
        }
        for other in related {
            found.extend(SkillElsewhere::find(environment, other.skill().id()).await?);
        }
    }
    Ok(found)
}

/// Pairs each skill with the subject at the same place of `subjects`.
pub(super) fn other_environments<'a>(
    elsewhere: &'a [SkillElsewhere],
    subjects: &'a [impl Subject],
) -> Vec<OtherEnvironment<'a>> {
    let mut others = Vec::new();
    for (other, subject) in elsewhere.iter().zip(subjects) {
        others.push(OtherEnvironment {
            name: other
                .environment
                .workspace
                .environment()
                .unwrap_or_default(),
            subject,
            run_context: other.environment.run_context,
            is_suspended: other.is_suspended,
            has_stopped: AtomicBool::new(false),
            was_refused: &other.was_refused,
        });
    }
    others
}

pub(super) async fn hold_refused_credentials(
    elsewhere: &[SkillElsewhere<'_>],
) -> Result<(), StoreError> {
    for other in elsewhere {
        if other.was_refused.load(Ordering::Relaxed) {
            other.environment.credentials.hold(other.skill.id()).await?;
        }
    }
    Ok(())
}
