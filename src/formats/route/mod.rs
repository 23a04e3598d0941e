//! `route.yaml` as a subject of repair: how new steps become changes to a skill's files.

mod guide;
mod recording;
mod rewrite;
mod subject;

pub use subject::RouteSubject;
