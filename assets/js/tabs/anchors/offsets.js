// The four numbers that move and stretch an anchor onto a box.

export const OFFSETS = ["Right", "Down", "Wider", "Taller"];

/** @param {number[]} offsets */
export const namedOffsets = (offsets) =>
  `Offsets: ${offsets.map((value, index) => `${OFFSETS[index].toLowerCase()} ${value.toFixed(2)}`).join(", ")}`;
