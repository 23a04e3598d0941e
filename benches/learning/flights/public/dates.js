// How the pages write dates.

/** @param {Intl.DateTimeFormatOptions} options */
function format(options) {
  return new Intl.DateTimeFormat("en-US", { ...options, timeZone: "UTC" }).format;
}

export const longDate = format({ dateStyle: "full" });
export const shortDate = format({ weekday: "short", month: "short", day: "numeric" });
export const monthName = format({ month: "long", year: "numeric" });
