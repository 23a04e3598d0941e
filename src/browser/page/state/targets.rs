//! The sessions, frames and isolated worlds that belong to a context.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::browser::cdp::connection::Session;
use crate::browser::page::world::World;

/// Tells which events are a context's own, and through which session each frame is reached.
#[derive(Default)]
pub struct Targets {
    /// The session of each tab and out-of-process frame, by session id.
    pub sessions: HashMap<String, Session>,

    /// Every frame that the context has had.
    pub frame_ids: HashSet<String>,

    /// The session of each out-of-process frame, by frame id.
    pub remote_frames: HashMap<String, Session>,

    /// The isolated world in each frame's current document, by frame id.
    pub worlds: HashMap<String, Arc<World>>,
}

impl Targets {
    /// Returns the frame's world, if it has one that is still usable through `session`.
    pub fn usable_world(&self, session: &Session, frame_id: &str) -> Option<Arc<World>> {
        self.worlds
            .get(frame_id)
            .filter(|world| world.session.id == session.id && !world.is_stale())
            .cloned()
    }

    /// Forgets all that was reached through a session, and returns whether the session was known.
    pub fn remove_session(&mut self, session_id: &str) -> bool {
        let remains = |session: &Session| session.id.as_deref() != Some(session_id);
        self.remote_frames.retain(|_, session| remains(session));
        self.worlds.retain(|_, world| remains(&world.session));
        self.sessions.remove(session_id).is_some()
    }
}
