// An announcement covers the form until it is closed.
import "../form.js";

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    document.querySelector(".tour")?.remove();
  }
});
