import { createContext } from "react";

/** Holds the application's `frontend`, and the functions `perform` and `linkProps`. */
export const ApplicationContext = createContext(null);

/** Holds the `values` of the enclosing form, and the function `setValue`. */
export const FormContext = createContext(null);

/** Holds the function that closes the enclosing dialog or drawer. */
export const CloseContext = createContext(() => {});
