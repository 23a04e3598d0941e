// What the three pages share: a form, and an output for its answer.

const form = document.forms[0];
export const field = /** @type {HTMLInputElement} */ (form.querySelector("input"));
const output = /** @type {HTMLOutputElement} */ (document.querySelector("output"));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  output.value = "";
  const response = await fetch(`${form.action}?${new URLSearchParams({ [field.name]: field.value.trim() })}`);
  output.value = await response.json();
});
