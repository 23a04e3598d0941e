//! The console errors, uncaught exceptions and dismissed dialogs of a context.

use super::recent::push_recent;

/// How many notices of each kind are kept.
const MAX_NOTICES: usize = 100;

/// This is longer than any secret, so that a cut never leaves part of a secret in the start of a
/// notice, which is what gets shown.
const MAX_NOTICE_BYTES: usize = 32 << 10;

/// The number of the action that was current, and the text.
pub type Notice = (usize, String);

/// The latest messages from the page, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Notices {
    pub console_errors: Vec<Notice>,
    pub exceptions: Vec<Notice>,

    /// The questions of the dialogs that we answered with no.
    pub dismissed_dialogs: Vec<Notice>,

    /// All that the console has shown, with the level of each line. Only a traced context has it.
    pub console_log: Vec<Notice>,
}

impl Notices {
    pub(in crate::browser) fn add_console_error(&mut self, action: usize, text: &str) {
        add(&mut self.console_errors, action, text);
    }

    pub(in crate::browser) fn add_to_console_log(&mut self, action: usize, line: &str) {
        add(&mut self.console_log, action, line);
    }

    pub(in crate::browser) fn add_exception(&mut self, action: usize, text: &str) {
        add(&mut self.exceptions, action, text);
    }

    pub(in crate::browser) fn add_dismissed_dialog(&mut self, action: usize, question: &str) {
        add(&mut self.dismissed_dialogs, action, question);
    }
}

fn add(notices: &mut Vec<Notice>, action: usize, text: &str) {
    let truncated = &text[..text.floor_char_boundary(MAX_NOTICE_BYTES)];
    push_recent(notices, (action, truncated.to_owned()), MAX_NOTICES);
}
