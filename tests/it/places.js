// Reports to the test where each element with an id is on the screen, whenever that changes.
let lastReport = "";

setInterval(() => {
  const pageTop = screenY + outerHeight - innerHeight;

  let report = "";
  for (const element of document.querySelectorAll("[id]")) {
    const { x, y, width, height } = element.getBoundingClientRect();
    if (width) {
      const centreX = Math.round(screenX + x + width / 2);
      const centreY = Math.round(pageTop + y + height / 2);
      report += `${element.id}=${centreX},${centreY};`;
    }
  }

  if (report !== lastReport) {
    fetch(`/places?${report}`);
    lastReport = report;
  }
}, 50);
