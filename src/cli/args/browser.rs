//! The flags of the commands that run a browser.

#[derive(Clone, Copy, Default, clap::Args)]
pub struct BrowserArgs {
    /// Show the browser's window
    #[arg(long)]
    pub headed: bool,

    /// Keep a screenshot after every step, in the run's evidence
    #[arg(long)]
    pub debug: bool,
}
