// Reads a slider that the page draws, and finds its track.

/** How a slider with no ARIA role gives itself away. */
const SLIDER_MARKUP = "[role=slider], [class*=slider i], [id*=slider i], [class*=thumb i], [class*=range i]";
const SLIDER_HANDLES = "[role=slider], [class*=handle i], [class*=thumb i], [class*=knob i]";

/** How many levels up from a handle its track, or the text with its value, may be. */
const MAX_SLIDER_LEVELS = 4;

/** A track is at least this long, in pixels, and at least this many times as long as it is wide. */
const MIN_TRACK_LENGTH = 60;
const MIN_TRACK_RATIO = 3;

const SHOWN_NUMBER = /-?\d+(?:,\d{3})*(?:\.\d+)?/g;

/** @param {Element} element */
function isSlider(element) {
  if (element.hasAttribute("aria-valuenow")) return true;
  return element.matches(SLIDER_MARKUP) && trackOf(element) !== undefined && valueOfSlider(element) !== null;
}

/**
 * Returns a slider's value, and its bounds if it declares them.
 * @param {number} id
 * @param {number | null} previous If the value is still this, the page gets a frame in which to change it.
 */
async function sliderState(id, previous) {
  const slider = fieldOf(id);
  if (valueOfSlider(slider) === previous) await nextAnimationFrame();

  const bound = (/** @type {string} */ name) => Number.parseFloat(slider.getAttribute(name) ?? "");
  const value = withCaches(() => valueOfSlider(slider));
  return { value, min: bound("aria-valuemin"), max: bound("aria-valuemax") };
}

/**
 * Returns the value that a slider declares, or else the one number that is shown nearest to it.
 * @param {Element} slider
 */
function valueOfSlider(slider) {
  const declared = slider.getAttribute("aria-valuenow");
  if (declared !== null) return Number(declared);

  for (const level of selfAndAncestors(slider).slice(0, MAX_SLIDER_LEVELS)) {
    const values = descendants(level).filter(isField).map(shownValue);
    const numbers = unique([textOf(level), ...values].join(" ").match(SHOWN_NUMBER) ?? []);
    if (numbers.length > 0) return numbers.length === 1 ? Number(numbers[0].replaceAll(",", "")) : null;
  }
  return null;
}

/**
 * Returns the slider itself if it has the shape of a track, or else the nearest ancestor that has.
 * @param {Element} slider
 */
function trackOf(slider) {
  const levels = selfAndAncestors(slider).slice(0, MAX_SLIDER_LEVELS);
  return levels.find((level) => {
    const { width, height } = level.getBoundingClientRect();
    const length = Math.max(width, height);
    return length >= MIN_TRACK_LENGTH && length >= MIN_TRACK_RATIO * Math.min(width, height);
  });
}

/**
 * Returns the slider's handle, if it has one, and the ends of its track at the lowest and the highest value.
 * @param {number} id
 */
function sliderGeometry(id) {
  const slider = fieldOf(id);
  const track = trackOf(slider);
  if (!track) return null;

  const inner = descendants(slider).find((part) => part.matches(SLIDER_HANDLES));
  const handle = track === slider ? inner : slider;
  const grip = (handle ?? track).getBoundingClientRect();
  const middle = { x: grip.left + grip.width / 2, y: grip.top + grip.height / 2 };

  const { left, right, top, bottom, width, height } = track.getBoundingClientRect();
  let ends = [left, right].map((x) => ({ x, y: middle.y }));
  if (height > width) {
    ends = [bottom, top].map((y) => ({ x: middle.x, y }));
  } else if (styleOf(track).direction === "rtl") {
    ends.reverse();
  }
  return { handle: handle ? middle : null, low: ends[0], high: ends[1] };
}
