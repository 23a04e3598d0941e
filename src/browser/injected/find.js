// Finds the elements that match one part of a locator, in this frame.

/** `page/element.rs` has the same list. */
const TEST_ID_ATTRIBUTES = ["data-testid", "data-test-id", "data-test", "data-qa", "data-cy"];

/**
 * Returns the matches and the frames among them, in the order of the page.
 * @param {QueryPart} part
 * @param {number[] | null} scopeIds The matches of the part before, inside which to search.
 * @returns {Found[] | string} A string says why the part is not valid.
 */
function find(part, scopeIds) {
  markChangesSeen();
  const scopes = scopeIds ? scopeIds.map(elementOf) : [document];
  const candidates = scopes.length === 1 ? descendants(scopes[0]) : unique(scopes.flatMap(descendants));

  let matches;
  try {
    matches = findVisible(part, scopes, candidates);
  } catch (error) {
    const isInvalidQuery = error instanceof DOMException || error instanceof SyntaxError || error instanceof TypeError;
    if (isInvalidQuery) return error.message;
    throw error;
  }
  return mergeWithFrames(matches, scopes, candidates);
}

/**
 * @param {QueryPart} part
 * @param {Node[]} scopes
 * @param {Element[]} candidates Every element inside the scopes.
 */
function findVisible(part, scopes, candidates) {
  let matches = findByKind(part, scopes, candidates).filter(
    (element) => isVisible(element) || (part.hiddenFileInputs && element.matches(FILE_INPUTS)),
  );
  for (const filter of part.filters) matches = applyFilter(filter, matches, candidates);
  return matches;
}

/**
 * Lists the matches together with the visible frames, so that Rust can search each frame at its
 * place in the page. A frame that is itself a match is listed twice.
 * @param {Element[]} matches
 * @param {Node[]} scopes
 * @param {Element[]} candidates
 * @returns {Found[]}
 */
function mergeWithFrames(matches, scopes, candidates) {
  const scopeElements = scopes.filter((scope) => scope instanceof Element);
  const frames = new Set([...scopeElements, ...candidates].filter(isVisibleFrame));
  if (frames.size === 0) return matches.map((element) => ({ id: idOf(element), isFrame: false }));

  // The candidates give the order. The scopes, and any match outside them, come first.
  const matchSet = new Set(matches);
  const candidateSet = new Set(candidates);
  const first = [...scopeElements, ...matches].filter(
    (element) => !matchSet.has(element) || !candidateSet.has(element),
  );

  const found = [];
  for (const element of unique([...first, ...candidates])) {
    if (matchSet.has(element)) found.push({ id: idOf(element), isFrame: false });
    if (frames.has(element)) found.push({ id: idOf(element), isFrame: true });
  }
  return found;
}

/**
 * @param {QueryPart} part
 * @param {Node[]} scopes
 * @param {Element[]} candidates
 * @returns {Element[]}
 */
function findByKind({ kind, name }, scopes, candidates) {
  const literal = name && "text" in name ? name.text : "";
  if (kind === "css") return findByCss(literal, scopes, candidates);
  if (kind === "xpath") return unique(scopes.flatMap((scope) => findByXpath(literal, scope)));

  const matcher = name ? wholeTextMatcher(name) : () => true;
  switch (kind) {
    case "text": {
      // A scope may itself be the element that holds the text.
      const scopeElements = scopes.filter((scope) => scope instanceof Element);
      return findByText(unique([...scopeElements, ...candidates]), matcher);
    }
    case "label":
      return findByLabel(candidates, matcher);
    case "testid":
      return findByAttribute(candidates, TEST_ID_ATTRIBUTES, matcher);
    case "placeholder":
    case "title":
      return findByAttribute(candidates, [kind], matcher);
    case "name":
      return findByName(candidates, matcher);
    default:
      return findByRole(candidates, kind === "image" ? "img" : kind, name ? matcher : null);
  }
}

/**
 * Returns the innermost of `elements` whose text matches.
 * @param {Element[]} elements
 * @param {TextMatcher} matcher
 */
function findByText(elements, matcher) {
  const matches = elements.filter((element) => {
    const text = textOf(element);
    return text !== "" && matcher(text, element);
  });
  return innermost(matches);
}

/**
 * @param {Element[]} elements
 * @param {TextMatcher} matcher
 */
function findByLabel(elements, matcher) {
  const matches = elements.filter((element) => {
    if (!canHaveLabel(element)) return false;

    // The name leaves out the parts of a label that are hidden from a screen reader.
    const labels = labelTexts(element);
    const texts = labels.length > 0 ? [...labels, nameOf(element)] : [];
    return texts.some((text) => matchesCaption(matcher, text, element));
  });

  // A drawn list often keeps a hidden field with the same label, for its form.
  const exposed = matches.filter((element) => !isAriaHidden(element));
  return exposed.length > 0 ? exposed : matches;
}

/**
 * Tests a name or a label. That of a field also matches without the star that marks it as required.
 * @param {TextMatcher} matcher
 * @param {string} text
 * @param {Element} element
 */
function matchesCaption(matcher, text, element) {
  if (matcher(text, element)) return true;
  const mayBeRequired = text.includes("*") && (isField(element) || element.matches("[role=combobox], [role=textbox]"));
  return mayBeRequired && matcher(text.replace(/^\s*\*|\*\s*$/, ""), element);
}

/**
 * Returns the innermost of `elements` whose accessible name matches.
 * @param {Element[]} elements
 * @param {TextMatcher} matcher
 */
function findByName(elements, matcher) {
  const matches = elements.filter((element) => {
    const name = nameOf(element);
    return name !== "" && matcher(name, element) && !isAriaHidden(element);
  });
  return innermost(matches);
}

/**
 * @param {Element[]} elements
 * @param {string} role
 * @param {TextMatcher | null} nameMatcher
 */
function findByRole(elements, role, nameMatcher) {
  return elements.filter((element) => {
    if (!hasRole(element, role)) return false;
    if (nameMatcher && !matchesCaption(nameMatcher, nameOf(element), element)) return false;
    return !isAriaHidden(element);
  });
}

/**
 * Returns those of `elements` where the value of any of `attributes` matches.
 * @param {Element[]} elements
 * @param {string[]} attributes
 * @param {TextMatcher} matcher
 */
function findByAttribute(elements, attributes, matcher) {
  return elements.filter((element) =>
    attributes.some((attribute) => {
      const value = element.getAttribute(attribute);
      return value !== null && matcher(value, element);
    }),
  );
}

/**
 * @param {string} selector
 * @param {Node[]} scopes
 * @param {Element[]} candidates
 */
function findByCss(selector, scopes, candidates) {
  // A selector does not cross shadow roots, so it is run in each of them too.
  const roots = [...scopes];
  for (const node of [...scopes, ...candidates]) {
    const root = node instanceof Element && shadowRootOf(node);
    if (root) roots.push(root);
  }

  const matches = new Set();
  for (const root of /** @type {ParentNode[]} */ (roots)) {
    for (const element of root.querySelectorAll(selector)) matches.add(element);
  }
  return candidates.filter((element) => matches.has(element));
}

/**
 * @param {string} expression Inside a scope, `//a` means that scope's links.
 * @param {Node} scope
 */
function findByXpath(expression, scope) {
  const relative = scope !== document && expression.startsWith("/") ? `.${expression}` : expression;
  const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);

  const elements = [];
  for (let index = 0; index < result.snapshotLength; index++) {
    // A text node stands for its element.
    const node = result.snapshotItem(index);
    const element = node instanceof Element ? node : node?.parentElement;
    if (element) elements.push(element);
  }
  return elements;
}

/** Returns the ids of the visible frames, in the order of the page. */
function frameIds() {
  return descendants(document).filter(isVisibleFrame).map(idOf);
}

/**
 * Returns the element that has the focus, which may be a frame.
 * @returns {Found | null}
 */
function focused() {
  let element = document.activeElement;
  while (element && shadowRootOf(element)?.activeElement) element = shadowRootOf(element)?.activeElement ?? null;

  if (!element) return null;
  return { id: idOf(element), isFrame: isFrame(element) };
}
