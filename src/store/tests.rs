//! One set of rules for every way of reaching the store.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::test_database::{Database, PASSWORD};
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
    let newest = store
        .scan::<Count>("a/", Order::Descending, 1)
        .await
        .unwrap();
    assert_eq!(
        newest
            .iter()
            .map(|stored| (&*stored.id, stored.value.0))
            .collect::<Vec<_>>(),
        [("a/2", 2)]
    );

    let outdated = store.get::<Count>("a/1").await.unwrap().unwrap();
    let add = || {
        store.update("a/1", |count: Option<Count>| {
            count.map(|count| Count(count.0 + 1))
        })
    };
    futures::future::try_join_all((0..5).map(|_| add()))
        .await
        .unwrap();
    assert_eq!(store.value("a/1").await.unwrap(), Some(Count(6)));

    let mut batch = Batch::default();
    batch.delete::<Count>("b/1");
    batch.replace(&outdated);
    assert!(matches!(
        store.commit(batch).await,
        Err(StoreError::Conflict(_))
    ));
    assert_eq!(
        store.value("b/1").await.unwrap(),
        Some(Count(3)),
        "half a batch was written"
    );

    let new = Stored {
        id: "a\0é".into(),
        revision: 0,
        value: Count(7),
    };
    let create = async || {
        let mut batch = Batch::default();
        batch.replace(&new);
        store.commit(batch).await.is_ok()
    };
    assert_eq!(
        futures::future::join_all((0..5).map(|_| create()))
            .await
            .iter()
            .filter(|won| **won)
            .count(),
        1
    );
    let ids = |found: Vec<Stored<Count>>| Vec::from_iter(found.into_iter().map(|stored| stored.id));
    assert_eq!(
        ids(store.all().await.unwrap()),
        ["a\0é", "a/1", "a/2", "b/1"]
    );
    assert_eq!(ids(store.latest("a/", Some("2"), 9).await.unwrap()), ["1"]);

    for (stored, goes) in [
        (outdated, false),
        (store.get("a/2").await.unwrap().unwrap(), true),
    ] {
        let mut batch = Batch::default();
        batch.remove(&stored);
        assert_eq!(store.commit(batch).await.is_ok(), goes);
    }
    let (mut paged, mut whole) = (Vec::new(), Vec::new());
    assert_eq!(store.back_up(&["count"], &mut paged).await.unwrap(), 3);
    assert_eq!(store.back_up(&["other"], &mut whole).await.unwrap(), 3);

    let held = store.lock("site", Duration::ZERO).await.unwrap();
    assert!(held.is_some() && store.lock("site", Duration::ZERO).await.unwrap().is_none());
    assert!(
        store
            .lock("another", Duration::ZERO)
            .await
            .unwrap()
            .is_some()
    );
    drop(held);
    assert!(
        store
            .lock("site", Duration::from_secs(60))
            .await
            .unwrap()
            .is_some()
    );

    store
        .update("c", |_| Some(FutureCount("many".into())))
        .await
        .unwrap();
    assert!(matches!(
        store.get::<Count>("c").await,
        Err(StoreError::Newer(_))
    ));
}

#[tokio::test]
async fn a_command_alone_keeps_the_rules() {
    let root = tempfile::tempdir().unwrap();
    keeps_the_rules(Store::open(&StateDir::of(root.path()))).await;
}

#[tokio::test]
async fn a_daemon_keeps_the_rules_and_is_the_only_one() {
    let root = tempfile::tempdir().unwrap();
    let store = Store::open(&StateDir::of(root.path()));
    let lender = Lender::start(&store).await.unwrap();
    assert!(matches!(
        Lender::start(&store).await,
        Err(StoreError::DaemonRunning)
    ));
    keeps_the_rules(lender.store.clone()).await;
}

#[tokio::test]
async fn a_command_beside_a_daemon_keeps_the_rules_however_deep_the_workspace() {
    let root = tempfile::tempdir().unwrap();
    let state = StateDir::of(&root.path().join("deep".repeat(30)));
    let _lender = Lender::start(&Store::open(&state)).await.unwrap();
    keeps_the_rules(Store::open(&state)).await;
}

#[tokio::test]
async fn a_command_goes_on_when_the_daemon_stops() {
    let root = tempfile::tempdir().unwrap();
    let state = StateDir::of(root.path());
    let (lender, store) = (
        Lender::start(&Store::open(&state)).await.unwrap(),
        Store::open(&state),
    );
    store.update("a", |_| Some(Count(1))).await.unwrap();
    drop(lender);
    assert_eq!(store.value("a").await.unwrap(), Some(Count(1)));
}

#[tokio::test]
async fn postgres_keeps_the_rules_and_outlasts_a_restart_which_frees_its_locks() {
    let database = Database::start();
    let password =
        percent_encoding::utf8_percent_encode(PASSWORD, percent_encoding::NON_ALPHANUMERIC)
            .to_string();
    let [store, other] = [0; 2].map(|_| Store::on_postgres(&database.address(&password)).unwrap());
    keeps_the_rules(store.clone()).await;

    let mut lock = store.lock(DAEMON, Duration::ZERO).await.unwrap().unwrap();
    assert!(other.has_daemon().await.unwrap());
    assert!(matches!(
        Lender::start(&other).await,
        Err(StoreError::DaemonRunning)
    ));
    let restart = tokio::task::spawn_blocking(move || {
        database.restart();
        database
    });
    lock.lost().await;
    assert_eq!(store.value("a/1").await.unwrap(), Some(Count(6)));
    assert!(!other.has_daemon().await.unwrap());
    drop(restart.await);
}
