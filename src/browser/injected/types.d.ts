// What the page scripts exchange with the Rust side, and the browser features that the DOM types lack.

interface Element {
  /** The browser's own accessibility data, under the ComputedAccessibilityInfo feature. */
  readonly computedRole?: string | null;
  readonly computedName?: string | null;
}

interface PageTool {
  name: string;
  description: string;
  inputSchema?: object;
}

interface Document {
  /** Under the WebMCP feature. */
  readonly modelContext?: {
    getTools(): Promise<PageTool[]>;
    executeTool(tool: PageTool, values: object): Promise<string | null>;
  };
}

/** Text that matches whole, or a regular expression. */
type Words = { text: string } | { pattern: string; ignoreCase: boolean };

interface QueryPart {
  kind: string;
  name: Words | null;
  filters: { kind: "has" | "holds" | "under" | "near"; words: Words }[];
  /** File inputs are often hidden behind a styled button, and an upload may still use them. */
  hiddenFileInputs: boolean;
}

/** A match, or a frame to go on searching in. */
interface Found {
  id: number;
  isFrame: boolean;
}

interface Point {
  x: number;
  y: number;
}

/** Why an element cannot be used yet. */
interface Unready {
  reason: "moving" | "disabled" | "not_editable" | "covered" | "off_screen" | "no_option" | "not_checkable";
  /** What covers it, or the options that there are. */
  detail?: string;
}

type Ready<T> = { Ok: T } | { Err: Unready };

type Field = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** Added from outside to our own world, while a person is recorded. */
declare function reportAct(json: string): void;
