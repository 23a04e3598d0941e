//! What is kept as files and not as records: the state folder, lock files, and evidence, which may
//! also go to an S3 bucket.

mod bucket;
mod bucket_settings;
mod downloads;
mod file_lock;
mod state_dir;
mod sweep;

pub use bucket::{Bucket, media_type};
pub use bucket_settings::BucketSettings;
pub use downloads::Downloads;
pub use file_lock::FileLock;
pub use state_dir::{BACKUPS_FOLDER, OWNER_ONLY, StateDir, safe_file_name, write_private};
pub use sweep::Sweep;
