// What a neuron gives over the inputs' range, as Python sampled it: a shaded square, or a line.

// The classes' colours are Okabe and Ito's, which colour-blind viewers can tell apart. The first
// two also stand for negative and positive.
const COLOURS = [[213, 94, 0], [0, 114, 178], [0, 158, 115], [204, 121, 167]];
/** @type {CanvasRenderingContext2DSettings} */
const IN_MEMORY = { willReadFrequently: true }; // the pixels are made here, so a graphics card is no help

/**
 * A sample lies from −1 to 1. For a small picture, Python sends each as one signed byte.
 * @param {string} encoded
 */
export function samplesOf(encoded) {
  return atob(encoded).split("").map((letter) => ((letter.charCodeAt(0) + 128) % 256 - 128) / 127);
}

/**
 * Fill a canvas from squares of samples, top row first, blending between them. One square is
 * shaded by its sign. Of several, one for each class, the highest gives the colour.
 * @param {HTMLCanvasElement} canvas
 * @param {number[][]} squares
 * @param {number[]} opacities Where it is level with the next class, and where it leads by 1.
 */
export function shade(canvas, squares, [least, most]) {
  const scores = squares.length > 1 ? squares : [-0.5, 0.5].map((factor) => squares[0].map((x) => factor * x));
  const side = Math.sqrt(scores[0].length);
  const pixels = canvas.width;
  const image = new ImageData(pixels, pixels);
  const { data } = image;
  const blended = new Float64Array(scores.length * side); // for one row of pixels, each class's samples
  for (let row = 0, at = 0; row < pixels; row++) {
    const y = ((row + 0.5) / pixels) * (side - 1);
    const [top, down] = [Math.floor(y) * side, y - Math.floor(y)];
    scores.forEach((samples, k) => {
      for (let i = 0; i < side; i++) blended[k * side + i] = samples[top + i] * (1 - down) + samples[top + side + i] * down;
    });
    for (let column = 0; column < pixels; column++, at += 4) {
      const x = ((column + 0.5) / pixels) * (side - 1);
      const left = Math.floor(x);
      let best = 0, first = -Infinity, second = -Infinity;
      for (let k = 0, i = left; i < blended.length; k++, i += side) {
        const score = blended[i] + (x - left) * (blended[i + 1] - blended[i]);
        if (score > first) {
          best = k;
          second = first;
          first = score;
        } else if (score > second) second = score;
      }
      const colour = COLOURS[best];
      data[at] = colour[0];
      data[at + 1] = colour[1];
      data[at + 2] = colour[2];
      data[at + 3] = 255 * (least + (most - least) * (first - second));
    }
  }
  canvas.getContext("2d", IN_MEMORY)?.putImageData(image, 0, 0);
}

/**
 * Draw a row of samples as a line across a canvas.
 * @param {HTMLCanvasElement} canvas
 * @param {number[]} samples
 */
export function trace(canvas, samples) {
  const pen = canvas.getContext("2d", IN_MEMORY);
  if (!pen) return;
  const { width, height } = canvas;
  pen.clearRect(0, 0, width, height);
  pen.beginPath();
  samples.forEach((sample, i) => pen.lineTo((i / (samples.length - 1)) * width, height * (0.5 - 0.4 * sample)));
  pen.strokeStyle = `rgb(${COLOURS[1]})`;
  pen.lineWidth = width / 16;
  pen.stroke();
}
