// Returns the page's serious faults, or "none": sideways scrolling, and what axe-core finds in the
// light and the dark colour scheme.
async function audit() {
  const faults = [];
  if (document.documentElement.scrollWidth > innerWidth) {
    faults.push("the page scrolls sideways");
  }

  for (const scheme of ["light", "dark"]) {
    document.documentElement.style.colorScheme = scheme;
    const { violations } = await axe.run({ preload: false });
    for (const { id, impact, nodes } of violations) {
      if (impact === "serious" || impact === "critical") {
        faults.push(`${scheme} ${id} at ${nodes[0].target}`);
      }
    }
  }
  return faults.join("; ") || "none";
}
