//! Whole messages to and from a browser, over pipes or a WebSocket.

use std::borrow::Cow;
use std::io;
use std::os::fd::OwnedFd;
use std::pin::Pin;
use std::sync::LazyLock;

use async_tungstenite::tokio::connect_async_with_config;
use async_tungstenite::tungstenite::{self, Message, protocol::WebSocketConfig};
use futures::stream::BoxStream;
use futures::{Sink, SinkExt, StreamExt, future};
use regex::bytes::{Captures, Regex};
use tokio::net::unix::pipe;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead, FramedWrite};

pub struct Transport {
    pub outgoing: Pin<Box<dyn Sink<String, Error = io::Error> + Send>>,
    /// Ends when the browser does.
    pub incoming: BoxStream<'static, Vec<u8>>,
}

impl Transport {
    pub fn over_pipes(input: OwnedFd, output: OwnedFd) -> io::Result<Self> {
        let codec = || AnyDelimiterCodec::new(vec![0], vec![0]);
        let writer = FramedWrite::new(pipe::Sender::from_owned_fd(output)?, codec());
        let reader = FramedRead::new(pipe::Receiver::from_owned_fd(input)?, codec());
        Ok(Self {
            outgoing: Box::pin(SinkExt::<String>::sink_map_err(writer, io::Error::other)),
            incoming: reader
                .scan((), |(), message| future::ready(message.ok().map(Vec::from)))
                .boxed(),
        })
    }

    pub async fn over_websocket(address: &str) -> Result<Self, tungstenite::Error> {
        let unlimited = WebSocketConfig::default()
            .max_message_size(None)
            .max_frame_size(None);
        let (socket, _) = connect_async_with_config(address, Some(unlimited)).await?;
        let (writer, reader) = StreamExt::split(socket);
        let messages = reader.scan((), |(), message| future::ready(message.ok()));
        Ok(Self {
            outgoing: Box::pin(
                writer
                    .sink_map_err(io::Error::other)
                    .with(|text| future::ok(Message::text(text))),
            ),
            incoming: messages
                .filter(|message| future::ready(message.is_text()))
                .map(|text| text.into_data().into())
                .boxed(),
        })
    }
}

/// JavaScript strings may hold half of a surrogate pair, which no Rust string can.
pub fn mend_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").expect("a fixed pattern")
    });
    ESCAPES.replace_all(json, |found: &Captures| {
        found.get(1).map_or(&found[0], |_| br"\ufffd").to_vec()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let mended = super::mend_surrogates(br#""\ud83d\ude00 \ud83d \\ud83d \ude00""#);
        assert_eq!(
            serde_json::from_slice::<String>(&mended).unwrap(),
            "😀 \u{fffd} \\ud83d \u{fffd}"
        );
    }
}
