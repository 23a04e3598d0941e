// Finds the elements for one part of a target, in this frame.

const TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-qa", "data-cy"];

/**
 * @param {QueryPart} part
 * @param {number[] | null} scopeIds What the part before it matched.
 * @returns {Found[] | string} The matches and the frames among them, in order, or why the part is not valid.
 */
function find(part, scopeIds) {
  changedSinceLook = false;
  const scopes = scopeIds ? scopeIds.map(elementOf) : [document];
  const pool = scopes.length === 1 ? descendants(scopes[0]) : [...new Set(scopes.flatMap(descendants))];
  const shows = (/** @type {Element} */ element) =>
    isVisible(element) || (part.hiddenFileInputs && element.matches("input[type=file]"));
  let matches;
  try {
    matches = byKind(part, scopes, pool).filter(shows);
    for (const { kind, words } of part.filters) matches = FILTERS[kind](matches, words, pool);
  } catch (error) {
    if (error instanceof DOMException || error instanceof SyntaxError || error instanceof TypeError)
      return error.message;
    throw error;
  }
  const matched = new Set(matches);
  const frames = new Set(
    [...scopes, ...pool].filter((node) => node instanceof Element && isFrame(node) && isVisible(node)),
  );
  const pooled = new Set(frames.size ? pool : []);
  const outside = [...scopes, ...matches].filter(
    (node) => node instanceof Element && !(matched.has(node) && pooled.has(node)),
  );
  const ordered = frames.size ? [...new Set([...outside, ...pool])] : matches;
  return /** @type {Element[]} */ (ordered).flatMap((element) => [
    ...(matched.has(element) ? [{ id: idOf(element), isFrame: false }] : []),
    ...(frames.has(element) ? [{ id: idOf(element), isFrame: true }] : []),
  ]);
}

/** @param {QueryPart} part @param {Node[]} scopes @param {Element[]} pool @returns {Element[]} */
function byKind({ kind, name }, scopes, pool) {
  const source = name && "text" in name ? name.text : "";
  if (kind === "css") return bySelector(source, scopes, pool);
  if (kind === "xpath") return [...new Set(scopes.flatMap((scope) => byXpath(source, scope)))];
  const fits = name ? matcher(name, true) : () => true;
  /** @param {string[]} names */
  const byAttribute = (names) =>
    pool.filter((each) => names.some((key) => each.hasAttribute(key) && fits(each.getAttribute(key) ?? "", each)));
  switch (kind) {
    case "text": {
      const own = scopes.filter((scope) => scope instanceof Element);
      return innermost([...new Set([...own, ...pool])].filter((each) => textOf(each) && fits(textOf(each), each)));
    }
    case "label":
      return pool.filter((each) => labelTexts(each).some((text) => fits(text, each)));
    case "testid":
      return byAttribute(TEST_IDS);
    case "placeholder":
    case "title":
      return byAttribute([kind]);
    case "name":
      return innermost(pool.filter((each) => nameOf(each) && fits(nameOf(each), each) && !isAriaHidden(each)));
    default: {
      const role = kind === "image" ? "img" : kind;
      return pool.filter((each) => roleOf(each) === role && (!name || fits(nameOf(each), each)) && !isAriaHidden(each));
    }
  }
}

/** @param {string} selector @param {Node[]} scopes @param {Element[]} pool */
function bySelector(selector, scopes, pool) {
  const roots = [
    ...scopes,
    ...[...scopes, ...pool].flatMap((node) => (node instanceof Element && node.shadowRoot) || []),
  ];
  const matched = new Set(roots.flatMap((root) => [.../** @type {ParentNode} */ (root).querySelectorAll(selector)]));
  return pool.filter((element) => matched.has(element));
}

/** Inside a scope, `//a` means that scope's links. @param {string} expression @param {Node} scope */
function byXpath(expression, scope) {
  const relative = scope !== document && expression.startsWith("/") ? `.${expression}` : expression;
  const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, at) => result.snapshotItem(at));
  return nodes.flatMap((node) => (node instanceof Element ? node : (node?.parentElement ?? [])));
}

/** @param {Element[]} elements */
function innermost(elements) {
  const outer = new Set(elements.flatMap((element) => lineage(element).slice(1)));
  return elements.filter((element) => !outer.has(element));
}

/** @type {Record<string, (matches: Element[], words: Words, pool: Element[]) => Element[]>} */
const FILTERS = {
  has(matches, words) {
    const fits = matcher(words, false);
    return matches.filter((element) => fits(textOf(element), element));
  },

  holds(matches, words) {
    const fits = matcher(words, true);
    return matches.filter((element) => [element, ...descendants(element)].some((each) => fits(textOf(each), each)));
  },

  under(matches, words) {
    const fits = matcher(words, true);
    return matches.filter((element) => headersAbove(element).some((header) => fits(headerText(header), header)));
  },

  near(matches, words, pool) {
    /** @param {Element[]} elements @param {boolean} whole */
    const saying = (elements, whole) => {
      const fits = matcher(words, whole);
      return innermost(elements.filter((element) => textOf(element) && fits(textOf(element), element)));
    };
    const searches = [pool, descendants(document)].flatMap((where) =>
      [true, false].map((whole) => () => saying(where, whole)),
    );
    const anchors = searches.reduce(
      (found, search) => (found.length ? found : search()),
      /** @type {Element[]} */ ([]),
    );
    const distances = matches.map((element) =>
      anchors.reduce(
        (least, anchor) => Math.min(least, anchor === element ? Infinity : distance(anchor, element)),
        Infinity,
      ),
    );
    const least = distances.reduce((a, b) => Math.min(a, b), Infinity);
    return matches.filter((_, at) => distances[at] < least + 0.5);
  },
};

/**
 * The gap in pixels. Neighbours are often as close on either side, so what breaks a tie is what a reader goes
 * by: the same line, the same group, and that a label comes before its value but after its checkbox.
 * @param {Element} anchor
 * @param {Element} element
 */
function distance(anchor, element) {
  const [a, b] = [boxOf(anchor), boxOf(element)];
  const gap = Math.hypot(
    Math.max(0, a.left - b.right, b.left - a.right),
    Math.max(0, a.top - b.bottom, b.top - a.bottom),
  );
  const sameLine = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > Math.min(a.height, b.height) / 2;
  const line = lineage(anchor);
  const row = closest(anchor, `${ROWS}, li`);
  const levels = line.findIndex((ancestor) => holds(ancestor, element));
  const precedes = sameLine ? b.left < a.left : b.top < a.top;
  const leads = ["checkbox", "radio", "switch"].includes(roleOf(element));
  const weight = sameLine && row && holds(row, element) ? 0.01 : 1;
  return gap * weight + (sameLine ? 0 : 24) + 4 * levels + (precedes === leads ? 0 : 8);
}
