//! One set of rules for every way of reaching the store.

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Count(u32);

impl Record for Count {
    const KIND: &'static str = "count";
}

#[derive(Debug, Serialize, Deserialize)]
struct FutureCount(String);

impl Record for FutureCount {
    const KIND: &'static str = "count";
    const VERSION: u32 = 2;
}

async fn keeps_the_rules(store: Store) {
    let mut batch = Batch::default();
    for (id, count) in [("a/1", 1), ("a/2", 2), ("b/1", 3)] {
        batch.put(id, &Count(count));
    }
    store.commit(batch).await.unwrap();
    let newest = store.scan::<Count>("a/", Order::Descending, 1).await.unwrap();
    assert_eq!(newest.iter().map(|stored| (&*stored.id, stored.value.0)).collect::<Vec<_>>(), [("a/2", 2)]);

    let outdated = store.get::<Count>("a/1").await.unwrap().unwrap();
    let add = || store.update("a/1", |count: Option<Count>| count.map(|count| Count(count.0 + 1)));
    futures::future::try_join_all((0..5).map(|_| add())).await.unwrap();
    assert_eq!(store.value("a/1").await.unwrap(), Some(Count(6)));

    let mut batch = Batch::default();
    batch.delete::<Count>("b/1");
    batch.replace(&outdated);
    assert!(matches!(store.commit(batch).await, Err(StoreError::Conflict(_))));
    assert_eq!(store.value("b/1").await.unwrap(), Some(Count(3)), "half a batch was written");

    store.update("c", |_| Some(FutureCount("many".into()))).await.unwrap();
    assert!(matches!(store.get::<Count>("c").await, Err(StoreError::Newer(_))));
}

#[tokio::test]
async fn a_command_alone_keeps_the_rules() {
    let root = tempfile::tempdir().unwrap();
    keeps_the_rules(Store::open(&StateDir::of(root.path()))).await;
}

#[tokio::test]
async fn a_daemon_keeps_the_rules_and_is_the_only_one() {
    let root = tempfile::tempdir().unwrap();
    let lender = Lender::start(&StateDir::of(root.path())).unwrap();
    assert!(matches!(Lender::start(&StateDir::of(root.path())), Err(StoreError::DaemonRunning)));
    keeps_the_rules(lender.store.clone()).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_command_beside_a_daemon_keeps_the_rules_however_deep_the_workspace() {
    let root = tempfile::tempdir().unwrap();
    let state = StateDir::of(&root.path().join("deep".repeat(30)));
    let _lender = Lender::start(&state).unwrap();
    keeps_the_rules(Store::open(&state)).await;
}

#[tokio::test]
async fn a_command_goes_on_when_the_daemon_stops() {
    let root = tempfile::tempdir().unwrap();
    let state = StateDir::of(root.path());
    let (lender, store) = (Lender::start(&state).unwrap(), Store::open(&state));
    store.update("a", |_| Some(Count(1))).await.unwrap();
    drop(lender);
    assert_eq!(store.value("a").await.unwrap(), Some(Count(1)));
}
