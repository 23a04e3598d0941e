//! Carries whole messages to and from a browser, over pipes, a Unix socket or a WebSocket.

use std::borrow::Cow;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::pin::Pin;
use std::sync::LazyLock;

use async_tungstenite::tokio::connect_async_with_config;
use async_tungstenite::tungstenite::{self, Message, protocol::WebSocketConfig};
use futures::stream::BoxStream;
use futures::{Sink, SinkExt, Stream, StreamExt, future};
use regex::bytes::{Captures, Regex};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead, FramedWrite};

/// The two directions of a connection. Each item is one JSON message.
pub struct Transport {
    pub outgoing: Pin<Box<dyn Sink<String, Error = io::Error> + Send>>,

    /// This stream ends when the browser does.
    pub incoming: BoxStream<'static, Vec<u8>>,
}

impl Transport {
    /// Talks to a local browser.
    pub fn over_pipes(from_browser: OwnedFd, to_browser: OwnedFd) -> io::Result<Self> {
        let reader = pipe::Receiver::from_owned_fd(from_browser)?;
        Ok(Self::over_streams(
            reader,
            pipe::Sender::from_owned_fd(to_browser)?,
        ))
    }

    /// Talks to a browser through the relay in the process that started it.
    pub async fn over_socket(path: &Path) -> io::Result<Self> {
        let (reader, writer) = UnixStream::connect(path).await?.into_split();
        Ok(Self::over_streams(reader, writer))
    }

    /// Each message ends with a zero byte.
    fn over_streams(
        reader: impl AsyncRead + Send + 'static,
        writer: impl AsyncWrite + Send + 'static,
    ) -> Self {
        let codec = || AnyDelimiterCodec::new(vec![0], vec![0]);
        let writer = FramedWrite::new(writer, codec());
        let reader = FramedRead::new(reader, codec());

        Self {
            outgoing: Box::pin(SinkExt::<String>::sink_map_err(writer, io::Error::other)),
            incoming: until_first_error(reader).map(Vec::from).boxed(),
        }
    }

    /// Connects to a remote browser.
    pub async fn over_websocket(url: &str) -> Result<Self, tungstenite::Error> {
        let unlimited = WebSocketConfig::default()
            .max_message_size(None)
            .max_frame_size(None);
        let (socket, _) = connect_async_with_config(url, Some(unlimited)).await?;
        let (writer, reader) = StreamExt::split(socket);

        let outgoing = writer
            .sink_map_err(io::Error::other)
            .with(|text| future::ok(Message::text(text)));
        let incoming = until_first_error(reader)
            .filter(|message| future::ready(message.is_text()))
            .map(|message| Vec::from(message.into_data()));
        Ok(Self {
            outgoing: Box::pin(outgoing),
            incoming: incoming.boxed(),
        })
    }
}

fn until_first_error<T, E>(results: impl Stream<Item = Result<T, E>>) -> impl Stream<Item = T> {
    results.scan((), |(), result| future::ready(result.ok()))
}

/// Replaces each escape of half a surrogate pair in `json` with that of U+FFFD.
///
/// A JavaScript string may hold such a half, but a Rust string cannot.
pub fn replace_lone_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    // An escaped backslash and a whole pair are matched only to skip them. Group 1 is a lone half.
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").expect("a fixed pattern")
    });

    ESCAPES.replace_all(json, |escape: &Captures| {
        let is_lone_surrogate = escape.get(1).is_some();
        if is_lone_surrogate {
            br"\ufffd".to_vec()
        } else {
            escape[0].to_vec()
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let json = replace_lone_surrogates(br#""\ud83d\ude00 \ud83d \\ud83d \ude00""#);
        assert_eq!(
            serde_json::from_slice::<String>(&json).unwrap(),
            "😀 \u{fffd} \\ud83d \u{fffd}"
        );
    }
}
