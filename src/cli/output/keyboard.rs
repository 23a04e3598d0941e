//! Reads what the user types while a browser window is open.

use tokio::io::{AsyncBufReadExt, BufReader, Lines, Stdin};

/// The lines of standard input. A command makes only one, since it buffers what it reads.
pub struct Keyboard {
    lines: Lines<BufReader<Stdin>>,
}

impl Keyboard {
    pub fn new() -> Self {
        Self {
            lines: BufReader::new(tokio::io::stdin()).lines(),
        }
    }

    /// Returns the next line, or `None` if standard input is closed or cannot be read.
    pub async fn read_line(&mut self) -> Option<String> {
        self.lines.next_line().await.ok().flatten()
    }

    /// Waits for Enter. If standard input is closed, this never returns.
    pub async fn wait_for_enter(&mut self) {
        if self.read_line().await.is_none() {
            std::future::pending::<()>().await;
        }
    }
}
