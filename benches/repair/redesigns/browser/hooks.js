/** The attributes for the test id, class and id that the application gave a widget. */
export function hooksOf({ testId, className, domId }) {
  const hooks = { "data-testid": testId, className, id: domId };
  return Object.fromEntries(Object.entries(hooks).filter(([, value]) => value));
}
