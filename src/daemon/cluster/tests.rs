//! The rules of claims, with one skill that passes with no browser and no site.

use std::collections::HashSet;
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;

use super::claims::Claims;
use crate::clock;
use crate::outcome::Verdict;
use crate::services::Services;
use crate::workspace::Workspace;

const CONTRACT: &str =
    "site: http://shop.test\ncommand: [echo, '{\"n\": 1}']\nexpect: [{output: n}]";
const RARELY: &str = "cron: 0 0 29 2 *";

/// Returns the services over a workspace whose one skill is called `job`.
fn services(schedule: &str, more_keys: &str) -> (TempDir, Services) {
    let root = tempfile::tempdir().unwrap();
    let contract = format!("{CONTRACT}\n{more_keys}");
    for (name, text) in [
        ("skills/job/check.yaml", &*contract),
        ("schedules/all.yaml", schedule),
    ] {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    let workspace = Workspace::load(root.path()).unwrap();
    let run_context = workspace
        .run_context(Arc::default(), workspace.store().unwrap())
        .unwrap();
    (root, Services::new(workspace, run_context).unwrap())
}

#[tokio::test]
async fn a_slot_is_claimed_once_and_a_job_that_comes_twice_gives_one_run() {
    let (_root, services) = services(RARELY, "");
    let claims = Claims::new(&services);
    let now = clock::now();

    let claim = claims.create("job", now).await.unwrap().unwrap();
    assert!(claims.create("job", now).await.unwrap().is_none());

    let run = claims.serve("job", &claim.id, None).await.unwrap().unwrap();
    assert_eq!(run.verdict, Verdict::Pass);
    assert_eq!(run.slot, Some(now));
    assert_eq!(claims.serve("job", &claim.id, None).await.unwrap(), None);

    assert!(claims.create("job", clock::now()).await.unwrap().is_none());
    let history = services
        .records()
        .runs()
        .history(None, None, 9)
        .await
        .unwrap();
    assert_eq!(history.len(), 1);
}

#[tokio::test]
async fn a_skill_that_is_paused_while_its_job_waits_keeps_its_slot() {
    let (_root, services) = services(RARELY, "");
    let claims = Claims::new(&services);
    let now = clock::now();
    let claim = claims.create("job", now).await.unwrap().unwrap();

    services.scheduling().pause("job", now, None).await.unwrap();
    assert_eq!(claims.serve("job", &claim.id, None).await.unwrap(), None);

    services
        .scheduling()
        .resume(vec!["job".into()], clock::now())
        .await
        .unwrap();
    assert!(claims.create("job", clock::now()).await.unwrap().is_some());
}

#[tokio::test]
async fn a_location_is_waited_for_while_it_has_a_worker_and_no_job_for_ever() {
    for (locations, live_location, minutes, expected) in [
        ("[eu, us]", "eu", 0, None),
        ("[eu, us]", "eu", 2, Some(Verdict::Pass)),
        ("[eu, us]", "us", 2, None),
        ("[eu, us]", "us", 90, Some(Verdict::Pass)),
        ("[us]", "eu", 2, Some(Verdict::Error)),
        ("[]", "eu", 2, None),
        ("[]", "eu", 90, Some(Verdict::Error)),
    ] {
        let (_root, services) = services(&format!("every: 1d\nlocations: {locations}"), "");
        let claims = Claims::new(&services);
        let now = clock::now();
        let claim_id = claims.create("job", now).await.unwrap().unwrap().id;
        assert_eq!(
            claims.serve("job", &claim_id, Some("eu")).await.unwrap(),
            None
        );

        let claim = &claims.remove_obsolete().await.unwrap()["job"];
        let live_locations = HashSet::from([live_location.to_owned()]);
        let later = now + Duration::from_mins(minutes);
        let run = claims
            .expire("job", claim, &live_locations, now, later)
            .await
            .unwrap();

        assert_eq!(
            run.map(|run| run.verdict),
            expected,
            "{locations}, {live_location}, {minutes}"
        );
        assert!(
            claims.create("job", clock::now()).await.unwrap().is_none(),
            "it is due again at once"
        );
    }
}

#[tokio::test]
async fn an_irreversible_check_that_has_begun_is_left_to_its_worker() {
    let (_root, services) = services("every: 1d\nlocations: [eu, us]", "irreversible: allow");
    let claims = Claims::new(&services);
    let now = clock::now();

    let mut claim = claims.create("job", now).await.unwrap().unwrap();
    assert_eq!(claim.awaited_locations(), [Some("eu")]);
    claim.irreversible_begun_at = Some(now);
    services
        .records()
        .claims()
        .put("job", &claim)
        .await
        .unwrap();
    assert_eq!(
        claims.serve("job", &claim.id, Some("eu")).await.unwrap(),
        None
    );

    let expire_after = async |minutes| {
        let later = now + Duration::from_mins(minutes);
        let run = claims
            .expire("job", &claim, &HashSet::new(), now, later)
            .await
            .unwrap();
        run.map(|run| (run.verdict, run.committed))
    };
    assert_eq!(expire_after(2).await, None);
    assert_eq!(expire_after(59).await, Some((Verdict::Error, true)));
}
