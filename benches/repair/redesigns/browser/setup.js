/** What the server says about this page: the application, the changes to it, and sometimes its data. */
export const setup = JSON.parse(document.getElementById("setup").textContent);
