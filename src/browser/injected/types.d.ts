// What the page scripts exchange with Rust, and the browser features that the DOM types lack.

interface Element {
  /** The browser's own accessibility data, under the ComputedAccessibilityInfo feature. */
  readonly computedRole?: string | null;
  readonly computedName?: string | null;

  /** Set on the element through which an editor that draws its own text takes input. */
  readonly editContext?: object | null;
}

interface PageTool {
  name: string;
  description: string;
  inputSchema?: object;
}

interface Document {
  /** The page's tools, under the WebMCP feature. */
  readonly modelContext?: {
    getTools(): Promise<PageTool[]>;
    executeTool(tool: PageTool, values: object): Promise<string | null>;
  };
}

/** Literal text, or a regular expression. */
type QueryText = { text: string } | { pattern: string; ignoreCase: boolean };

/** Tests a text against a query. The element is the one that shows the text. */
type TextMatcher = (text: string, element: Element) => boolean;

/** One part of a locator. */
interface QueryPart {
  /** An ARIA role, or another way to search, such as `text`, `label` or `css`. */
  kind: string;
  name: QueryText | null;
  filters: QueryFilter[];
  /** File inputs are often hidden behind a styled button, and an upload may still use them. */
  hiddenFileInputs: boolean;
}

interface QueryFilter {
  kind: "has" | "holds" | "under" | "near";
  words: QueryText;
}

/** A match, or an `<iframe>` in which the search must go on. */
interface Found {
  id: number;
  isFrame: boolean;
}

/** A position in the frame's viewport, in CSS pixels. */
interface Point {
  x: number;
  y: number;
}

/** Why an element cannot be used yet. */
interface NotReady {
  reason: "moving" | "disabled" | "not_editable" | "covered" | "off_screen" | "no_option" | "not_checkable";
  /** What covers the element, or the options that it has. */
  detail?: string;
}

/** Rust decodes this as a `Result`. */
type Ready<T> = { Ok: T } | { Err: NotReady };

type Field = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** Sends a report to Rust, which adds this function to our world while a person is recorded. */
declare function reportAct(json: string): void;

interface StorageItem {
  name: string;
  value: string;
}

/** A key path is saved under one of two names, by whether it is a list. */
interface SavedKeyPath {
  keyPath?: string;
  keyPathArray?: string[];
}

interface SavedStore extends SavedKeyPath {
  name: string;
  autoIncrement: boolean;
  indexes: (SavedKeyPath & IDBIndexParameters & { name: string })[];
  records: { key?: IDBValidKey; keyEncoded?: unknown; value?: unknown; valueEncoded?: unknown }[];
}

/** A database of IndexedDB, as Playwright's storage state has it. */
interface SavedDatabase {
  name: string;
  version: number;
  stores: SavedStore[];
}
