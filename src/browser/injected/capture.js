// Prepares the page for a screenshot: blacks out secrets, hides pictures that may hold one, and writes tags on elements.

/** How far above its element a tag starts, in pixels. */
const TAG_OFFSET = 9;

/** A picture with a shorter side than this, in pixels, is an icon. It has no room for a QR code. */
const MIN_PICTURE_SIDE = 48;

const PICTURES = "img, svg, object, embed, input[type=image], [role=img]";

const MAX_Z_INDEX = 2 ** 31 - 1;

/**
 * The fields that were given a secret. That may be a one-time code, which nothing else knows of.
 * @type {WeakSet<Element>}
 */
const secretFields = new WeakSet();

/** @type {Animation[]} */
let masks = [];

/** @type {Element | undefined} */
let tagContainer;

/** @param {number} id */
function markSecret(id) {
  secretFields.add(fieldOf(id));
}

/**
 * Returns each text that a screenshot would show, for Rust to look for secrets in. The secrets
 * themselves are never sent here.
 */
function visibleTexts() {
  const elements = descendants(document).filter(
    (element) => (hasOwnText(element) || isField(element)) && isVisible(element),
  );

  return elements.map((element) => {
    const id = idOf(element);
    const columns = headersAbove(element).map(headerText);
    if (!isField(element)) {
      return { id, text: textOf(element), labels: [textBefore(element), ...columns], isField: false };
    }

    const placeholder = element.getAttribute("placeholder") ?? "";
    const label = nameOf(element) || textBefore(element);
    return { id, text: shownValue(element) || placeholder, labels: [label, ...columns], isField: true };
  });
}

/** Returns each picture that is larger than an icon, for Rust to decide whether it may hold a secret. */
function visiblePictures() {
  const pictures = descendants(document).filter((element) => {
    const { width, height } = element.getBoundingClientRect();
    if (Math.min(width, height) < MIN_PICTURE_SIDE) return false;
    return element.matches(PICTURES) || backgroundUrlOf(element) !== undefined;
  });

  return pictures.map((element) => {
    const isBackground = !element.matches(PICTURES);
    const source = (isBackground ? backgroundUrlOf(element) : sourceUrlOf(element)) ?? "";
    const isDrawnByPage = element.localName === "svg" || /^(data|blob):/.test(source);
    const { width, height } = element.getBoundingClientRect();
    const name = isBackground ? "" : nameOf(element);
    return {
      id: idOf(element),
      description: [isDrawnByPage ? "" : source, name, element.id, element.getAttribute("class")].join(" "),
      isBackground,
      isDrawnByPage,
      isSquare: Math.abs(width - height) <= 1,
    };
  });
}

/** @param {Element} element */
function sourceUrlOf(element) {
  return element.getAttribute("src") ?? element.getAttribute("data");
}

/** @param {Element} element */
function backgroundUrlOf(element) {
  return /url\("([^"]*)"\)/.exec(getComputedStyle(element).backgroundImage)?.[1];
}

/**
 * Returns the end of the text before an element, or before the cell that holds it.
 * @param {Element} element
 */
function textBefore(element) {
  const previous = element.previousElementSibling ?? element.parentElement?.previousElementSibling;
  return (previous?.textContent ?? "").trim().slice(-MAX_LABEL_LENGTH);
}

/**
 * Blacks out these elements and the secret fields, and hides every canvas and video, until the next call.
 * @param {number[] | null} ids Null only removes the masks.
 * @param {number[]} backgroundIds The elements that lose their background picture, and keep their content.
 */
function setMasks(ids, backgroundIds = []) {
  for (const mask of masks) mask.cancel();
  masks = [];
  if (!ids) return;

  for (const id of backgroundIds) {
    const element = elementsById[id]?.deref();
    if (element) masks.push(element.animate({ backgroundImage: "none" }, { fill: "forwards" }));
  }

  for (const element of descendants(document)) {
    // What these show cannot be searched for secrets. They are not made black, because a
    // transparent one may cover the whole page.
    if (element.matches("canvas, video")) {
      masks.push(element.animate({ filter: "opacity(0)" }, { fill: "forwards" }));
      continue;
    }

    const id = idsByElement.get(element);
    const isListed = id !== undefined && ids.includes(id);
    if (!isListed && !secretFields.has(element)) continue;

    // An animation changes how the element looks without changing the page's markup.
    masks.push(element.animate({ backgroundColor: "#000", filter: "brightness(0)" }, { fill: "forwards" }));
  }
}

/**
 * Writes a tag on each of these elements, until the next call.
 * @param {[number, string][]} tags Each element's id, and the text for it.
 */
function setTags(tags) {
  tagContainer?.remove();
  if (tags.length === 0) return;

  const root = createTagRoot();
  for (const [id, text] of tags) {
    const element = elementsById[id]?.deref();
    if (element) root.appendChild(createTag(text, element.getBoundingClientRect()));
  }
}

/**
 * Scrolls to an element and draws a frame around it, until the next call of `setTags`.
 * @param {number} id
 */
function markElement(id) {
  const element = elementOf(id);
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });

  const box = element.getBoundingClientRect();
  const frame = document.createElement("div");
  Object.assign(frame.style, {
    position: "fixed",
    left: `${box.left}px`,
    top: `${box.top}px`,
    width: `${box.width}px`,
    height: `${box.height}px`,
    zIndex: MAX_Z_INDEX,
    outline: "3px solid #e0115f",
    outlineOffset: "3px",
    pointerEvents: "none",
  });
  createTagRoot().appendChild(frame);
}

/** A closed shadow root keeps the tags from the page's styles and scripts. */
function createTagRoot() {
  tagContainer?.remove();
  tagContainer = document.createElement(TAG_CONTAINER);
  document.documentElement.appendChild(tagContainer);
  return tagContainer.attachShadow({ mode: "closed" });
}

/**
 * @param {string} text
 * @param {DOMRect} box The box of the element to tag.
 */
function createTag(text, box) {
  const tag = document.createElement("div");
  tag.textContent = text;
  Object.assign(tag.style, {
    position: "fixed",
    left: `${box.left}px`,
    top: `${Math.max(box.top - TAG_OFFSET, 0)}px`,
    zIndex: MAX_Z_INDEX,
    font: "bold 10px/1 monospace",
    color: "#000",
    background: "#fd0",
  });
  return tag;
}
