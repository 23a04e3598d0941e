// The search form.
import { autocomplete } from "./autocomplete.js";
import { calendar } from "./calendar.js";
import { find, inputsOf } from "./dom.js";

const REQUIRED = [
  { field: "#origin", message: "Choose where you fly from in the list of airports." },
  { field: "#destination", message: "Choose where you fly to in the list of airports." },
  { field: "#departure", message: "Choose a departure date." },
];

autocomplete(find("#origin"));
autocomplete(find("#destination"));
calendar(find("#departure"));

find("form").addEventListener("submit", (event) => {
  const missing = REQUIRED.find(({ field }) => !inputsOf(find(field)).sent.value);
  if (missing) {
    event.preventDefault();
    find("[role=alert]").textContent = missing.message;
  }
});
