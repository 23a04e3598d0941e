// A read-only date field, with a pop-up calendar of two months.
import { longDate, monthName, shortDate } from "./dates.js";
import { copyOf, find, inputsOf } from "./dom.js";

/** @param {HTMLElement} field */
export function calendar(field) {
  const { shown, sent } = inputsOf(field);
  const popup = find(".calendar", field);
  /** @type {HTMLButtonElement} */
  const earlier = find(".earlier", field);
  /** @type {HTMLButtonElement} */
  const later = find(".later", field);
  /** @type {string[]} */
  let onSale = [];
  let monthsAhead = 0;

  shown.addEventListener("click", open);
  shown.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === "ArrowDown") {
      event.preventDefault();
      open();
    }
  });
  earlier.addEventListener("click", () => turnTo(monthsAhead - 1));
  later.addEventListener("click", () => turnTo(monthsAhead + 1));
  field.addEventListener("keydown", (event) => {
    popup.hidden ||= event.key === "Escape";
  });
  document.addEventListener("click", (event) => {
    popup.hidden ||= !event.composedPath().includes(field);
  });

  async function open() {
    if (onSale.length === 0) {
      onSale = await (await fetch("/api/dates")).json();
    }
    turnTo(monthsAhead);
    popup.hidden = false;
  }

  /** @param {number} ahead */
  function turnTo(ahead) {
    monthsAhead = ahead;
    find(".months", field).replaceChildren(month(ahead), month(ahead + 1));
    earlier.disabled = ahead === 0;
    later.disabled = !onSale.includes(iso(dayOf(ahead + 2, 1)));
  }

  /**
   * @param {number} ahead How many months after this one.
   * @param {number} day Day 0 is the last of the month before.
   */
  function dayOf(ahead, day) {
    const today = new Date(onSale[0]);
    return new Date(Date.UTC(today.getUTCFullYear(), today.getUTCMonth() + ahead, day));
  }

  /** @param {number} ahead */
  function month(ahead) {
    const first = dayOf(ahead, 1);
    const length = dayOf(ahead + 1, 0).getUTCDate();
    const days = Array.from({ length }, (_, index) => dayButton(dayOf(ahead, index + 1)));
    days[0].style.gridColumnStart = String(first.getUTCDay() || 7);
    const section = copyOf("#month");
    find("h2", section).textContent = monthName(first);
    find(".days", section).append(...days);
    return section;
  }

  /** @param {Date} date */
  function dayButton(date) {
    const button = document.createElement("button");
    button.type = "button";
    button.textContent = String(date.getUTCDate());
    button.ariaLabel = longDate(date);
    button.disabled = !onSale.includes(iso(date));
    button.addEventListener("click", () => {
      shown.value = shortDate(date);
      sent.value = iso(date);
      popup.hidden = true;
      shown.focus();
    });
    return button;
  }
}

/** @param {Date} date */
function iso(date) {
  return date.toISOString().slice(0, 10);
}
