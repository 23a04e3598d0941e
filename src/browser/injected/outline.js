// The page as lines: one for each visible control, heading and piece of text, under the groups that hold them.

const MOST_LINES = 6000;
const LONGEST_LEAF = 300;
const PLAIN_ROLES = ["generic", "none", "presentation", "rowgroup", "paragraph", "document"];

/** Whether one line says all that there is to say of an element. @param {Element} element */
function isLeaf(element) {
  const holdsControl = () => descendants(element).some((each) => each.matches(CONTROLS) || isFrame(each));
  if (element.matches("select, textarea, img, svg") || isEditable(element)) return true;
  if (isControl(element) || element.matches(HEADINGS)) return !holdsControl() && textOf(element).length <= LONGEST_LEAF;
  if (!textOf(element)) return element.matches("[title], [aria-label]") && !holdsControl();
  const isShort = textOf(element).length <= LONGEST_LEAF || !element.childElementCount;
  return hasOwnText(element) && isShort && !holdsControl();
}

/** @param {Element} element */
function statesOf(element) {
  const native = ["disabled", "checked", "required"].filter((state) =>
    element.matches(`:${state}, [aria-${state}=true]`),
  );
  const declared = ["selected", "expanded", "pressed", "invalid"].filter((state) =>
    element.matches(`[aria-${state}=true]`),
  );
  return [...native, ...declared, ...(element.matches("[aria-expanded=false]") ? ["collapsed"] : [])];
}

/** What a field holds, and what a list offers. A secret never leaves the page. @param {Element} element */
function contentsOf(element) {
  const takesInput = isEditable(element) || element.matches("select");
  const value = takesInput ? shownValue(element) || textOf(element) : "";
  const isHidden = value && (element.matches("[type=password]") || givenSecrets.has(element));
  return {
    value: isHidden ? "•••" : shortened(value, 200),
    options:
      element instanceof HTMLSelectElement ? [...element.options].map((option) => shortened(option.label, 60)) : [],
  };
}

/** @param {number | null} rootId */
function outline(rootId) {
  /** @type {object[]} */
  const lines = [];
  /** @param {Element} element @param {number} depth @param {boolean} over */
  const visit = (element, depth, over) => {
    if (lines.length > MOST_LINES || element.matches("head, script, style, noscript, template")) return;
    const visible = isVisible(element);
    if (!visible && !element.checkVisibility() && styleOf(element).display !== "contents") return;
    const floats = over || (visible && (element.matches(DIALOGS) || styleOf(element).position === "fixed"));
    /** @param {string} role @param {string} name @param {number} at */
    const line = (role, name, at) => ({
      id: idOf(element),
      depth: at,
      role,
      name: shortened(name, LONGEST_LEAF),
      floats,
    });
    const role = visible ? roleOf(element) : "none";
    const isPlain = PLAIN_ROLES.includes(role);
    // A field's line already has the words of its label.
    const isLabel = element instanceof HTMLLabelElement && element.control && isVisible(element.control);
    if (visible && isFrame(element))
      return void lines.push({ ...line("iframe", nameOf(element), depth), isGroup: true });
    if (visible && !isLabel && isLeaf(element)) {
      const words = isField(element) || isEditable(element) ? "" : textOf(element);
      const name =
        (isControl(element) ? nameOf(element) || words : words || nameOf(element)) || element.getAttribute("title");
      const kind = !isPlain ? role : isEditable(element) ? "textbox" : isControl(element) ? "clickable" : "text";
      const caption =
        !name && isControl(element) ? captionOf(element) || [...element.classList].slice(-2).join(" ") : "";
      if (name || isControl(element) || element.matches(CELLS))
        lines.push({ ...line(kind, name ?? "", depth), caption, states: statesOf(element), ...contentsOf(element) });
      return;
    }
    const isGroup = visible && (!isPlain || element.matches(CONTROLS));
    const name = labelTexts(element)[0] ?? "";
    if (isGroup) lines.push({ ...line(isPlain ? "clickable" : role, name, depth), states: statesOf(element), isGroup });
    for (const child of drawnChildren(element)) {
      const inner = depth + Number(isGroup);
      if (child instanceof Element) visit(child, inner, floats);
      else if (visible && !isLabel && /[\p{L}\p{N}]/u.test(wordsOf(child)))
        lines.push(line("text", wordsOf(child), inner));
    }
  };
  const root = rootId === null ? document.documentElement : elementOf(rootId);
  if (root) visit(root, 0, false);
  return lines;
}

const wholeText = () => (document.documentElement ? textOf(document.documentElement) : "");

/** @type {Element | undefined} */
let tagLayer;

/** Writes a tag on each element until the next call, for a screenshot. @param {[number, string][]} tags */
function tag(tags) {
  tagLayer?.remove();
  if (!tags.length) return;
  tagLayer = document.documentElement.appendChild(document.createElement("skillkeeper-tags"));
  const root = tagLayer.attachShadow({ mode: "closed" });
  for (const [id, text] of tags) {
    const box = numbered[id]?.deref()?.getBoundingClientRect();
    if (!box) continue;
    const label = Object.assign(document.createElement("div"), { textContent: text });
    const place = {
      position: "fixed",
      left: `${box.left}px`,
      top: `${Math.max(box.top - 9, 0)}px`,
      zIndex: 2 ** 31 - 1,
    };
    Object.assign(root.appendChild(label).style, place, {
      font: "bold 10px/1 monospace",
      color: "#000",
      background: "#fd0",
    });
  }
}
