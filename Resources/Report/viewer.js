// The report's viewer: for each ear, a 3D model and slices. temporalbone/reporting/viewer.py writes its data.
// Places are in mm from the middle of the ear, with x to the left, y to the back and z up.
"use strict";

const PLANES = {
  axial: { normal: 2, right: 0, down: 1, downSign: 1, letters: "RLA" },
  coronal: { normal: 1, right: 0, down: 2, downSign: -1, letters: "RLS" },
  sagittal: { normal: 0, right: 1, down: 2, downSign: -1, letters: "APS" },
};
const SLICE_PIXELS = 720;
const SLICE_SAMPLES = 360;
const SLICE_STEP_MM = 0.25;

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function cssColour(colour, lighter = 0) {
  return `rgb(${colour.map((value) => 255 * (lighter + (1 - lighter) * value))})`;
}

function addSwitch(parent, text, checked, onChange, colour) {
  const label = add(parent, "label");
  const box = add(label, "input", { type: "checkbox", checked, onchange: () => onChange(box.checked) });
  if (colour) add(label, "i").style.background = cssColour(colour);
  label.append(text);
  return box;
}

function addChoice(parent, title, names, onChange) {
  const select = add(parent, "select", { ariaLabel: title, onchange: () => onChange(select.value) });
  for (const name of names) add(select, "option", { textContent: name });
  return select;
}

function decoded(text, Type) {
  return new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

function meshOf(part) {
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.BufferAttribute(part.points, 3));
  geometry.setIndex(new THREE.BufferAttribute(part.corners, 1));
  geometry.computeVertexNormals();
  const opacity = part.opacity ?? 1;
  const look = { color: new THREE.Color(...part.colour), opacity, transparent: opacity < 1, depthWrite: opacity === 1 };
  return new THREE.Mesh(geometry, new THREE.MeshPhongMaterial(look));
}

function drillOf(path) {
  const [entry, target] = path.ends.map((end) => new THREE.Vector3(...end));
  const geometry = new THREE.TubeGeometry(new THREE.LineCurve3(entry, target), 1, path.width / 2, 16);
  return new THREE.Mesh(geometry, new THREE.MeshPhongMaterial({ color: 0x33e6e6, side: THREE.DoubleSide }));
}

function showModel(holder, ear) {
  const canvas = add(holder, "canvas", { ariaLabel: "3D model" });
  const renderer = new THREE.WebGLRenderer({ canvas, antialias: true, preserveDrawingBuffer: true });
  renderer.setSize(900, 900, false);
  const scene = new THREE.Scene();
  scene.background = new THREE.Color(0x8894b2);
  const camera = new THREE.PerspectiveCamera(25, 1, 10, 1000);
  camera.up.set(0, 0, 1);
  camera.position.set(...ear.eye).multiplyScalar(165);
  const lamp = new THREE.DirectionalLight(0xffffff, 0.75);
  scene.add(lamp, new THREE.AmbientLight(0xffffff, 0.35));
  const controls = new THREE.TrackballControls(camera, canvas);
  Object.assign(controls, { staticMoving: true, rotateSpeed: 2.5, minDistance: 40, maxDistance: 400 });
  const draw = () => {
    controls.update();
    lamp.position.copy(camera.position);
    renderer.render(scene, camera);
  };
  holder.addEventListener("pointerdown", () => controls.handleResize(), true);
  canvas.addEventListener("pointermove", (event) => event.buttons && requestAnimationFrame(draw));
  canvas.addEventListener("wheel", () => requestAnimationFrame(draw));

  const switches = add(holder, "div", { className: "controls" });
  const offer = (name, mesh, shown, colour) => {
    scene.add(Object.assign(mesh, { visible: shown }));
    addSwitch(switches, name, shown, (visible) => { mesh.visible = visible; draw(); }, colour);
  };
  for (const part of ear.parts) offer(part.name + (part.flagged ? " (check)" : ""), meshOf(part), !part.hidden, part.colour);
  if (ear.path) offer(ear.path.feasible ? "drill path" : "drill path (not feasible)", drillOf(ear.path), true, [0.2, 0.9, 0.9]);
  add(holder, "small", { textContent: "Drag to turn it. Scroll or pinch to zoom." });
  draw();
}

// A function that gives the grey value at a place.
async function scanOf(scan) {
  const picture = Object.assign(new Image(), { src: scan.picture });
  await picture.decode();
  const { width, height } = picture;
  const pen = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
  pen.drawImage(picture, 0, 0);
  const pixels = pen.getImageData(0, 0, width, height).data;
  const [slices, rows, columns] = scan.shape;
  const across = width / columns;
  const mix = (a, b, share) => a + (b - a) * share;
  const inSlice = (slice, row, column) => {
    const [top, left] = [Math.floor(row), Math.floor(column)];
    const at = 4 * ((Math.floor(slice / across) * rows + top) * width + (slice % across) * columns + left);
    const below = at + 4 * width;
    return mix(mix(pixels[at], pixels[at + 4], column - left), mix(pixels[below], pixels[below + 4], column - left), row - top);
  };
  return ([x, y, z]) => {
    const [slice, row, column] = scan.toIndex.map((m) => m[0] * x + m[1] * y + m[2] * z + m[3]);
    if (slice < 0 || row < 0 || column < 0 || slice >= slices - 1 || row >= rows - 1 || column >= columns - 1) return 0;
    const first = Math.floor(slice);
    return mix(inSlice(first, row, column), inSlice(first + 1, row, column), slice - first);
  };
}

function drawGrey(pen, greyAt, plane, centre, widthMm) {
  const image = new ImageData(SLICE_SAMPLES, SLICE_SAMPLES);
  const place = [...centre];
  for (let n = 0; n < SLICE_SAMPLES ** 2; n++) {
    place[plane.right] = centre[plane.right] + (((n % SLICE_SAMPLES) + 0.5) / SLICE_SAMPLES - 0.5) * widthMm;
    place[plane.down] = centre[plane.down] + plane.downSign * ((Math.floor(n / SLICE_SAMPLES) + 0.5) / SLICE_SAMPLES - 0.5) * widthMm;
    image.data.fill(greyAt(place), 4 * n, 4 * n + 3)[4 * n + 3] = 255;
  }
  pen.putImageData(image, 0, 0);
  pen.drawImage(pen.canvas, 0, 0, SLICE_SAMPLES, SLICE_SAMPLES, 0, 0, SLICE_PIXELS, SLICE_PIXELS);
}

// Where the plane cuts each triangle of a part.
function drawOutline(pen, { points, corners, colour }, plane, centre, widthMm) {
  const height = (vertex) => points[3 * vertex + plane.normal] - centre[plane.normal];
  Object.assign(pen, { strokeStyle: cssColour(colour, 0.35), lineWidth: 2, lineCap: "round" }).beginPath();
  for (let first = 0; first < corners.length; first += 3) {
    let go = pen.moveTo;
    for (let n = 0; n < 3; n++) {
      const [a, b] = [corners[first + n], corners[first + ((n + 1) % 3)]];
      if (height(a) > 0 === height(b) > 0) continue;
      const share = height(a) / (height(a) - height(b));
      const offset = (axis) => (points[3 * a + axis] * (1 - share) + points[3 * b + axis] * share - centre[axis]) / widthMm;
      go.call(pen, SLICE_PIXELS * (0.5 + offset(plane.right)), SLICE_PIXELS * (0.5 + plane.downSign * offset(plane.down)));
      go = pen.lineTo;
    }
  }
  pen.stroke();
}

function drawLetters(pen, plane, widthMm) {
  const places = [[16, SLICE_PIXELS / 2], [SLICE_PIXELS - 16, SLICE_PIXELS / 2], [SLICE_PIXELS / 2, 28]];
  Object.assign(pen, { font: "24px sans-serif", fillStyle: "#ff46c8", textAlign: "center" });
  places.forEach(([x, y], n) => pen.fillText(plane.letters[n], x, y));
  pen.fillRect(16, SLICE_PIXELS - 18, (5 * SLICE_PIXELS) / widthMm, 4);
  pen.fillText("5 mm", 46, SLICE_PIXELS - 26);
}

async function showSlices(holder, ear) {
  const greyAt = await scanOf(ear.scan);
  const canvas = add(holder, "canvas", { width: SLICE_PIXELS, height: SLICE_PIXELS, ariaLabel: "Slice" });
  const pen = canvas.getContext("2d");
  const structures = ear.parts.filter((part) => part.place);
  const controls = add(holder, "div", { className: "controls" });
  let centre = [...ear.start];
  const slider = add(controls, "input", { type: "range", step: SLICE_STEP_MM, ariaLabel: "Level" });
  const planes = addChoice(controls, "Plane", Object.keys(PLANES), draw);
  const widths = addChoice(controls, "Width", ["40 mm", "20 mm", "80 mm"], draw);
  addChoice(controls, "Go to", ["oval window", ...structures.map((part) => part.name)], (name) => {
    centre = [...(structures.find((part) => part.name === name)?.place ?? ear.start)];
    draw();
  });
  const outlines = addSwitch(controls, "outlines", true, draw);

  function draw() {
    const plane = PLANES[planes.value];
    const widthMm = parseFloat(widths.value);
    const reach = ear.scan.reach[plane.normal];
    Object.assign(slider, { min: -reach, max: reach, value: centre[plane.normal] });
    drawGrey(pen, greyAt, plane, centre, widthMm);
    if (outlines.checked) for (const part of structures) drawOutline(pen, part, plane, centre, widthMm);
    drawLetters(pen, plane, widthMm);
  }
  slider.oninput = () => {
    centre[PLANES[planes.value].normal] = slider.valueAsNumber;
    draw();
  };
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    slider.stepDown(Math.sign(event.deltaY));
    slider.oninput();
  });
  draw();
}

for (const viewer of document.querySelectorAll(".viewer")) {
  const ear = JSON.parse(viewer.querySelector("script").textContent);
  for (const part of ear.parts) {
    part.points = Float32Array.from(decoded(part.vertices, Int16Array), (steps) => steps / ear.stepsPerMm);
    part.corners = decoded(part.faces, Uint16Array);
  }
  const model = add(viewer, "div", { className: "model" });
  showSlices(add(viewer, "div", { className: "slices" }), ear);
  try {
    showModel(model, ear);
  } catch {
    model.textContent = "The 3D model needs WebGL, which this browser does not offer here.";
  }
}
