// The tools that a page offers through WebMCP.

async function pageTools() {
  const tools = (await document.modelContext?.getTools()) ?? [];
  return tools.map(({ name, description, inputSchema }) => ({ name, description, schema: inputSchema ?? null }));
}

/** @param {string} name @param {object} values @returns {Promise<{ Ok: string } | { Err: string }>} */
async function callPageTool(name, values) {
  try {
    const tool = (await document.modelContext?.getTools())?.find((each) => each.name === name);
    return tool ? { Ok: (await document.modelContext?.executeTool(tool, values)) ?? "" } : { Err: "it is gone" };
  } catch (error) {
    return { Err: String(error) };
  }
}
