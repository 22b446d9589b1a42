/** @param {boolean} _ */
export function drawWatch(_) {}
