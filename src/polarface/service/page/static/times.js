// Times as the camera's or the server's clock showed them, whatever the browser's time zone.

const shown = (style) => (time) => new Date(time.slice(0, 19)).toLocaleString(undefined, style);

export const dateOf = shown({ dateStyle: "medium" });
export const clockOf = shown({ timeStyle: "short" });
export const momentOf = shown({ dateStyle: "medium", timeStyle: "short" });
