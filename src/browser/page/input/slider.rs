//! Moves a slider that the page draws, with the arrow keys or else with the mouse.

use serde::Deserialize;
use serde_json::json;

use super::mouse::Point;
use crate::browser::error::{BrowserError, NotReady, Ready};
use crate::browser::page::context::BrowserContext;
use crate::browser::page::handle::ElementHandle;

const MAX_KEY_PRESSES: usize = 1000;

/// A slider that is further than this many steps from its value is dragged first.
const MAX_STEPS_BY_KEY: f64 = 100.0;

/// Halving a track this often comes down to less than a pixel.
const MAX_DRAGS: usize = 12;

/// Values that are closer than this count as equal.
const TOLERANCE: f64 = 1e-9;

/// The keys that may raise and lower a value. A page that reads from right to left swaps the first pair.
const KEY_PAIRS: [[&str; 2]; 2] = [["ArrowRight", "ArrowLeft"], ["ArrowUp", "ArrowDown"]];

#[derive(Clone, Copy, Deserialize)]
struct SliderState {
    value: Option<f64>,
    min: Option<f64>,
    max: Option<f64>,
}

#[derive(Deserialize)]
struct Geometry {
    handle: Option<Point>,

    /// The ends of the track at the lowest and at the highest value.
    low: Point,
    high: Point,
}

/// What one press of a key does to a slider.
#[derive(Clone, Copy)]
struct Keys {
    raise: &'static str,
    lower: &'static str,
    step: f64,
}

/// A slider on its way to a value.
struct Slider<'a> {
    page: &'a BrowserContext,
    handle: &'a ElementHandle,
    wanted: f64,
    state: SliderState,
}

impl BrowserContext {
    /// Moves a slider until it has `value`.
    pub async fn move_slider(
        &self,
        handle: &ElementHandle,
        value: &str,
    ) -> Result<Ready, BrowserError> {
        let Ok(wanted) = value.trim().parse::<f64>() else {
            let detail = "numbers such as 12.5".to_owned();
            return Ok(Err(NotReady::NoOption { detail }));
        };
        let mut slider = Slider {
            page: self,
            handle,
            wanted,
            state: handle.call_with("sliderState", json!(null)).await?,
        };

        if let (Some(min), Some(max)) = (slider.state.min, slider.state.max)
            && !(min..=max).contains(&wanted)
        {
            let detail = format!("{min} to {max}");
            return Ok(Err(NotReady::NoOption { detail }));
        }

        slider.move_to_value().await?;
        if slider.has_arrived() {
            return Ok(Ok(()));
        }
        let detail = slider.value().to_string();
        Ok(Err(NotReady::NoOption { detail }))
    }
}

impl Slider<'_> {
    fn value(&self) -> f64 {
        self.state.value.unwrap_or(f64::NAN)
    }

    fn distance(&self) -> f64 {
        (self.wanted - self.value()).abs()
    }

    fn has_arrived(&self) -> bool {
        self.distance() < TOLERANCE
    }

    async fn move_to_value(&mut self) -> Result<(), BrowserError> {
        if self.has_arrived() {
            return Ok(());
        }

        let Some(keys) = self.find_keys().await? else {
            return self.drag_to_value(TOLERANCE).await;
        };
        let reach_of_keys = keys.step * MAX_STEPS_BY_KEY;
        if self.distance() > reach_of_keys {
            self.drag_to_value(reach_of_keys).await?;
            let _ = self.handle.focus_and_select().await?;
        }
        self.step_to_value(keys).await
    }

    /// Presses keys until one changes the value. Returns `None` if the slider takes no keys.
    async fn find_keys(&mut self) -> Result<Option<Keys>, BrowserError> {
        if self.handle.focus_and_select().await?.is_err() {
            return Ok(None);
        }

        for mut pair in KEY_PAIRS {
            if self.wanted < self.value() {
                pair.reverse();
            }
            for [key, opposite] in [pair, [pair[1], pair[0]]] {
                let change = self.press(key).await?;
                if change.abs() < TOLERANCE || change.is_nan() {
                    continue;
                }
                let (raise, lower) = if change > 0.0 {
                    (key, opposite)
                } else {
                    (opposite, key)
                };
                let step = change.abs();
                return Ok(Some(Keys { raise, lower, step }));
            }
        }
        Ok(None)
    }

    async fn step_to_value(&mut self, keys: Keys) -> Result<(), BrowserError> {
        let mut visited: Vec<f64> = Vec::new();

        // A value that comes again means that the slider is at its end, or steps over the wanted one.
        while !self.has_arrived()
            && !visited.contains(&self.value())
            && visited.len() < MAX_KEY_PRESSES
        {
            visited.push(self.value());
            let key = if self.value() < self.wanted {
                keys.raise
            } else {
                keys.lower
            };
            self.press(key).await?;
        }
        Ok(())
    }

    /// Searches the track by halves until the value is within `tolerance`. The scale need not be even.
    async fn drag_to_value(&mut self, tolerance: f64) -> Result<(), BrowserError> {
        let mut lowest = 0.0;
        let mut highest = 1.0;
        let mut fraction = match (self.state.min, self.state.max) {
            (Some(min), Some(max)) if max > min => (self.wanted - min) / (max - min),
            _ => 0.5,
        };

        for _ in 0..MAX_DRAGS {
            let geometry: Option<Geometry> = self.handle.call("sliderGeometry").await?;
            let Some(geometry) = geometry else {
                return Ok(());
            };
            let end = geometry.low.towards(geometry.high, fraction);
            let start = geometry.handle.unwrap_or(end);
            self.page.drag_within(self.handle, start, end).await?;

            self.look().await?;
            if self.distance() < tolerance {
                break;
            }
            if self.value() < self.wanted {
                lowest = fraction;
            } else {
                highest = fraction;
            }
            fraction = f64::midpoint(lowest, highest);
        }
        Ok(())
    }

    /// Presses a key, and returns by how much that has changed the value.
    async fn press(&mut self, key: &str) -> Result<f64, BrowserError> {
        let before = self.value();
        self.page.press(&[key]).await?;
        self.look().await?;
        Ok(self.value() - before)
    }

    async fn look(&mut self) -> Result<(), BrowserError> {
        let previous = json!(self.state.value);
        self.state = self.handle.call_with("sliderState", previous).await?;
        Ok(())
    }
}
