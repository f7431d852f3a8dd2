// Collects clicks on each video's picture, under a magnifying glass, and saves them as CSV.

const MARKS = {
  corner1: "a corner of the table",
  corner2: "the next corner",
  corner3: "the third corner",
  corner4: "the last corner",
  net1: "the top of the net at one post",
  net2: "the top of the net at the other post",
};
const NAMES = Object.keys(MARKS);
const FEWEST_MARKS = 5;
const MAGNIFICATION = 6;
const NUDGES = { ArrowLeft: [-0.5, 0], ArrowRight: [0.5, 0], ArrowUp: [0, -0.5], ArrowDown: [0, 0.5] };
const saveButton = document.getElementById("save");
let lastClicked = null;

class View {
  constructor(section) {
    this.section = section;
    this.image = section.querySelector("img");
    this.canvas = section.querySelector("canvas");
    this.canvas.width = this.image.naturalWidth;
    this.canvas.height = this.image.naturalHeight;
    this.points = []; // In the canvas's pixels; null for a hidden mark.
    // A click would be rounded down to a whole pixel of the screen.
    this.canvas.onpointerup = (event) => this.add(this.pointOf(event));
    this.canvas.onpointermove = (event) => this.draw(this.pointOf(event));
    this.canvas.onpointerleave = () => this.draw();
    section.querySelector(".skip").onclick = () => this.add(null);
    section.querySelector(".undo").onclick = () => {
      this.points.pop();
      this.draw();
    };
  }

  get isComplete() {
    return this.points.length === NAMES.length && this.points.filter(Boolean).length >= FEWEST_MARKS;
  }

  get instruction() {
    if (this.points.length < NAMES.length) return `Click ${MARKS[NAMES[this.points.length]]}.`;
    return this.isComplete ? "Done." : "At most one mark may be hidden: undo.";
  }

  // The centre of the top left pixel is (0, 0) in the file, and (0.5, 0.5) on the canvas.
  get rows() {
    const video = `"${this.section.dataset.video.replace(/^'*\s*[-=+@]/, "'$&").replaceAll('"', '""')}"`;
    return this.points.flatMap((point, index) =>
      point ? [[video, NAMES[index], ...point.map((each) => (each - 0.5).toFixed(1))].join(",")] : [],
    );
  }

  pointOf(event) {
    const box = this.canvas.getBoundingClientRect();
    const scale = this.canvas.width / box.width;
    return [scale * (event.clientX - box.left), scale * (event.clientY - box.top)];
  }

  add(point) {
    if (this.points.length < NAMES.length) this.points.push(point);
    lastClicked = this;
    this.draw(point);
  }

  draw(magnified) {
    const pen = this.canvas.getContext("2d");
    const unit = this.canvas.width / 100;
    pen.drawImage(this.image, 0, 0);
    pen.font = `${1.5 * unit}px sans-serif`;
    pen.fillStyle = pen.strokeStyle = "#ffe600";
    pen.lineWidth = unit / 10;
    this.points.forEach((point, index) => {
      if (!point) return;
      cross(pen, ...point, 0.7 * unit);
      pen.fillText(NAMES[index], point[0] + unit, point[1] - unit);
    });
    if (magnified) {
      const [x, y] = magnified;
      const side = 16 * unit;
      const reach = side / MAGNIFICATION / 2;
      const left = x < this.canvas.width / 2 ? x + 2 * unit : x - 2 * unit - side;
      const top = y < this.canvas.height / 2 ? y + 2 * unit : y - 2 * unit - side;
      pen.drawImage(this.image, x - reach, y - reach, 2 * reach, 2 * reach, left, top, side, side);
      pen.strokeRect(left, top, side, side);
      cross(pen, left + side / 2, top + side / 2, 2 * unit);
    }
    this.section.querySelector(".note").textContent = this.instruction;
    saveButton.disabled = !views.every((view) => view.isComplete);
  }
}

function cross(pen, x, y, size) {
  pen.stroke(new Path2D(`M${x - size},${y}h${2 * size}M${x},${y - size}v${2 * size}`));
}

const views = [];
window.onload = () => {
  for (const section of document.querySelectorAll(".view")) views.push(new View(section));
  for (const view of views) view.draw();
};

document.onkeydown = (event) => {
  const point = lastClicked?.points.at(-1);
  if (!point || !NUDGES[event.key]) return;
  event.preventDefault();
  point[0] += NUDGES[event.key][0];
  point[1] += NUDGES[event.key][1];
  lastClicked.draw(point);
};

saveButton.onclick = () => {
  const lines = ["video,mark,u,v", ...views.flatMap((view) => view.rows), ""];
  const link = document.createElement("a");
  link.download = "marks.csv";
  link.href = `data:text/csv;charset=utf-8,${encodeURIComponent(lines.join("\n"))}`;
  link.click();
};
