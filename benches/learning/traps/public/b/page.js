// A delivery home goes to the saved postcode, which the field keeps whatever is typed.
import { field } from "../form.js";

const [home, gift] = document.querySelectorAll("nav button");

for (const button of [home, gift]) {
  button.addEventListener("click", () => {
    home.ariaPressed = String(button === home);
    gift.ariaPressed = String(button === gift);
    field.value = button === home ? field.defaultValue : "";
  });
}

field.addEventListener("input", () => {
  if (home.ariaPressed === "true") {
    field.value = field.defaultValue;
  }
});
