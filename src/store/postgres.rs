//! The store on PostgreSQL, which any number of machines share.

use std::time::Duration;

use sha2::{Digest, Sha256};
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, Executor, PgConnection, PgPool, query, query_as, query_scalar};
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout};

use super::protocol::{
    Backend, Entry, Operation, Order, Reply, StoreError, Write, end_of, gaps_between,
};

pub const SCHEMA: &str = include_str!("postgres.sql");
/// A restart or a failover that takes less than this goes unnoticed.
const PATIENCE: Duration = Duration::from_secs(30);
const CONNECT: Duration = Duration::from_secs(5);
/// The server frees the locks of a machine that has vanished after 25s.
///
/// These are set after connecting, because PgBouncer refuses them as parameters of the connection.
const KEEPALIVE: &str = "SET tcp_user_timeout = 25000; SET tcp_keepalives_idle = 10; \
    SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3";

pub struct Postgres {
    records: PgPool,
    /// A lock keeps its connection. With a pool of their own, those who hold locks cannot starve their own queries.
    locks: PgPool,
    prepared: OnceCell<()>,
}

impl Postgres {
    /// Touches nothing until it is first used.
    pub fn new(address: &str) -> Result<Self, sqlx::Error> {
        // PgBouncer refuses `extra_float_digits` too, which sqlx sends by default.
        let options = address
            .parse::<PgConnectOptions>()?
            .application_name("skillkeeper")
            .extra_float_digits(None);
        let pool = PgPoolOptions::new()
            .acquire_timeout(CONNECT)
            .idle_timeout(Duration::from_secs(60))
            .after_connect(|connection, _| {
                Box::pin(async { connection.execute(KEEPALIVE).await.map(drop) })
            });
        let locks = pool
            .clone()
            .max_connections(1000)
            .after_release(|connection, _| {
                Box::pin(async {
                    connection
                        .execute("SELECT pg_advisory_unlock_all()")
                        .await
                        .map(|_| true)
                })
            });
        Ok(Self {
            records: pool.max_connections(8).connect_lazy_with(options.clone()),
            locks: locks.connect_lazy_with(options),
            prepared: OnceCell::new(),
        })
    }

    /// Such as `db.example.com:5432/skills`.
    pub fn name(&self) -> String {
        let options = self.records.connect_options();
        format!(
            "{}:{}/{}",
            options.get_host(),
            options.get_port(),
            options.get_database().unwrap_or_default()
        )
    }

    /// The first use makes the tables. It goes past the pool, which would hide why it cannot connect.
    pub async fn pool(&self) -> Result<&PgPool, StoreError> {
        let prepare = async || {
            let options = self.records.connect_options();
            let connected = timeout(CONNECT, PgConnection::connect_with(&options)).await;
            let mut connection = connected.unwrap_or(Err(sqlx::Error::PoolTimedOut))?;
            let exists = query_scalar("SELECT to_regclass('skillkeeper.records') IS NOT NULL");
            if !exists.fetch_one(&mut connection).await? {
                connection.execute(SCHEMA).await?;
            }
            connection.close().await
        };
        self.prepared
            .get_or_try_init(prepare)
            .await
            .map_err(|error| self.failed(error))?;
        Ok(&self.records)
    }

    /// The lock lasts as long as the connection is kept.
    pub async fn try_lock(
        &self,
        name: &str,
    ) -> Result<Option<PoolConnection<sqlx::Postgres>>, StoreError> {
        self.persist(|| async {
            let mut connection = self.locks.acquire().await?;
            let take =
                query_scalar::<_, bool>("SELECT pg_try_advisory_lock($1)").bind(number_of(name));
            Ok(take
                .fetch_one(&mut *connection)
                .await?
                .then_some(connection))
        })
        .await
    }

    pub async fn is_locked(&self, name: &str) -> Result<bool, StoreError> {
        let sql =
            "SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database ON database = pg_database.oid
                   WHERE datname = current_database() AND locktype = 'advisory' AND objsubid = 1
                   AND (classid::bigint << 32 | objid::bigint) = $1)";
        self.persist(|| {
            query_scalar(sql)
                .bind(number_of(name))
                .fetch_one(&self.records)
        })
        .await
    }

    pub fn failed(&self, error: sqlx::Error) -> StoreError {
        let why = match error {
            sqlx::Error::PoolTimedOut => "it does not answer".to_owned(),
            sqlx::Error::Database(error) => error.message().to_owned(),
            other => other.to_string(),
        };
        StoreError::Database(self.name(), why)
    }

    /// A commit may be cut off after it took effect. Sending it again is safe, as revisions refuse a repeat.
    async fn persist<T, F>(&self, attempt: impl Fn() -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, sqlx::Error>>,
    {
        self.pool().await?;
        let deadline = Instant::now() + PATIENCE;
        loop {
            match timeout(PATIENCE, attempt())
                .await
                .unwrap_or(Err(sqlx::Error::PoolTimedOut))
            {
                Err(error) if may_pass(&error) && Instant::now() < deadline => {
                    sleep(Duration::from_millis(200)).await
                }
                done => return done.map_err(|error| self.failed(error)),
            }
        }
    }

    async fn apply(&self, operation: &Operation) -> Result<Reply, sqlx::Error> {
        let select = match operation {
            Operation::Commit(writes) => return self.commit(writes).await,
            Operation::Get(key) => {
                query_as("SELECT key, revision, json FROM skillkeeper.records WHERE key = $1")
                    .bind(key.as_bytes())
            }
            Operation::Scan {
                prefix,
                after,
                order,
                limit,
            } => {
                let (sql, start, end) = match order {
                    Order::Ascending => (
                        "SELECT key, revision, json FROM skillkeeper.records WHERE key >= $1 AND key < $2
                         ORDER BY key LIMIT $3",
                        after.as_ref().map_or(prefix.clone(), |after| format!("{after}\0")),
                        end_of(prefix),
                    ),
                    Order::Descending => (
                        "SELECT key, revision, json FROM skillkeeper.records WHERE key >= $1 AND key < $2
                         ORDER BY key DESC LIMIT $3",
                        prefix.clone(),
                        after.clone().unwrap_or_else(|| end_of(prefix)),
                    ),
                };
                query_as(sql)
                    .bind(start.into_bytes())
                    .bind(end.into_bytes())
                    .bind(i64::try_from(*limit).ok())
            }
            Operation::AllBut(prefixes) => {
                let (starts, ends): (Vec<_>, Vec<_>) = gaps_between(prefixes)
                    .map(|gap| (gap.start.into_bytes(), gap.end.into_bytes()))
                    .unzip();
                let sql = "SELECT key, revision, json FROM unnest($1, $2) AS gap (first, past)
                           JOIN skillkeeper.records ON key >= first AND key < past ORDER BY key";
                query_as(sql).bind(starts).bind(ends)
            }
        };
        let entry = |(key, revision, json): (Vec<u8>, i64, String)| Entry {
            key: String::from_utf8_lossy(&key).into_owned(),
            revision: revision.cast_unsigned(),
            json,
        };
        Ok(Ok(select
            .fetch_all(&self.records)
            .await?
            .into_iter()
            .map(entry)
            .collect()))
    }

    async fn commit(&self, writes: &[Write]) -> Result<Reply, sqlx::Error> {
        // In one order everywhere, so that two commits cannot wait for each other.
        let mut writes: Vec<&Write> = writes.iter().collect();
        writes.sort_by_key(|write| &write.key);
        let mut transaction = self.records.begin().await?;
        for Write { key, expect, json } in writes {
            let sql = match (expect, json) {
                (None, Some(_)) => {
                    "INSERT INTO skillkeeper.records (key, json) VALUES ($1, $2)
                     ON CONFLICT (key) DO UPDATE SET json = $2, revision = DEFAULT"
                }
                (None, None) => "DELETE FROM skillkeeper.records WHERE key = $1",
                (Some(0), Some(_)) => {
                    "INSERT INTO skillkeeper.records (key, json) VALUES ($1, $2) ON CONFLICT DO NOTHING"
                }
                (Some(0), None) => {
                    "SELECT WHERE NOT EXISTS (SELECT FROM skillkeeper.records WHERE key = $1)"
                }
                (Some(_), Some(_)) => {
                    "UPDATE skillkeeper.records SET json = $2, revision = DEFAULT WHERE key = $1 AND revision = $3"
                }
                (Some(_), None) => {
                    "DELETE FROM skillkeeper.records WHERE key = $1 AND revision = $3"
                }
            };
            let write = query(sql)
                .bind(key.as_bytes())
                .bind(json)
                .bind(expect.map(u64::cast_signed));
            if write.execute(&mut *transaction).await?.rows_affected() == 0 && expect.is_some() {
                return transaction
                    .rollback()
                    .await
                    .map(|()| Err(StoreError::Conflict(key.clone())));
            }
        }
        transaction.commit().await.map(|()| Ok(Vec::new()))
    }
}

#[async_trait::async_trait]
impl Backend for Postgres {
    async fn call(&self, operation: Operation) -> Reply {
        self.persist(|| self.apply(&operation)).await?
    }
}

fn number_of(lock: &str) -> i64 {
    i64::from_be_bytes(
        *Sha256::digest(lock)
            .first_chunk()
            .expect("a digest is longer"),
    )
}

/// A lost connection, a server that is stopping, starting or full, and one that has just become a standby.
fn may_pass(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Database(error) => error.code().is_some_and(|code| {
            ["08", "40", "53300", "57P", "25006"]
                .iter()
                .any(|class| code.starts_with(class))
        }),
        other => matches!(other, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut),
    }
}
