//! One conformance suite, which is run against every way of reaching the store.

use std::time::Duration;

use futures::future::{join_all, try_join_all};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::test_database::{Database, PASSWORD};
use super::*;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Count(u32);

impl Record for Count {
    const KIND: &'static str = "count";
}

/// The same kind of record, as a newer skillkeeper would write it.
#[derive(Debug, Serialize, Deserialize)]
struct FutureCount(String);

impl Record for FutureCount {
    const KIND: &'static str = "count";
    const VERSION: u32 = Count::VERSION + 1;
}

/// Runs the suite. Each part works on the records that the parts before it left.
async fn assert_conforms(store: &Store) {
    let mut batch = Batch::default();
    batch.put("a/1", &Count(1));
    batch.put("a/2", &Count(2));
    batch.put("b/1", &Count(3));
    store.commit(batch).await.unwrap();
    let outdated = store.get::<Count>("a/1").await.unwrap().unwrap();

    assert_scan_follows_prefix_order_and_limit(store).await;
    assert_concurrent_updates_all_apply(store).await;
    assert_conflict_writes_nothing(store, &outdated).await;
    assert_one_concurrent_creation_wins(store).await;
    assert_ids_are_listed_in_order(store).await;
    assert_removal_needs_current_revision(store, &outdated).await;
    assert_backup_has_every_record(store).await;
    assert_locks_exclude_by_name(store).await;
    assert_newer_record_is_refused(store).await;
}

fn ids(records: &[Stored<Count>]) -> Vec<&str> {
    records.iter().map(|stored| stored.id.as_str()).collect()
}

async fn assert_scan_follows_prefix_order_and_limit(store: &Store) {
    let newest = store.scan("a/", Order::Descending, 1).await.unwrap();
    assert_eq!(ids(&newest), ["a/2"]);
    assert_eq!(newest[0].value, Count(2));
}

async fn assert_concurrent_updates_all_apply(store: &Store) {
    let increment = |count: Option<Count>| count.map(|count| Count(count.0 + 1));
    let updates = (0..5).map(|_| store.update("a/1", increment));
    try_join_all(updates).await.unwrap();

    assert_eq!(store.value("a/1").await.unwrap(), Some(Count(6)));
}

async fn assert_conflict_writes_nothing(store: &Store, outdated: &Stored<Count>) {
    let mut batch = Batch::default();
    batch.delete::<Count>("b/1");
    batch.replace(outdated);

    assert!(matches!(
        store.commit(batch).await,
        Err(StoreError::Conflict(_))
    ));
    assert_eq!(
        store.value("b/1").await.unwrap(),
        Some(Count(3)),
        "half a batch was written"
    );
}

async fn assert_one_concurrent_creation_wins(store: &Store) {
    let new = Stored {
        id: "a\0é".into(),
        revision: 0,
        value: Count(7),
    };
    let create = async || {
        let mut batch = Batch::default();
        batch.replace(&new);
        store.commit(batch).await
    };

    let results = join_all((0..5).map(|_| create())).await;
    let winners = results.iter().filter(|result| result.is_ok()).count();
    assert_eq!(winners, 1);
}

async fn assert_ids_are_listed_in_order(store: &Store) {
    let all = store.all().await.unwrap();
    assert_eq!(ids(&all), ["a\0é", "a/1", "a/2", "b/1"]);

    let page = store.latest("a/", Some("2"), 9).await.unwrap();
    assert_eq!(ids(&page), ["1"]);
}

async fn assert_removal_needs_current_revision(store: &Store, outdated: &Stored<Count>) {
    let remove = async |stored: &Stored<Count>| {
        let mut batch = Batch::default();
        batch.remove(stored);
        store.commit(batch).await
    };

    let current = store.get("a/2").await.unwrap().unwrap();
    assert!(remove(outdated).await.is_err());
    assert!(remove(&current).await.is_ok());
}

async fn assert_backup_has_every_record(store: &Store) {
    let read_in_pages = store.back_up(&["count"], &mut Vec::new()).await.unwrap();
    assert_eq!(read_in_pages, 3);

    let read_at_once = store.back_up(&["other"], &mut Vec::new()).await.unwrap();
    assert_eq!(read_at_once, 3);
}

async fn assert_locks_exclude_by_name(store: &Store) {
    let try_lock = async |name: &str| store.lock(name, Duration::ZERO).await.unwrap();

    let held = try_lock("site").await;
    assert!(held.is_some());
    assert!(try_lock("site").await.is_none());
    assert!(try_lock("another").await.is_some());

    drop(held);
    let retaken = store.lock("site", Duration::from_secs(60)).await.unwrap();
    assert!(retaken.is_some());
}

async fn assert_newer_record_is_refused(store: &Store) {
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
async fn a_command_alone_conforms() {
    let root = tempfile::tempdir().unwrap();
    let store = Store::open(&StateDir::of(root.path()));

    assert_conforms(&store).await;
}

#[tokio::test]
async fn a_daemon_conforms_and_is_the_only_one() {
    let root = tempfile::tempdir().unwrap();
    let store = Store::open(&StateDir::of(root.path()));
    let daemon = DaemonGuard::start(&store).await.unwrap();

    assert!(matches!(
        DaemonGuard::start(&store).await,
        Err(StoreError::DaemonRunning)
    ));
    assert_conforms(&daemon.store).await;
}

#[tokio::test]
async fn a_command_beside_a_daemon_conforms_however_deep_the_workspace() {
    let root = tempfile::tempdir().unwrap();
    let state = StateDir::of(&root.path().join("deep".repeat(30)));
    let _daemon = DaemonGuard::start(&Store::open(&state)).await.unwrap();

    assert_conforms(&Store::open(&state)).await;
}

#[tokio::test]
async fn a_command_goes_on_when_the_daemon_stops() {
    let root = tempfile::tempdir().unwrap();
    let state = StateDir::of(root.path());
    let daemon = DaemonGuard::start(&Store::open(&state)).await.unwrap();
    let store = Store::open(&state);
    store.update("a", |_| Some(Count(1))).await.unwrap();

    drop(daemon);
    assert_eq!(store.value("a").await.unwrap(), Some(Count(1)));
}

#[tokio::test]
async fn postgres_conforms_and_outlasts_a_restart_which_frees_its_locks() {
    let database = Database::start();
    let password = utf8_percent_encode(PASSWORD, NON_ALPHANUMERIC).to_string();
    let url = database.address(&password);
    let store = Store::on_postgres(&url).unwrap();
    let other = Store::on_postgres(&url).unwrap();
    assert_conforms(&store).await;

    let mut lock = store
        .lock(DAEMON_LOCK, Duration::ZERO)
        .await
        .unwrap()
        .unwrap();
    assert!(other.has_daemon().await.unwrap());
    assert!(matches!(
        DaemonGuard::start(&other).await,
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
