// The picker lists only the branches of the region in the footer.
import { field } from "../form.js";

const picker = /** @type {HTMLElement} */ (document.querySelector("[role=combobox]"));
const list = /** @type {HTMLElement} */ (document.querySelector("[role=listbox]"));
const region = /** @type {HTMLSelectElement} */ (document.querySelector("select"));

picker.addEventListener("click", async () => {
  if (list.hidden) {
    const response = await fetch(`/c/branches?${new URLSearchParams({ region: region.value })}`);
    show(await response.json());
  } else {
    show([]);
  }
});
region.addEventListener("change", () => show([]));

/** @param {string[]} branches None closes the list. */
function show(branches) {
  list.replaceChildren(...branches.map(option));
  list.hidden = branches.length === 0;
  picker.ariaExpanded = String(!list.hidden);
}

/** @param {string} branch */
function option(branch) {
  const item = document.createElement("li");
  item.role = "option";
  item.textContent = branch;
  item.addEventListener("click", () => {
    picker.textContent = branch;
    field.value = branch;
    show([]);
  });
  return item;
}
