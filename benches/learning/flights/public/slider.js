// A slider that only the mouse moves.
import { find } from "./dom.js";

const STEP = 10;

/**
 * @param {HTMLElement} track
 * @param {(value: number) => void} onChange Gets the first value too.
 */
export function slider(track, onChange) {
  const thumb = find("[role=slider]", track);
  const min = Number(thumb.ariaValueMin);
  const max = Number(thumb.ariaValueMax);

  track.addEventListener("mousedown", (event) => {
    event.preventDefault();
    follow(event);
    document.addEventListener("mousemove", follow);
  });
  document.addEventListener("mouseup", () => document.removeEventListener("mousemove", follow));
  set(Number(thumb.ariaValueNow));

  /** @param {MouseEvent} event */
  function follow(event) {
    const { left, width } = track.getBoundingClientRect();
    const share = Math.max(0, Math.min((event.clientX - left) / width, 1));
    const value = min + STEP * Math.round((share * (max - min)) / STEP);
    if (value !== Number(thumb.ariaValueNow)) {
      set(value);
    }
  }

  /** @param {number} value */
  function set(value) {
    thumb.ariaValueNow = String(value);
    thumb.style.left = `${(100 * (value - min)) / (max - min)}%`;
    onChange(value);
  }
}
