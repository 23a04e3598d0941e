//! Connections to PostgreSQL: the pools, the schema, advisory locks, and retries.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use sha2::{Digest, Sha256};
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, Executor, PgConnection, PgPool, query_scalar};
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout};

use super::queries;
use crate::store::backend::{Backend, Operation, Response};
use crate::store::error::StoreError;

/// The SQL that creates the schema and its table, unless they exist.
pub const SCHEMA: &str = include_str!("schema.sql");

/// A restart or a failover that takes less than this goes unnoticed. It also limits each attempt.
const RETRY_TIMEOUT: Duration = Duration::from_secs(30);

const RETRY_DELAY: Duration = Duration::from_millis(200);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_RECORD_CONNECTIONS: u32 = 8;
const MAX_LOCK_CONNECTIONS: u32 = 1000;

/// Makes the server free the locks of a machine that has vanished, after 25 seconds.
///
/// These are set after connecting, because PgBouncer refuses them as parameters of the connection.
const SET_KEEPALIVE: &str = "SET tcp_user_timeout = 25000; SET tcp_keepalives_idle = 10; \
    SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3";

/// How the SQLSTATE codes begin for errors that may go away by themselves.
const TRANSIENT_CODE_PREFIXES: [&str; 5] = [
    "08",    // The connection was lost.
    "40",    // The server rolled the transaction back.
    "53300", // The server has too many connections.
    "57P",   // The server is stopping or starting.
    "25006", // The server has just become a read-only standby.
];

/// A PostgreSQL database that holds records and locks.
pub struct Postgres {
    record_pool: PgPool,

    /// A lock keeps its connection. Locks have a pool of their own, so that their holders cannot
    /// starve their own queries.
    lock_pool: PgPool,

    schema_created: OnceCell<()>,
}

impl Postgres {
    /// Parses `url`. No connection is made until the database is first used.
    pub fn new(url: &str) -> Result<Self, sqlx::Error> {
        // sqlx sends `extra_float_digits` by default, and PgBouncer refuses it.
        let connect_options = url
            .parse::<PgConnectOptions>()?
            .application_name("skillkeeper")
            .extra_float_digits(None);

        let record_pool = pool_options()
            .max_connections(MAX_RECORD_CONNECTIONS)
            .connect_lazy_with(connect_options.clone());

        // Dropping a lock returns its connection to the pool, and this is what then releases it.
        let lock_pool = pool_options()
            .max_connections(MAX_LOCK_CONNECTIONS)
            .after_release(|connection, _| {
                Box::pin(async {
                    connection
                        .execute("SELECT pg_advisory_unlock_all()")
                        .await?;
                    Ok(true)
                })
            })
            .connect_lazy_with(connect_options);

        Ok(Self {
            record_pool,
            lock_pool,
            schema_created: OnceCell::new(),
        })
    }

    /// Returns a name for messages, such as `db.example.com:5432/skills`.
    pub fn name(&self) -> String {
        let options = self.record_pool.connect_options();
        let host = options.get_host();
        let port = options.get_port();
        let database = options.get_database().unwrap_or_default();
        format!("{host}:{port}/{database}")
    }

    /// Returns the pool for queries. The first call creates the schema if it is missing.
    pub async fn pool(&self) -> Result<&PgPool, StoreError> {
        self.schema_created
            .get_or_try_init(|| self.create_schema())
            .await
            .map_err(|error| self.store_error(error))?;
        Ok(&self.record_pool)
    }

    /// Takes an advisory lock, or returns `None` if it is held.
    ///
    /// The lock lasts as long as the returned connection is kept.
    pub async fn try_lock(
        &self,
        name: &str,
    ) -> Result<Option<PoolConnection<sqlx::Postgres>>, StoreError> {
        self.with_retries(|| async {
            let mut connection = self.lock_pool.acquire().await?;
            let is_acquired = query_scalar::<_, bool>("SELECT pg_try_advisory_lock($1)")
                .bind(lock_id(name))
                .fetch_one(&mut *connection)
                .await?;
            Ok(is_acquired.then_some(connection))
        })
        .await
    }

    /// Returns whether any process holds an advisory lock, without trying to take it.
    pub async fn is_locked(&self, name: &str) -> Result<bool, StoreError> {
        // `pg_locks` shows a 64-bit id as its two halves, with `objsubid` 1.
        let sql =
            "SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database ON database = pg_database.oid
             WHERE datname = current_database() AND locktype = 'advisory' AND objsubid = 1
             AND (classid::bigint << 32 | objid::bigint) = $1)";
        self.with_retries(|| {
            query_scalar(sql)
                .bind(lock_id(name))
                .fetch_one(&self.record_pool)
        })
        .await
    }

    /// Converts an error from sqlx to one that names this database.
    pub fn store_error(&self, error: sqlx::Error) -> StoreError {
        let reason = match error {
            sqlx::Error::PoolTimedOut => "it does not answer".to_owned(),
            sqlx::Error::Database(error) => error.message().to_owned(),
            other => other.to_string(),
        };
        StoreError::Database(self.name(), reason)
    }

    async fn create_schema(&self) -> Result<(), sqlx::Error> {
        // This connects without the pool, which would hide why it cannot connect.
        let options = self.record_pool.connect_options();
        let mut connection = within(CONNECT_TIMEOUT, PgConnection::connect_with(&options)).await?;

        let exists: bool = query_scalar("SELECT to_regclass('skillkeeper.records') IS NOT NULL")
            .fetch_one(&mut connection)
            .await?;
        if !exists {
            connection.execute(SCHEMA).await?;
        }
        connection.close().await
    }

    /// Repeats `attempt` after transient errors, for up to [`RETRY_TIMEOUT`].
    ///
    /// A commit may be cut off after it took effect. Sending it again is safe, as revisions refuse
    /// a repeat.
    async fn with_retries<T, Fut>(&self, attempt: impl Fn() -> Fut) -> Result<T, StoreError>
    where
        Fut: Future<Output = Result<T, sqlx::Error>>,
    {
        // The schema must exist before the first query.
        self.pool().await?;

        let deadline = Instant::now() + RETRY_TIMEOUT;
        let backoff = ConstantBuilder::new()
            .with_delay(RETRY_DELAY)
            .without_max_times();
        let timed_attempt = || within(RETRY_TIMEOUT, attempt());
        timed_attempt
            .retry(backoff)
            .when(|error| is_transient(error) && Instant::now() < deadline)
            .await
            .map_err(|error| self.store_error(error))
    }
}

#[async_trait::async_trait]
impl Backend for Postgres {
    async fn call(&self, operation: Operation) -> Response {
        self.with_retries(|| queries::apply(&self.record_pool, &operation))
            .await?
    }
}

/// Returns the options that both pools share.
fn pool_options() -> PgPoolOptions {
    PgPoolOptions::new()
        .acquire_timeout(CONNECT_TIMEOUT)
        .idle_timeout(IDLE_TIMEOUT)
        .after_connect(|connection, _| {
            Box::pin(async {
                connection.execute(SET_KEEPALIVE).await?;
                Ok(())
            })
        })
}

/// Awaits `work` for at most `limit`, and then fails as a pool does when it gets no connection.
async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, sqlx::Error>>,
) -> Result<T, sqlx::Error> {
    timeout(limit, work)
        .await
        .unwrap_or(Err(sqlx::Error::PoolTimedOut))
}

/// Returns the number by which PostgreSQL knows the lock called `name`.
fn lock_id(name: &str) -> i64 {
    let digest = Sha256::digest(name);
    let first_bytes = digest.first_chunk().expect("a digest is longer");
    i64::from_be_bytes(*first_bytes)
}

/// Returns whether an error may go away by itself, so that trying again is worthwhile.
fn is_transient(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut => true,
        sqlx::Error::Database(error) => {
            let Some(code) = error.code() else {
                return false;
            };
            TRANSIENT_CODE_PREFIXES
                .iter()
                .any(|prefix| code.starts_with(prefix))
        }
        _ => false,
    }
}
