/** @param {number} amount */
export function dollars(amount) {
  return amount.toLocaleString("en-US", { style: "currency", currency: "USD" });
}
