// The tools that a page offers to programs through WebMCP.

/** Returns the page's tools. There are none unless the browser has WebMCP turned on. */
async function pageTools() {
  const tools = (await document.modelContext?.getTools()) ?? [];
  return tools.map(({ name, description, inputSchema }) => ({ name, description, schema: inputSchema ?? null }));
}

/**
 * Runs one of the page's tools, and returns its result or what it threw.
 * @param {string} name
 * @param {object} values
 * @returns {Promise<{ Ok: string } | { Err: string }>}
 */
async function callPageTool(name, values) {
  try {
    const tools = await document.modelContext?.getTools();
    const tool = tools?.find((offered) => offered.name === name);
    if (!tool) return { Err: "it is gone" };

    const result = await document.modelContext?.executeTool(tool, values);
    return { Ok: result ?? "" };
  } catch (error) {
    return { Err: String(error) };
  }
}
