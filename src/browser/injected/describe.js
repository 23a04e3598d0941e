// An element's fingerprint: all that could help to know it again after a redesign.

const NOTED =
  /^(id|name|type|alt|title|placeholder|autocomplete|part|itemprop|aria-(label|haspopup|expanded|selected)|data-.*)$/;

/** As a message names it. @param {Element} element */
function brief(element) {
  const role = roleOf(element);
  const words = shortened(nameOf(element) || textOf(element), 60);
  const id = element.getAttribute("id");
  const kind = role === "generic" || role === "none" ? `<${element.localName}${id ? ` id=${id}` : ""}>` : role;
  return words ? `${kind} "${words}"` : kind;
}

/** With no origin for this site's own, so that a fingerprint outlives a change of port. @param {string} address */
function localAddress(address) {
  const url = URL.parse(address, document.baseURI);
  return url?.origin === location.origin ? url.pathname + url.search + url.hash : (url?.href ?? address);
}

/** @param {Node} node */
const wordsOf = (node) => (node instanceof Element ? textOf(node) : node instanceof Text ? fold(node.data) : "");

/** Each child's position. @type {(parent: Element) => { nodes: Node[], at: Map<Node, number> }} */
const family = remembered((parent) => {
  const nodes = drawnChildren(parent);
  return { nodes, at: new Map(nodes.map((node, at) => [node, at])) };
});

/** The nearest siblings that have text, going one way. @param {Element} element @param {1 | -1} way @param {number} count */
function textsBeside(element, way, count) {
  const parent = parentOf(element);
  if (!parent) return [];
  const { nodes, at } = family(parent);
  const texts = [];
  for (let step = 1, start = at.get(element) ?? 0; step < 12 && texts.length < count; step++) {
    const node = nodes[start + way * step];
    if (node && wordsOf(node)) texts.push(wordsOf(node));
  }
  return texts;
}

/** What a person would call a field or a value: its label, its column, or the words that lead up to it. @param {Element} element */
function captionOf(element) {
  const own = isField(element) || element.matches("[aria-labelledby]") ? labelTexts(element)[0] : "";
  const header = headersAbove(element).at(-1);
  if (own || header) return own || (header ? headerText(header) : "");
  for (const level of lineage(element).slice(0, 3)) {
    const beside = [...textsBeside(level, -1, 1), ...textsBeside(level, 1, 1)].filter((text) => /\p{L}/u.test(text));
    if (beside.length) return beside.find((text) => text.length <= 40) ?? "";
  }
  return "";
}

/** @param {Element} element @returns {Element | undefined} */
function headingIn(element) {
  if (element.matches(HEADINGS)) return isVisible(element) ? element : undefined;
  const heading = element.querySelector(HEADINGS);
  const wraps = heading && (element.matches("header, hgroup") || textOf(element) === textOf(heading));
  return wraps && isVisible(heading) ? heading : undefined;
}

/** For each child, the last heading before it among its siblings. @type {(parent: Element) => Map<Element, Element | undefined>} */
const headingsAmong = remembered((parent) => {
  /** @type {Element | undefined} */
  let last;
  const headings = new Map();
  for (const child of childElements(parent)) {
    headings.set(child, last);
    last = headingIn(child) ?? last;
  }
  return headings;
});

/** The heading that an element stands under. @type {(element: Element) => Element | undefined} */
const sectionOf = remembered((element) => {
  const parent = parentOf(element);
  return parent ? (headingsAmong(parent).get(element) ?? sectionOf(parent)) : undefined;
});

/** @type {(root: Document) => Element | undefined} */
const mainHeading = remembered((root) => {
  const headings = ["main h1", "h1", HEADINGS].flatMap((selector) => [...root.querySelectorAll(selector)]);
  return headings.find((heading) => isVisible(heading) && textOf(heading));
});

/** The row, item or card that an element belongs to. @type {(element: Element) => Element | undefined} */
const recordOf = remembered((element) => {
  if (element.matches("body, main, html") || textOf(element).length > 600) return undefined;
  const twin = (/** @type {Element | null} */ other) =>
    other?.localName === element.localName && other.className === element.className;
  const repeats =
    element.className &&
    element.childElementCount > 1 &&
    (twin(element.previousElementSibling) || twin(element.nextElementSibling));
  const titled = childElements(element).some((child) => child.matches(HEADINGS) && child !== mainHeading(document));
  const parent = parentOf(element);
  return element.matches(`${ROWS}, li, [role=listitem], article`) || repeats || titled
    ? element
    : parent
      ? recordOf(parent)
      : undefined;
});

/** The separate pieces of text in an element. @type {(element: Element) => string[]} */
const piecesOf = remembered((element) => {
  if (textOf(element).length > 600) return [];
  const pieces = [element, ...descendants(element)].filter(hasOwnText).map(textOf);
  return [...new Set(pieces.filter((piece) => piece && piece.length <= 100))].slice(0, 16);
});

/** @type {(parent: Element) => Map<Element, string>} */
const stepsAmong = remembered((parent) => {
  const counts = new Map();
  const steps = childElements(parent).map((child) => {
    counts.set(child.localName, (counts.get(child.localName) ?? 0) + 1);
    return /** @type {const} */ ([child, `/${child.localName}[${counts.get(child.localName)}]`]);
  });
  return new Map(steps);
});

/** From the root, and from the nearest ancestor with an id. @type {(element: Element) => [string, string]} */
const pathsOf = remembered((element) => {
  const parent = parentOf(element);
  if (!parent) return ["/html[1]", "/html[1]"];
  const [step, id] = [stepsAmong(parent).get(element) ?? "", element.getAttribute("id")];
  const [full, anchored] = pathsOf(parent);
  return [full + step, id ? `//*[@id='${id}']` : anchored + step];
});

/** @param {Element} element */
const ownerForm = (element) =>
  (isField(element) || element instanceof HTMLButtonElement ? element.form : null) ?? closest(element, "form");

/** @type {(form: Element) => string[]} */
const fieldNames = remembered((form) =>
  [
    ...new Set(
      descendants(form)
        .filter(isField)
        .map((field) => field.name),
    ),
  ]
    .filter(Boolean)
    .slice(0, 20),
);

/** @param {Element} element */
function formOf(element) {
  const form = element.matches("a[href]") ? null : ownerForm(element);
  if (!form) return null;
  return {
    id: idOf(form),
    action: localAddress(element.getAttribute("formaction") ?? form.getAttribute("action") ?? "").replace(/[?#].*/, ""),
    method: (element.getAttribute("formmethod") ?? form.getAttribute("method") ?? "get").toUpperCase(),
    fields: fieldNames(form),
  };
}

/** @param {Element} element */
function attributesOf(element) {
  const showsNoInput = element.matches("button, option, [type=submit], [type=radio], [type=checkbox]");
  const noted = [...element.attributes].filter(
    ({ name, value }) => (NOTED.test(name) || (name === "value" && showsNoInput)) && value.length <= 120,
  );
  const attributes = Object.fromEntries(noted.slice(0, 16).map(({ name, value }) => [name, value]));
  const href = closest(element, "a[href]")?.getAttribute("href");
  const alt = element.childElementCount === 1 && element.firstElementChild?.getAttribute("alt");
  return {
    ...(alt && { alt }),
    ...attributes,
    ...(href && { href: href.startsWith("#") ? href : localAddress(href) }),
  };
}

/** @param {Element} element */
function describe(element) {
  const visible = isVisible(element);
  const [box, section, record] = [boxOf(element), sectionOf(element), recordOf(element)];
  const text = shortened(anyTextOf(element), 200);
  const beside = lineage(element)
    .slice(0, 3)
    .flatMap((level) => [...textsBeside(level, -1, 2), ...textsBeside(level, 1, 2)]);
  const [path, anchoredPath] = pathsOf(element);
  return {
    tag: element.localName,
    role: roleOf(element),
    // The accessibility tree has no names for what is hidden.
    name: shortened(visible ? nameOf(element) : (labelTexts(element)[0] ?? (isField(element) ? "" : text)), 200),
    text: isEditable(element) || element.matches("select") ? "" : text,
    pieces: isEditable(element) ? [] : piecesOf(element),
    attributes: attributesOf(element),
    classes: [...element.classList].slice(0, 12),
    caption: shortened(captionOf(element), 80),
    inColumn: headersAbove(element).length > 0,
    section: section ? shortened(textOf(section), 120) : "",
    inMainSection: !section || section === mainHeading(document),
    record: record ? piecesOf(record) : [],
    form: formOf(element),
    path,
    anchoredPath,
    near: [...new Set(beside.flatMap((words) => shortened(words, 60).split(" ")))].filter(Boolean).slice(0, 30),
    place: [box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round),
    visible,
    isControl: isControl(element),
    editable: isEditable(element),
    submits:
      element.matches("button:not([type=button], [type=reset]), input:is([type=submit], [type=image])") &&
      Boolean(ownerForm(element)),
  };
}

/** What else was on the page. After a redesign, none of these is what the element became. @param {Element} element */
function companyOf(element) {
  const all = descendants(document);
  const at = all.indexOf(element);
  const kin = new Set([...lineage(element), ...descendants(element)]);
  const around = all.slice(Math.max(0, at - 1500), at + 1500).filter((other) => !kin.has(other));
  const controls = around.filter((other) => other.matches(CONTROLS) && isVisible(other));
  const group =
    lineage(element)
      .slice(0, 4)
      .findLast((level) => descendants(level).length <= 120) ?? element;
  const values = descendants(group).filter((other) => hasOwnText(other) && around.includes(other));
  const labels = around
    .filter((other) => other.matches("dt, th, [role=columnheader]") && isVisible(other))
    .map(headerText);
  return {
    controls: controls.slice(0, 150).map((other) => ({
      role: roleOf(other),
      name: shortened(nameOf(other), 80),
      href: other.matches("a[href]") ? localAddress(other.getAttribute("href") ?? "") : null,
    })),
    captions: element.matches(CONTROLS)
      ? []
      : [...new Set([...labels, ...values.map(captionOf)])].filter(Boolean).slice(0, 80),
  };
}

/**
 * Changes with the page's markup and visible text, and with which element this is and where it lies.
 * The hash is too short to confirm a guess at a secret on the page. Markup leaves out shadow roots, so they give none.
 * @param {Element} element
 */
function stampOf(element) {
  const all = descendants(document);
  if (!document.body || all.some((each) => each.shadowRoot)) return null;
  const [form, box] = [ownerForm(element), boxOf(element)];
  const place = [all.indexOf(element), form && idOf(form), box.x + scrollX, box.y + scrollY, box.width, box.height];
  const text = `${place} ${location.pathname} ${document.documentElement.outerHTML} ${document.body.innerText}`;
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 16777619);
  return `${text.length}-${hash >>> 16}`;
}

/** For a baseline. It gives null if all is as it was at the stamp `known`. @param {number} id @param {string | null} known */
function look(id, known) {
  const element = elementOf(id);
  const stamp = stampOf(element);
  return stamp && stamp === known ? null : { stamp, element: describe(element), company: companyOf(element) };
}
