// A game set as others see it: Khronos's glTF validator, and three.js playing every clip and blending two gaits.
//
//     npm install three gltf-validator      (in the folder that you run it from)
//     node benchmarks/gameset.mjs set.glb [SLOW_CLIP FAST_CLIP]
//
// Feet are found in the skin: each of the table's legs names a bone, and its foot is the lowest skin that hangs on it.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const installed = createRequire(`${process.cwd()}/`);
const loaderUrl = pathToFileURL(installed.resolve("three/examples/jsm/loaders/GLTFLoader.js"));
const THREE = await import(new URL("../../../build/three.module.js", loaderUrl));
const { GLTFLoader } = await import(loaderUrl);

const PHASES = 40;
const TOUCH = 0.012; // heights

const [path, slowName = "walk", fastName = "run"] = process.argv.slice(2);
const bytes = new Uint8Array(readFileSync(path));
const table = JSON.parse(readFileSync(`${path}.json`, "utf8"));
const { issues } = await installed("gltf-validator").validateBytes(bytes);
const codes = new Set(issues.messages.filter((each) => each.severity < 2).map((each) => each.code));
console.log(`Validator: ${issues.numErrors} errors, ${issues.numWarnings} warnings`, ...codes);

const loader = new GLTFLoader().register(() => ({ name: "no textures", loadTexture: async () => new THREE.Texture() }));
const { scene, animations } = await loader.parseAsync(bytes.buffer, "");
const mixer = new THREE.AnimationMixer(scene);
const vertices = [];
scene.traverse((mesh) => {
  const { skinIndex, skinWeight } = mesh.isSkinnedMesh ? mesh.geometry.attributes : {};
  for (let index = 0; index < (skinIndex?.count ?? 0); index++) {
    const most = [0, 1, 2, 3].sort((a, b) => skinWeight.getComponent(index, b) - skinWeight.getComponent(index, a))[0];
    vertices.push({ mesh, index, bone: mesh.skeleton.bones[skinIndex.getComponent(index, most)] });
  }
});

const level = ({ mesh, index }) => mesh.localToWorld(mesh.getVertexPosition(index, new THREE.Vector3())).y;
const lowest = (some) => some.reduce((least, each) => Math.min(least, level(each)), Infinity);

function pose(clips, phase) {
  mixer.stopAllAction();
  for (const clip of clips) {
    const action = mixer.clipAction(clip).setLoop(THREE.LoopOnce).setEffectiveWeight(1 / clips.length).play();
    action.clampWhenFinished = true;
    action.time = phase * clip.duration;
  }
  mixer.update(0);
  scene.updateMatrixWorld(true);
}

pose([], 0);
const floor = lowest(vertices);
const height = vertices.reduce((most, each) => Math.max(most, level(each)), -Infinity) - floor;
const few = vertices.filter((_, index) => index % Math.ceil(vertices.length / 1500) === 0);
let deepest = 0;
for (const row of table.clips) {
  const clip = animations.find((each) => each.name === row.name);
  if (!(Math.abs(clip.duration - row.seconds) < 0.002)) throw new Error(`${row.name} lasts ${clip.duration} s`);
  for (let step = 0; step <= 10; step++) {
    pose([clip], step / 10);
    deepest = Math.max(deepest, (floor - lowest(few)) / height);
  }
}
console.log(`Played ${table.clips.length} of ${animations.length} clips; the skin sinks ${deepest.toFixed(3)} H at most`);

pose([], 0);
const hangsOn = (bone, name) => bone && (bone.userData.name === name || hangsOn(bone.parent, name));
const soles = vertices.filter((each) => level(each) < floor + 0.05 * height);
const [slow, fast] = [slowName, fastName].map((name) => animations.find((each) => each.name.replace("-loop", "") === name));
for (const leg of Object.keys(table.clips[0].footfalls)) {
  const foot = soles.filter((each) => hangsOn(each.bone, leg));
  const [first, second, blend] = [[slow], [fast], [slow, fast]].map((clips) =>
    Array.from({ length: PHASES }, (_, step) => (pose(clips, step / PHASES), lowest(foot) < floor + TOUCH * height)),
  );
  const shared = second.filter((down, step) => down && first[step]).length / second.filter(Boolean).length;
  console.log(`${leg}${leg === table.lead_leg ? " (lead)" : ""}: ${Math.round(100 * shared)}% of the faster stance is in the slower`);
  for (const [name, downs] of [[slowName, first], [fastName, second], ["blend", blend]]) {
    console.log(`  ${downs.map((down) => (down ? "#" : ".")).join("")} ${name}`);
  }
}
