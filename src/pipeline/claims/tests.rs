use std::sync::Arc;

use super::*;
use crate::pipeline::history;
use crate::workspace::Workspace;

/// Its one skill passes with no browser and no site.
fn pipeline(schedule: &str, keys: &str) -> (tempfile::TempDir, Pipeline) {
    let root = tempfile::tempdir().unwrap();
    let contract = "site: http://shop.test\ncommand: [echo, '{\"n\": 1}']\nexpect: [{output: n}]";
    for (name, text) in [
        ("skills/job/check.yaml", &*format!("{contract}\n{keys}")),
        ("schedules/all.yaml", schedule),
    ] {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| std::fs::write(path, text))
            .unwrap();
    }
    let workspace = Workspace::load(root.path()).unwrap();
    let run_context = workspace
        .run_context(Arc::default(), workspace.store().unwrap())
        .unwrap();
    (root, Pipeline::new(workspace, run_context))
}

#[tokio::test]
async fn a_slot_is_claimed_once_and_a_job_that_comes_twice_gives_one_run() {
    let ((_root, pipeline), now) = (pipeline("cron: 0 0 29 2 *", ""), clock::now());
    let claim = pipeline.claim("job", now).await.unwrap().unwrap();
    assert!(pipeline.claim("job", now).await.unwrap().is_none());
    let serve = async || {
        pipeline
            .serve_claim("job", &claim.id, None)
            .await
            .unwrap()
            .map(|run| (run.verdict, run.slot))
    };
    assert_eq!(
        [serve().await, serve().await],
        [Some((Verdict::Pass, Some(now))), None]
    );
    assert!(pipeline.claim("job", clock::now()).await.unwrap().is_none());
    assert_eq!(
        history(&pipeline.store, None, None, 9).await.unwrap().len(),
        1
    );
}

#[tokio::test]
async fn a_skill_that_is_paused_while_its_job_waits_keeps_its_slot() {
    let ((_root, pipeline), now) = (pipeline("cron: 0 0 29 2 *", ""), clock::now());
    let claim = pipeline.claim("job", now).await.unwrap().unwrap();
    pipeline.pause("job", now, None).await.unwrap();
    assert_eq!(
        pipeline.serve_claim("job", &claim.id, None).await.unwrap(),
        None
    );
    pipeline
        .resume(vec!["job".into()], clock::now())
        .await
        .unwrap();
    assert!(pipeline.claim("job", clock::now()).await.unwrap().is_some());
}

#[tokio::test]
async fn a_location_is_waited_for_while_it_has_a_worker_and_no_job_for_ever() {
    for (locations, manned, minutes, wanted) in [
        ("[eu, us]", "eu", 0, None),
        ("[eu, us]", "eu", 2, Some(Verdict::Pass)),
        ("[eu, us]", "us", 2, None),
        ("[eu, us]", "us", 90, Some(Verdict::Pass)),
        ("[us]", "eu", 2, Some(Verdict::Error)),
        ("[]", "eu", 2, None),
        ("[]", "eu", 90, Some(Verdict::Error)),
    ] {
        let ((_root, pipeline), now) = (
            pipeline(&format!("every: 1d\nlocations: {locations}"), ""),
            clock::now(),
        );
        let id = pipeline.claim("job", now).await.unwrap().unwrap().id;
        assert_eq!(
            pipeline.serve_claim("job", &id, Some("eu")).await.unwrap(),
            None
        );
        let (claim, times) = (
            &pipeline.weed_claims(false).await.unwrap()["job"],
            [now, now + Duration::from_mins(minutes)],
        );
        let run = pipeline
            .give_up_on("job", claim, &[manned.to_owned()].into(), times)
            .await
            .unwrap();
        assert_eq!(
            run.map(|run| run.verdict),
            wanted,
            "{locations}, {manned}, {minutes}"
        );
        assert!(
            pipeline.claim("job", clock::now()).await.unwrap().is_none(),
            "it is due again at once"
        );
    }
}

#[tokio::test]
async fn an_irreversible_check_that_has_begun_is_left_to_its_worker() {
    let ((_root, pipeline), now) = (
        pipeline("every: 1d\nlocations: [eu, us]", "irreversible: allow"),
        clock::now(),
    );
    let claim = Claim {
        begun: Some(now),
        ..pipeline.claim("job", now).await.unwrap().unwrap()
    };
    assert_eq!(claim.awaited(), [Some("eu")]);
    pipeline.store.put("job", &claim).await.unwrap();
    assert_eq!(
        pipeline
            .serve_claim("job", &claim.id, Some("eu"))
            .await
            .unwrap(),
        None
    );
    let after = async |minutes| {
        let run = pipeline
            .give_up_on(
                "job",
                &claim,
                &HashSet::new(),
                [now, now + Duration::from_mins(minutes)],
            )
            .await;
        run.unwrap().map(|run| (run.verdict, run.committed))
    };
    assert_eq!(
        [after(2).await, after(59).await],
        [None, Some((Verdict::Error, true))]
    );
}
