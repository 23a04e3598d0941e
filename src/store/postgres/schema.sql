-- The lock keeps two processes that start together from both creating the schema.
SELECT pg_advisory_xact_lock(0, 0);
CREATE SCHEMA IF NOT EXISTS skillkeeper;

-- No revision is given twice, so a record that was deleted and created again is not taken for the
-- one that was read.
CREATE SEQUENCE IF NOT EXISTS skillkeeper.revisions;

-- Keys are bytes, because they can hold NUL and must sort as they do in sled.
CREATE TABLE IF NOT EXISTS skillkeeper.records (
    key bytea PRIMARY KEY,
    revision bigint NOT NULL DEFAULT nextval('skillkeeper.revisions'),
    json text NOT NULL
);
