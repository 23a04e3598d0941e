// An airport field. It has a value only once one of its suggestions has been picked.
import { find, inputsOf } from "./dom.js";

/** @typedef {{code: string, label: string}} Suggestion */

/** @param {HTMLElement} field */
export function autocomplete(field) {
  const { shown, sent } = inputsOf(field);
  const list = find("[role=listbox]", field);
  /** @type {Suggestion[]} */
  let suggestions = [];
  let active = -1;

  shown.addEventListener("input", async () => {
    const text = shown.value;
    sent.value = "";
    offer([]);
    if (text.trim().length < 2) {
      return;
    }
    const response = await fetch(`/api/airports?q=${encodeURIComponent(text)}`);
    const found = await response.json();
    if (shown.value === text && document.activeElement === shown) {
      offer(found);
    }
  });
  shown.addEventListener("keydown", (event) => {
    if (list.hidden) {
      return;
    }
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      highlight(active + (event.key === "ArrowDown" ? 1 : -1));
    } else if (event.key === "Enter" && active >= 0) {
      event.preventDefault();
      pick(suggestions[active]);
    } else if (event.key === "Escape") {
      offer([]);
    }
  });
  shown.addEventListener("blur", () => offer([]));
  // The field keeps the focus, so that the list is still there when the click ends.
  list.addEventListener("mousedown", (event) => event.preventDefault());

  /** @param {Suggestion[]} found */
  function offer(found) {
    suggestions = found;
    active = -1;
    list.replaceChildren(...found.map(option));
    list.hidden = found.length === 0;
    shown.ariaExpanded = String(!list.hidden);
    shown.removeAttribute("aria-activedescendant");
  }

  /** @param {Suggestion} suggestion */
  function option(suggestion) {
    const item = document.createElement("li");
    item.id = `${list.id}-${suggestion.code}`;
    item.role = "option";
    item.textContent = suggestion.label;
    item.addEventListener("click", () => pick(suggestion));
    return item;
  }

  /** @param {number} index */
  function highlight(index) {
    active = Math.max(0, Math.min(index, suggestions.length - 1));
    for (const [position, item] of [...list.children].entries()) {
      item.ariaSelected = String(position === active);
    }
    shown.setAttribute("aria-activedescendant", list.children[active].id);
  }

  /** @param {Suggestion} suggestion */
  function pick({ code, label }) {
    shown.value = label;
    sent.value = code;
    offer([]);
  }
}
