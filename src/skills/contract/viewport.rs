//! The size of the browser's viewport, written as in `1280x800`.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

const MAX_SIDE_PIXELS: u16 = 10_000;

// The width and the height in pixels. A doc comment here would change the JSON Schema's shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Viewport(pub u16, pub u16);

/// The error for text that is not a viewport.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a viewport: write it as in 1280x800, up to {MAX_SIDE_PIXELS} a side")]
pub struct ViewportError(String);

impl Default for Viewport {
    fn default() -> Self {
        Self(1280, 800)
    }
}

impl FromStr for Viewport {
    type Err = ViewportError;

    fn from_str(text: &str) -> Result<Self, ViewportError> {
        if let Some((width, height)) = text.split_once(['x', 'X', '×'])
            && let Some(width) = parse_side(width)
            && let Some(height) = parse_side(height)
        {
            return Ok(Self(width, height));
        }
        Err(ViewportError(text.to_owned()))
    }
}

impl TryFrom<String> for Viewport {
    type Error = ViewportError;

    fn try_from(text: String) -> Result<Self, ViewportError> {
        text.parse()
    }
}

fn parse_side(text: &str) -> Option<u16> {
    let pixels = text.trim().parse().ok()?;
    (1..=MAX_SIDE_PIXELS).contains(&pixels).then_some(pixels)
}
