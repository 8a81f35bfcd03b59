// What a neuron gives over the inputs' range, as Python sampled it: a shaded square, or a line.

/** @typedef {[number, number, number]} Colour */

/** @type {Colour} */
const POSITIVE = [30, 135, 205];
/** @type {Colour} */
const NEGATIVE = [230, 120, 30];

/**
 * A sample lies from −1 to 1. For a small picture, Python sends each as one signed byte.
 * @param {string} encoded
 */
export function samplesOf(encoded) {
  return Array.from(Int8Array.from(atob(encoded), (letter) => letter.charCodeAt(0)), (byte) => byte / 127);
}

/**
 * Fill a canvas from a square of samples, top row first, blending between them.
 * @param {HTMLCanvasElement} canvas
 * @param {number[]} samples
 * @param {(size: number) => number} opacity Of a sample's size, both from 0 to 1.
 */
export function shade(canvas, samples, opacity) {
  const side = Math.sqrt(samples.length);
  const pixels = canvas.width;
  const image = new ImageData(pixels, pixels);
  const { data } = image;
  for (let row = 0, at = 0; row < pixels; row++) {
    const y = ((row + 0.5) / pixels) * (side - 1);
    const down = y % 1;
    for (let column = 0; column < pixels; column++, at += 4) {
      const x = ((column + 0.5) / pixels) * (side - 1);
      const across = x % 1;
      const corner = Math.floor(y) * side + Math.floor(x);
      const above = samples[corner] * (1 - across) + samples[corner + 1] * across;
      const below = samples[corner + side] * (1 - across) + samples[corner + side + 1] * across;
      const value = above * (1 - down) + below * down;
      const colour = value > 0 ? POSITIVE : NEGATIVE;
      data[at] = colour[0];
      data[at + 1] = colour[1];
      data[at + 2] = colour[2];
      data[at + 3] = 255 * opacity(Math.abs(value));
    }
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/**
 * Draw a row of samples as a line across a canvas.
 * @param {HTMLCanvasElement} canvas
 * @param {number[]} samples
 */
export function trace(canvas, samples) {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const { width, height } = canvas;
  pen.clearRect(0, 0, width, height);
  pen.beginPath();
  samples.forEach((sample, i) => pen.lineTo((i / (samples.length - 1)) * width, height * (0.5 - 0.4 * sample)));
  pen.strokeStyle = `rgb(${POSITIVE})`;
  pen.lineWidth = width / 16;
  pen.stroke();
}
