// What is seriously wrong with the page: by axe-core in light and dark, and by running off the screen.
async function audit() {
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  for (const scheme of ["light", "dark"]) {
    document.documentElement.style.colorScheme = scheme;
    for (const { id, impact, nodes } of (await axe.run({ preload: false })).violations) {
      if (impact === "serious" || impact === "critical") faults.push(`${scheme} ${id} at ${nodes[0].target}`);
    }
  }
  return faults.join("; ") || "none";
}
