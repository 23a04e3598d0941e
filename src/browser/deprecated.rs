//! Earlier signatures, kept until their callers have moved.

use std::time::Duration;

use serde_json::Value;

use super::error::Ready;
use super::page::download::DownloadError;
use super::page::input::mouse::Point;
use super::{BrowserError, Context, DialogAnswer, Handle};

impl Handle {
    #[deprecated(
        note = "use `scroll_into_view_if_enabled()` for `true`, `scroll_into_view()` for `false`"
    )]
    pub async fn aim(&self, enabled: bool) -> Result<Ready<Point>, BrowserError> {
        if enabled {
            self.scroll_into_view_if_enabled().await
        } else {
            self.scroll_into_view().await
        }
    }
}

impl Context {
    #[deprecated(
        note = "use `prepare_click(handle)` for `true`, `move_mouse_to(handle)` for `false`"
    )]
    pub async fn hover(
        &self,
        handle: &Handle,
        will_press: bool,
    ) -> Result<Ready<Point>, BrowserError> {
        if will_press {
            self.prepare_click(handle).await
        } else {
            self.move_mouse_to(handle).await
        }
    }

    #[deprecated(
        note = "use `start_action(number, DialogAnswer::Dismiss)` or `DialogAnswer::accept_if(flag)`"
    )]
    pub fn begin_action(&self, number: usize, accept_dialogs: bool) {
        self.start_action(number, DialogAnswer::accept_if(accept_dialogs));
    }

    #[deprecated(note = "use `run_script`, whose inner error has the text in `.message`")]
    pub async fn evaluate(
        &self,
        source: &str,
        inputs: Value,
    ) -> Result<Result<Value, String>, BrowserError> {
        let result = self.run_script(source, inputs).await?;
        Ok(result.map_err(|thrown| thrown.message))
    }

    #[deprecated(note = "use `run_page_tool`, whose inner error has the text in `.message`")]
    pub async fn call_page_tool(
        &self,
        name: &str,
        arguments: &Value,
    ) -> Result<Result<String, String>, BrowserError> {
        let result = self.run_page_tool(name, arguments).await?;
        Ok(result.map_err(|thrown| thrown.message))
    }

    #[deprecated(
        note = "use `wait_for_download`: the file has `.name` and `.content`, the error `.to_string()`"
    )]
    pub async fn download(
        &self,
        timeout: Duration,
    ) -> Result<Result<(String, Vec<u8>), &'static str>, BrowserError> {
        Ok(match self.wait_for_download(timeout).await? {
            Ok(file) => Ok((file.name, file.content)),
            Err(DownloadError::NeverBegan) => Err("no download began"),
            Err(DownloadError::Unfinished) => Err("the download did not end"),
            Err(DownloadError::Interrupted) => {
                Err("the download broke off, or is past the limit of 100 MiB")
            }
        })
    }
}
