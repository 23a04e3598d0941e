// Tells the test where on the screen each element with an id is, whenever that changes.
let told = "";
setInterval(() => {
  const top = screenY + outerHeight - innerHeight;
  const places = [...document.querySelectorAll("[id]")].map((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return width ? `${element.id}=${Math.round(screenX + x + width / 2)},${Math.round(top + y + height / 2)};` : "";
  });
  if (told !== places.join("")) fetch(`/places?${places.join("")}`);
  told = places.join("");
}, 50);
