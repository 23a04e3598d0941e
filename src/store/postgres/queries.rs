//! The SQL for each of the backend's operations.

use sqlx::{PgPool, query, query_as};

use crate::store::backend::{
    Entry, NO_REVISION, Operation, Order, Response, Write, prefix_end, ranges_outside,
};
use crate::store::error::StoreError;

/// The columns `key`, `revision` and `json`.
type Row = (Vec<u8>, i64, String);

/// Performs one operation.
///
/// The outer error is the database's, and may be worth a retry. The inner one is a conflict.
pub async fn apply(pool: &PgPool, operation: &Operation) -> Result<Response, sqlx::Error> {
    let rows = match operation {
        Operation::Commit(writes) => return commit(pool, writes).await,
        Operation::Get(key) => get(pool, key).await?,
        Operation::Scan {
            prefix,
            after,
            order,
            limit,
        } => scan(pool, prefix, after.as_deref(), *order, *limit).await?,
        Operation::AllBut(prefixes) => all_but(pool, prefixes).await?,
    };

    let entries = rows.into_iter().map(decode).collect();
    Ok(Ok(entries))
}

fn decode((key, revision, json): Row) -> Entry {
    Entry {
        key: String::from_utf8_lossy(&key).into_owned(),
        revision: revision.cast_unsigned(),
        json,
    }
}

async fn get(pool: &PgPool, key: &str) -> Result<Vec<Row>, sqlx::Error> {
    query_as("SELECT key, revision, json FROM skillkeeper.records WHERE key = $1")
        .bind(key.as_bytes())
        .fetch_all(pool)
        .await
}

async fn scan(
    pool: &PgPool,
    prefix: &str,
    after: Option<&str>,
    order: Order,
    limit: usize,
) -> Result<Vec<Row>, sqlx::Error> {
    let sql = match order {
        Order::Ascending => {
            "SELECT key, revision, json FROM skillkeeper.records WHERE key >= $1 AND key < $2
             ORDER BY key LIMIT $3"
        }
        Order::Descending => {
            "SELECT key, revision, json FROM skillkeeper.records WHERE key >= $1 AND key < $2
             ORDER BY key DESC LIMIT $3"
        }
    };

    let range = match (after, order) {
        (None, _) => prefix.to_owned()..prefix_end(prefix),
        // Adding NUL gives the very next key.
        (Some(after), Order::Ascending) => format!("{after}\0")..prefix_end(prefix),
        (Some(after), Order::Descending) => prefix.to_owned()..after.to_owned(),
    };

    // A limit that is too large for PostgreSQL becomes NULL, which means no limit.
    let limit = i64::try_from(limit).ok();

    query_as(sql)
        .bind(range.start.into_bytes())
        .bind(range.end.into_bytes())
        .bind(limit)
        .fetch_all(pool)
        .await
}

async fn all_but(pool: &PgPool, prefixes: &[String]) -> Result<Vec<Row>, sqlx::Error> {
    let mut starts = Vec::new();
    let mut ends = Vec::new();
    for range in ranges_outside(prefixes) {
        starts.push(range.start.into_bytes());
        ends.push(range.end.into_bytes());
    }

    // One statement reads all the ranges, so that they are read at one instant.
    let sql = "SELECT key, revision, json FROM unnest($1, $2) AS gap (first, past)
               JOIN skillkeeper.records ON key >= first AND key < past ORDER BY key";
    query_as(sql).bind(starts).bind(ends).fetch_all(pool).await
}

async fn commit(pool: &PgPool, writes: &[Write]) -> Result<Response, sqlx::Error> {
    // Every process writes keys in the same order, so that two commits cannot deadlock.
    let mut writes: Vec<&Write> = writes.iter().collect();
    writes.sort_by_key(|write| &write.key);

    let mut transaction = pool.begin().await?;
    for write in writes {
        let result = query(statement_for(write))
            .bind(write.key.as_bytes())
            .bind(&write.json)
            .bind(write.expected_revision.map(u64::cast_signed))
            .execute(&mut *transaction)
            .await?;

        if write.expected_revision.is_some() && result.rows_affected() == 0 {
            transaction.rollback().await?;
            return Ok(Err(StoreError::Conflict(write.key.clone())));
        }
    }

    transaction.commit().await?;
    Ok(Ok(Vec::new()))
}

/// Returns the SQL for a write. `$1` is the key, `$2` the JSON and `$3` the expected revision.
///
/// A statement with an expected revision affects no row if the key has another.
fn statement_for(write: &Write) -> &'static str {
    match (write.expected_revision, &write.json) {
        (None, Some(_)) => {
            "INSERT INTO skillkeeper.records (key, json) VALUES ($1, $2)
             ON CONFLICT (key) DO UPDATE SET json = $2, revision = DEFAULT"
        }
        (None, None) => "DELETE FROM skillkeeper.records WHERE key = $1",
        (Some(NO_REVISION), Some(_)) => {
            "INSERT INTO skillkeeper.records (key, json) VALUES ($1, $2) ON CONFLICT DO NOTHING"
        }
        // There is nothing to delete, so this only checks that the key is still absent.
        (Some(NO_REVISION), None) => {
            "SELECT WHERE NOT EXISTS (SELECT FROM skillkeeper.records WHERE key = $1)"
        }
        (Some(_), Some(_)) => {
            "UPDATE skillkeeper.records SET json = $2, revision = DEFAULT
             WHERE key = $1 AND revision = $3"
        }
        (Some(_), None) => "DELETE FROM skillkeeper.records WHERE key = $1 AND revision = $3",
    }
}
